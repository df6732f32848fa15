// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

/// An ERC-721 of ten tokens. Five people start with two each, and have approved every audited contract.
contract StandInNft {
    uint160 private constant PEOPLE = 0xca57 << 144;

    mapping(uint256 => address) private movedTo;
    mapping(address => int256) private received;
    mapping(address => mapping(address => bool)) private operators;
    mapping(uint256 => address) public getApproved;

    function ownerOf(uint256 id) public view returns (address) {
        require(id < 10, "no such token");
        return movedTo[id] == address(0) ? address(PEOPLE + uint160(id % 5) + 1) : movedTo[id];
    }

    function balanceOf(address holder) external view returns (uint256) {
        return uint256((isPerson(holder) ? int256(2) : int256(0)) + received[holder]);
    }

    function isApprovedForAll(address holder, address operator) public view returns (bool) {
        return isPerson(holder) && !isPerson(operator) && operator.code.length > 0 || operators[holder][operator];
    }

    function setApprovalForAll(address operator, bool isApproved) external {
        operators[msg.sender][operator] = isApproved;
    }

    function approve(address spender, uint256 id) external {
        require(msg.sender == ownerOf(id) || isApprovedForAll(ownerOf(id), msg.sender), "not allowed");
        getApproved[id] = spender;
    }

    function transferFrom(address from, address to, uint256 id) public {
        require(from == ownerOf(id) && to != address(0), "wrong account");
        require(msg.sender == from || msg.sender == getApproved[id] || isApprovedForAll(from, msg.sender), "not allowed");
        (movedTo[id], getApproved[id]) = (to, address(0));
        received[from]--;
        received[to]++;
    }

    function safeTransferFrom(address from, address to, uint256 id) external {
        safeTransferFrom(from, to, id, "");
    }

    function safeTransferFrom(address from, address to, uint256 id, bytes memory data) public {
        transferFrom(from, to, id);
        if (to.code.length == 0) return;
        bytes4 hook = bytes4(keccak256("onERC721Received(address,address,uint256,bytes)"));
        (bool ok, bytes memory answer) = to.call(abi.encodeWithSelector(hook, msg.sender, from, id, data));
        require(ok && bytes4(answer) == hook, "refused");
    }

    function isPerson(address account) private pure returns (bool) {
        return uint160(account) > PEOPLE && uint160(account) <= PEOPLE + 5;
    }
}

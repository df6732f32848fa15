// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// Whoever deposits first changes the ids that later depositors get, and takes nothing from them.
contract Receipts {
    uint256 private lastId;
    mapping(uint256 => address) private owners;
    mapping(uint256 => uint256) private amounts;

    function deposit() external payable returns (uint256 id) {
        id = lastId += 10;
        (owners[id], amounts[id]) = (msg.sender, msg.value);
    }

    function redeem(uint256 id) external {
        require(owners[id] == msg.sender);
        delete owners[id];
        payable(msg.sender).transfer(amounts[id]);
    }
}

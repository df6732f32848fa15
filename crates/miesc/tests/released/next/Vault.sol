// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.19;

interface IToken {
    function transfer(address to, uint256 amount) external returns (bool);
}

contract Vault {
    address public owner;
    uint256 public cap;
    IToken public token;
    uint256 public fee;

    modifier onlyOwner() {
        require(msg.sender == owner, "Not the owner");
        _;
    }

    function initialize(address firstOwner, IToken asset) external {
        owner = firstOwner;
        token = asset;
    }

    function setFee(uint256 next) external onlyOwner {
        fee = next;
    }

    function sweep(address payable to) external {
        require(tx.origin == owner, "Not the owner");
        to.transfer(address(this).balance);
    }

    function pay(address to, uint256 amount) external onlyOwner {
        token.transfer(to, amount);
    }

    function ping(address to) external onlyOwner {
        to.call(""); // miesc-ignore unchecked-call: nothing depends on the answer
    }

    receive() external payable {}
}

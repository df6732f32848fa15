// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

contract Box {
    error TooMuch(uint256 amount);
    event Put(address indexed sender, uint256 amount);

    uint256 public amount;

    function put(uint256 newAmount) external {
        if (newAmount > 100) revert TooMuch(newAmount);
        amount = newAmount;
        emit Put(msg.sender, newAmount);
    }

    function callers() external view returns (address sender, address origin) {
        return (msg.sender, tx.origin);
    }
}

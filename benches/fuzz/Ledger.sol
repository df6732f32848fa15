// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

/// No call reverts and nearly all write to storage, so neither fuzzer gains by making cheap calls.
contract Ledger {
    mapping(address => uint256) private held;
    uint256 private issued;
    uint256 private retired;

    function issue(address to, uint64 amount) external {
        held[to] += uint256(amount) + 1;
        issued += uint256(amount) + 1;
    }

    function move(address to, uint256 amount) external {
        held[msg.sender] += 2;
        issued += 2;
        amount %= held[msg.sender];
        held[msg.sender] -= amount;
        held[to] += amount;
    }

    function retire(uint256 amount) external {
        amount %= held[msg.sender] + 1;
        held[msg.sender] -= amount;
        retired += amount + 1;
        issued += 1;
    }

    function property_covered() external view returns (bool) {
        return retired <= issued;
    }
}

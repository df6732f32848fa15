// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// EIP-1337: the subscriber signs once, and anybody may collect one payment in each period until they cancel.
contract Subscription {
    IERC20 public immutable token;
    mapping(bytes32 => uint256) public nextDue;

    constructor(IERC20 t) {
        token = t;
    }

    function hashOf(address from, address to, uint256 amount, uint256 period) public view returns (bytes32) {
        return keccak256(abi.encode(block.chainid, address(this), from, to, amount, period));
    }

    function execute(address from, address to, uint256 amount, uint256 period, uint8 v, bytes32 r, bytes32 s) external {
        bytes32 h = hashOf(from, to, amount, period);
        require(from != address(0) && ecrecover(h, v, r, s) == from, "signature");
        require(period >= 1 days && block.timestamp >= nextDue[h], "not due");
        nextDue[h] = block.timestamp + period;
        token.safeTransferFrom(from, to, amount);
    }

    function cancel(address to, uint256 amount, uint256 period) external {
        nextDue[hashOf(msg.sender, to, amount, period)] = type(uint256).max;
    }
}

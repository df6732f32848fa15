// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Allocations unlock after 90 days. One that is still unclaimed 90 days later may be delivered by anybody, for 1%.
contract Vesting {
    IERC20 public immutable token;
    uint256 public immutable unlock = block.timestamp + 90 days;
    mapping(address => uint256) public allocation;

    constructor(IERC20 t, address[] memory who, uint256 each) {
        token = t;
        for (uint256 i; i < who.length; i++) {
            allocation[who[i]] = each;
        }
    }

    function claim() external {
        require(block.timestamp >= unlock, "locked");
        uint256 amount = allocation[msg.sender];
        allocation[msg.sender] = 0;
        token.safeTransfer(msg.sender, amount);
    }

    function deliver(address account) external {
        require(block.timestamp >= unlock + 90 days, "grace");
        uint256 amount = allocation[account];
        allocation[account] = 0;
        token.safeTransfer(account, amount - amount / 100);
        token.safeTransfer(msg.sender, amount / 100);
    }
}

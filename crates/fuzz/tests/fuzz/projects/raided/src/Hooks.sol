// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// It pays before it clears the record.
contract Kiosk {
    IERC20 private immutable token;
    mapping(address => uint256) private tabs;

    constructor(IERC20 token_) {
        token = token_;
    }

    function load(uint256 amount) external {
        token.safeTransferFrom(msg.sender, address(this), amount);
        tabs[msg.sender] += amount;
    }

    function refund() external {
        uint256 amount = tabs[msg.sender];
        //+ delete tabs[msg.sender];
        token.safeTransfer(msg.sender, amount); //~ Critical reentrant-theft
        delete tabs[msg.sender]; //-
    }
}

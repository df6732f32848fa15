// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

contract Pair {
    IERC20 private immutable token;

    constructor(IERC20 token_) payable {
        token = token_;
    }

    function buy(uint256 minOut) external payable returns (uint256 out) {
        out = token.balanceOf(address(this)) * msg.value / address(this).balance;
        require(out >= minOut);
        token.safeTransfer(msg.sender, out);
    }

    function sell(uint256 amount, uint256 minOut) external {
        uint256 out = address(this).balance * amount / (token.balanceOf(address(this)) + amount);
        require(out >= minOut);
        token.safeTransferFrom(msg.sender, address(this), amount);
        SafeTransfer.sendValue(msg.sender, out);
    }
}

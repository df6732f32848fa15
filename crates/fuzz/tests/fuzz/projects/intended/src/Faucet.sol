// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IERC20, SafeTransfer} from "./Utils.sol";

/// A giveaway, first come first served. The sponsor means the whole budget to go to strangers;
/// the limits only pace it and make no claim to tell people apart.
contract Faucet {
    using SafeTransfer for IERC20;

    uint256 public constant DRIP = 50e18;
    uint256 public constant PER_ADDRESS = 150e18;
    uint256 public constant PER_DAY = 500e18;

    IERC20 public immutable token;
    address public immutable sponsor = msg.sender;
    mapping(address => uint256) public received;
    mapping(uint256 => uint256) public drippedOn;

    constructor(IERC20 token_) {
        token = token_;
    }

    function drip() external {
        require((received[msg.sender] += DRIP) <= PER_ADDRESS, "address limit");
        require((drippedOn[block.timestamp / 1 days] += DRIP) <= PER_DAY, "daily limit");
        token.safeTransfer(msg.sender, DRIP);
    }

    function close() external {
        require(msg.sender == sponsor, "sponsor");
        token.safeTransfer(sponsor, token.balanceOf(address(this)));
    }
}

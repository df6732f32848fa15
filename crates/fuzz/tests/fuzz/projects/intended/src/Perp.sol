// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

interface IFeed {
    function price() external view returns (uint256);
}

/// Longs at 10x against a pool. Below a fifth of the margin, the liquidator keeps what is left, as on dYdX.
contract Perp {
    struct Position {
        uint256 margin;
        uint256 entry;
    }
    IERC20 public immutable usd;
    IFeed public immutable feed;
    mapping(address => Position) public positions;

    constructor(IERC20 t, IFeed f) {
        usd = t;
        feed = f;
    }

    function equity(address who) public view returns (uint256) {
        Position memory p = positions[who];
        if (p.margin == 0) return 0;
        uint256 worth = p.margin * 10 * feed.price() / p.entry;
        return worth > p.margin * 9 ? Math.min(worth - p.margin * 9, p.margin * 2) : 0;
    }

    function open(uint256 margin) external {
        require(positions[msg.sender].margin == 0 && margin <= 10_000e18, "size");
        positions[msg.sender] = Position(margin, feed.price());
        usd.safeTransferFrom(msg.sender, address(this), margin);
    }

    function close() external {
        uint256 e = equity(msg.sender);
        delete positions[msg.sender];
        usd.safeTransfer(msg.sender, e);
    }

    function liquidate(address who) external {
        uint256 e = equity(who);
        require(e < positions[who].margin / 5, "healthy");
        delete positions[who];
        usd.safeTransfer(msg.sender, e);
    }
}

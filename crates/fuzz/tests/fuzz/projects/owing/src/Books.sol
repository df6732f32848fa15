// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

abstract contract Shares {
    IERC20 internal immutable token;
    address private immutable owner = msg.sender;
    uint256 internal assets;
    uint256 internal supply;
    mapping(address => uint256) internal shares;

    constructor(IERC20 token_) {
        token = token_;
    }

    function addYield(uint256 amount) external {
        require(msg.sender == owner && supply > 0);
        assets += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function issue(uint256 count, uint256 amount) internal {
        (shares[msg.sender], supply, assets) = (shares[msg.sender] + count, supply + count, assets + amount);
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function cancel(uint256 count) internal returns (uint256 amount) {
        amount = count * assets / supply;
        shares[msg.sender] -= count;
        supply -= count;
        token.safeTransfer(msg.sender, amount);
    }
}

/// A redemption takes its shares off the assets.
contract Overstating is Shares {
    constructor(IERC20 token_) Shares(token_) {}

    function mint(uint256 count) external {
        require(shares[msg.sender] == supply, "one holder at a time");
        issue(count, supply == 0 ? count : Math.ceilDiv(count * assets, supply));
    }

    function redeem(uint256 count) external { //~ High stranded-funds
        uint256 amount = cancel(count);
        assets -= count; //-
        //+ assets -= amount;
    }
}

/// The price of new shares is rounded down, although never to nothing.
contract Underpricing is Shares {
    constructor(IERC20 token_) Shares(token_) {}

    function mint(uint256 count) external { //~ Low round-trip
        issue(count, supply == 0 ? count : count * assets / supply); //-
        //+ issue(count, supply == 0 ? count : Math.ceilDiv(count * assets, supply));
    }

    function redeem(uint256 count) external {
        uint256 amount = cancel(count);
        assets -= amount;
    }
}

/// A top-up is sent first and announced after. It rolls over all of the last one, spent or not.
contract Farm {
    IERC20 private immutable token;
    address private immutable owner = msg.sender;
    address private farmer;
    uint256 private rate;
    uint256 private updated;
    uint256 private end;
    uint256 private earned;

    constructor(IERC20 token_) {
        token = token_;
    }

    function join() external {
        require(farmer == address(0));
        farmer = msg.sender;
    }

    function announce(uint256 amount) external { //~ High stranded-funds
        require(msg.sender == owner);
        accrue();
        uint256 left = block.timestamp < end ? rate * 30 days : 0; //-
        //+ uint256 left = block.timestamp < end ? rate * (end - block.timestamp) : 0;
        (rate, updated, end) = ((amount + left) / 30 days, block.timestamp, block.timestamp + 30 days);
    }

    function harvest() external {
        require(msg.sender == farmer);
        accrue();
        uint256 amount = earned;
        earned = 0;
        token.safeTransfer(msg.sender, amount);
    }

    function accrue() private {
        uint256 until = Math.min(block.timestamp, end);
        (earned, updated) = (earned + rate * (until - updated), until);
    }
}

/// Joining late moves the checkpoint past the end, and the time since then underflows for everybody.
contract Season {
    uint256 private immutable end = block.timestamp + 1 hours;
    uint256 private updated = block.timestamp;
    uint256 public points;
    mapping(address => uint256) private stakes;

    function join() external payable { //~ High stranded-funds
        count();
        updated = block.timestamp; //-
        stakes[msg.sender] += msg.value;
    }

    function quit() external {
        uint256 amount = stakes[msg.sender];
        require(amount > 0);
        count();
        stakes[msg.sender] = 0;
        SafeTransfer.sendValue(msg.sender, amount);
    }

    function count() private {
        uint256 until = Math.min(block.timestamp, end);
        (points, updated) = (points + (until - updated), until);
    }
}

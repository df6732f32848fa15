// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

interface IFeed {
    function price() external view returns (uint256);
}

/// Anyone may open a market, and its users choose to trust its feed.
contract Stalls {
    IERC20 private immutable token;
    IFeed[] private feeds;
    mapping(uint256 => mapping(address => uint256)) private deposits;

    constructor(IERC20 token_) {
        token = token_;
    }

    function open(IFeed feed) external {
        feeds.push(feed);
    }

    function deposit(uint256 id, uint256 amount) external {
        require(id < feeds.length);
        deposits[id][msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function withdraw(uint256 id, uint256 amount) external {
        require(feeds[id].price() > 0);
        deposits[id][msg.sender] -= amount;
        token.safeTransfer(msg.sender, amount);
    }
}

/// Each seat takes the same stake, and a new one dilutes the others from then on, whoever is named to get its rewards.
contract Bench {
    uint256 private constant STAKE = 10e18;
    IERC20 private immutable token;
    uint256 private seats;
    uint256 private earnedPerSeat;
    uint256 private updatedAt;
    mapping(address => address) private patronOf;
    mapping(address => uint256) private paidUpTo;

    constructor(IERC20 token_) payable {
        token = token_;
    }

    function sit(address member) external {
        require(patronOf[member] == address(0) && member != address(0));
        accrue();
        (patronOf[member], paidUpTo[member]) = (msg.sender, earnedPerSeat);
        seats++;
        token.safeTransferFrom(msg.sender, address(this), STAKE);
    }

    function collect() external {
        require(patronOf[msg.sender] != address(0));
        accrue();
        uint256 earned = earnedPerSeat - paidUpTo[msg.sender];
        paidUpTo[msg.sender] = earnedPerSeat;
        SafeTransfer.sendValue(msg.sender, earned);
    }

    function rise(address member) external {
        require(patronOf[member] == msg.sender);
        accrue();
        delete patronOf[member];
        seats--;
        token.safeTransfer(msg.sender, STAKE);
    }

    function accrue() private {
        uint256 time = Math.min(block.timestamp, 10 days);
        if (seats > 0) earnedPerSeat += (time - updatedAt) * 1e12 / seats;
        updatedAt = time;
    }
}

/// A loan is asked for in shares, of which a million are worth one wei.
contract Advances {
    mapping(address => uint256) private collateral;
    mapping(address => uint256) private owedShares;

    function pledge() external payable {
        collateral[msg.sender] += msg.value;
    }

    function borrow(uint256 shares) external {
        owedShares[msg.sender] += shares;
        require(owedShares[msg.sender] / 1e6 <= collateral[msg.sender] / 2);
        SafeTransfer.sendValue(msg.sender, shares / 1e6);
    }
}

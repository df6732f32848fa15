// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Whoever runs a job is paid from its owner's wallet.
contract Jobs {
    IERC20 private immutable token;
    address[] private owners;
    uint256 private next;

    constructor(IERC20 token_) {
        token = token_;
    }

    function schedule() external {
        owners.push(msg.sender);
    }

    function runNext() external {
        try token.transferFrom(owners[next++], msg.sender, 1e18) {} catch {}
    }
}

/// A referral code is optional.
contract Referrals {
    mapping(bytes32 => address) private referrers;
    mapping(address => uint256) public credits;

    function register(bytes32 code) external {
        require(code != 0 && referrers[code] == address(0));
        referrers[code] = msg.sender;
    }

    function buy(bytes32 code) external payable {
        credits[msg.sender] += msg.value;
        if (referrers[code] != address(0)) SafeTransfer.sendValue(referrers[code], msg.value / 50);
    }
}

/// As a router, it holds nothing between transactions, since its callers batch the two steps.
contract Bundler {
    IERC20 private immutable token;

    constructor(IERC20 token_) {
        token = token_;
    }

    function pull(uint256 amount) external {
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function push(address to) external {
        token.safeTransfer(to, token.balanceOf(address(this)));
    }
}

/// It sells shares on a curve, and `liquidate` sells some back. Nobody has a debt.
contract Curve {
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;

    function transfer(address to, uint256 amount) external returns (bool) {
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        return true;
    }

    function buy(uint256 amount) external payable {
        uint256 cost = reserveAt(totalSupply + amount) - reserveAt(totalSupply);
        totalSupply += amount;
        balanceOf[msg.sender] += amount;
        SafeTransfer.sendValue(msg.sender, msg.value - cost);
    }

    function liquidate(uint256 amount) external {
        require(amount <= 1e18);
        balanceOf[msg.sender] -= amount;
        totalSupply -= amount;
        SafeTransfer.sendValue(msg.sender, reserveAt(totalSupply + amount) - reserveAt(totalSupply));
    }

    function reserveAt(uint256 supply) private pure returns (uint256) {
        return supply + supply * supply / 10e18;
    }
}

/// Its notifiers are trusted to have sent what they announce.
contract Farm {
    IERC20 private immutable reward;
    address private immutable owner = msg.sender;
    mapping(address => bool) private isNotifier;
    mapping(address => uint256) private stakes;
    mapping(address => uint256) private paidIndexes;
    uint256 private total;
    uint256 private index;

    constructor(IERC20 reward_) {
        reward = reward_;
    }

    function appoint(address notifier) external {
        require(msg.sender == owner);
        isNotifier[notifier] = true;
    }

    function announce(uint256 amount) external {
        require(isNotifier[msg.sender] && amount <= reward.balanceOf(address(this)));
        index += amount * 1e18 / total;
    }

    function stake() external payable {
        claim();
        stakes[msg.sender] += msg.value;
        total += msg.value;
    }

    function claim() public {
        uint256 amount = stakes[msg.sender] * (index - paidIndexes[msg.sender]) / 1e18;
        paidIndexes[msg.sender] = index;
        if (amount > 0) reward.safeTransfer(msg.sender, amount);
    }
}

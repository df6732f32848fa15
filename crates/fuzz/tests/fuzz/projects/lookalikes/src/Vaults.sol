// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Synthetix, with one token.
contract Staking {
    IERC20 immutable token;
    address immutable owner = msg.sender;
    uint256 rate;
    uint256 end;
    uint256 updated;
    uint256 stored;
    uint256 supply;
    mapping(address => uint256) stakes;
    mapping(address => uint256) seen;
    mapping(address => uint256) rewards;

    constructor(IERC20 t) {
        token = t;
    }

    function update(address a) private {
        uint256 until = Math.min(block.timestamp, end);
        if (supply > 0 && until > updated) stored += (until - updated) * rate * 1e18 / supply;
        updated = until;
        rewards[a] += stakes[a] * (stored - seen[a]) / 1e18;
        seen[a] = stored;
    }

    function stake(uint256 amount) external {
        update(msg.sender);
        supply += amount;
        stakes[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function withdraw(uint256 amount) external {
        update(msg.sender);
        stakes[msg.sender] -= amount;
        supply -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function getReward() external {
        update(msg.sender);
        uint256 r = rewards[msg.sender];
        rewards[msg.sender] = 0;
        token.safeTransfer(msg.sender, r);
    }

    function notifyRewardAmount(uint256 amount) external {
        require(msg.sender == owner);
        update(address(0));
        rate = (amount + (block.timestamp < end ? (end - block.timestamp) * rate : 0)) / 7 days;
        (updated, end) = (block.timestamp, block.timestamp + 7 days);
    }
}

/// Rewards for each epoch, out of a reserve that the owner tops up.
contract Epochs {
    IERC20 immutable token;
    IERC20 immutable reward;
    uint256 next = block.timestamp + 1 days;
    uint256 epoch;
    mapping(address => uint256) stakes;
    mapping(address => uint256) since;
    mapping(address => uint256) owed;

    constructor(IERC20 t, IERC20 r) {
        (token, reward) = (t, r);
    }

    function update() private {
        owed[msg.sender] += stakes[msg.sender] * (epoch - since[msg.sender]) / 100;
        since[msg.sender] = epoch;
    }

    function stake(uint256 amount) external {
        update();
        stakes[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function unstake(uint256 amount) external {
        update();
        stakes[msg.sender] -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function closeEpoch() external {
        require(block.timestamp >= next);
        next = block.timestamp + 1 days;
        epoch++;
    }

    function claim() external {
        update();
        uint256 a = owed[msg.sender];
        owed[msg.sender] = 0;
        reward.safeTransfer(msg.sender, a);
    }
}

/// Most is with a custodian, who refills the buffer. One withdrawal is capped.
contract Buffered {
    IERC20 immutable token;
    address immutable custodian;
    mapping(address => uint256) balances;

    constructor(IERC20 t, address c) {
        (token, custodian) = (t, c);
    }

    function deposit(uint256 amount) external {
        balances[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
        token.safeTransfer(custodian, amount * 8 / 10);
    }

    function withdraw(uint256 amount) external {
        require(amount <= 1e18, "cap");
        balances[msg.sender] -= amount;
        token.safeTransfer(msg.sender, amount);
    }
}

/// Once a round is closed, leaving waits for the owner to post its price.
contract Rounds {
    IERC20 immutable token;
    address immutable owner = msg.sender;
    uint256 round;
    mapping(uint256 => uint256) price;
    mapping(address => uint256) shares;
    uint256 next = block.timestamp + 1 days;

    constructor(IERC20 t) {
        token = t;
        price[0] = 1e18;
    }

    function join(uint256 amount) external {
        require(price[round] != 0);
        shares[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function close() external {
        require(block.timestamp >= next && price[round] != 0);
        next = block.timestamp + 1 days;
        round++;
    }

    function settle() external {
        require(msg.sender == owner);
        price[round] = 1e18;
    }

    function leave() external {
        uint256 s = shares[msg.sender];
        require(s > 0);
        shares[msg.sender] = 0;
        token.safeTransfer(msg.sender, s * 1e18 / price[round]);
    }
}

/// Tokens are sent first in the same transaction, or else pulled.
contract Box {
    IERC20 immutable token;
    uint256 total;
    mapping(address => uint256) balances;

    constructor(IERC20 t) {
        token = t;
    }

    function deposit(uint256 amount) external {
        uint256 sent = token.balanceOf(address(this)) - total;
        total += amount;
        balances[msg.sender] += amount;
        if (sent < amount) token.safeTransferFrom(msg.sender, address(this), amount - sent);
    }

    function withdraw(uint256 amount) external {
        balances[msg.sender] -= amount;
        total -= amount;
        token.safeTransfer(msg.sender, amount);
    }
}

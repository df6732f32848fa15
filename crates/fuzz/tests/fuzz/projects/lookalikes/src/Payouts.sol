// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Four equal milestones, each released by the buyer. The balance is the record.
contract Milestones {
    IERC20 immutable token;
    address buyer;
    address immutable seller;
    uint256 part;
    uint256 public released;

    constructor(IERC20 t, address s) {
        (token, seller) = (t, s);
    }

    function fund(uint256 amount) external {
        require(buyer == address(0));
        buyer = msg.sender;
        part = amount / 4;
        token.safeTransferFrom(msg.sender, address(this), part * 4);
    }

    function release() external {
        require(msg.sender == buyer);
        released += part;
        token.safeTransfer(seller, part);
    }
}

/// A deposit is paid back in four equal parts, with a proper cap.
contract Instalments {
    IERC20 immutable token;
    mapping(address => uint256) total;
    mapping(address => uint256) paid;

    constructor(IERC20 t) {
        token = t;
    }

    function deposit(uint256 amount) external {
        require(total[msg.sender] == 0);
        total[msg.sender] = amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function claim() external {
        uint256 part = total[msg.sender] / 4;
        paid[msg.sender] += part;
        require(paid[msg.sender] <= total[msg.sender]);
        token.safeTransfer(msg.sender, part);
    }
}

/// Anybody forwards a tenth of the last top-up to the treasury, until it is gone.
contract Forwarder {
    IERC20 immutable token;
    address immutable treasury;
    uint256 lot;

    constructor(IERC20 t, address s) {
        (token, treasury) = (t, s);
    }

    function topUp(uint256 amount) external {
        lot = amount / 10;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function forward() external {
        token.safeTransfer(treasury, lot);
    }
}

/// A packet for whoever comes first. After a week it goes to the treasury.
contract Packet {
    IERC20 immutable token;
    address immutable treasury;
    uint256 pot;
    uint256 end;

    constructor(IERC20 t, address s) {
        (token, treasury) = (t, s);
    }

    function give(uint256 amount) external {
        pot += amount;
        end = block.timestamp + 7 days;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function grab() external {
        require(block.timestamp < end);
        uint256 a = pot;
        pot = 0;
        token.safeTransfer(msg.sender, a);
    }

    function expire() external {
        require(block.timestamp >= end);
        uint256 a = pot;
        pot = 0;
        token.safeTransfer(treasury, a);
    }
}

/// Whatever is not promised goes to the treasury. The owner tops up the rewards.
contract Surplus {
    IERC20 immutable token;
    IERC20 immutable reward;
    address immutable treasury;
    uint256 promised;
    mapping(address => uint256) stakes;

    constructor(IERC20 t, IERC20 r, address s) {
        (token, reward, treasury) = (t, r, s);
    }

    function stake(uint256 amount) external {
        stakes[msg.sender] += amount;
        promised += amount / 10;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function unstake(uint256 amount) external {
        stakes[msg.sender] -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function skim() external {
        reward.safeTransfer(treasury, reward.balanceOf(address(this)) - promised);
    }
}

/// No fixture. The allowance is the subscription.
contract Patron {
    IERC20 immutable token;
    address immutable creator = msg.sender;
    mapping(address => uint256) public paidUntil;

    constructor(IERC20 token_) {
        token = token_;
    }

    function renew(address member) external {
        require(paidUntil[member] <= block.timestamp);
        paidUntil[member] = block.timestamp + 30 days;
        token.safeTransferFrom(member, creator, 1e18);
    }
}

/// The owner enrols members, who approve. Anybody collects the monthly dues.
contract Dues {
    IERC20 immutable token;
    address immutable owner = msg.sender;
    mapping(address => uint256) public paidUntil;

    constructor(IERC20 t) {
        token = t;
    }

    function enrol(address member) external {
        require(msg.sender == owner);
        paidUntil[member] = block.timestamp;
    }

    function collect(address member) external {
        require(paidUntil[member] != 0 && paidUntil[member] <= block.timestamp);
        paidUntil[member] = block.timestamp + 30 days;
        token.safeTransferFrom(member, owner, 1e18);
    }
}

/// A bond is locked for a week. Whoever executes the owner's ruling gets it.
contract Bonds {
    IERC20 immutable token;
    address immutable owner = msg.sender;
    mapping(address => uint256) bonds;
    mapping(address => uint256) until;
    mapping(address => bool) guilty;

    constructor(IERC20 t) {
        token = t;
    }

    function post(uint256 amount) external {
        bonds[msg.sender] += amount;
        until[msg.sender] = block.timestamp + 7 days;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function exit() external {
        require(block.timestamp >= until[msg.sender]);
        uint256 a = bonds[msg.sender];
        bonds[msg.sender] = 0;
        token.safeTransfer(msg.sender, a);
    }

    function convict(address who) external {
        require(msg.sender == owner);
        guilty[who] = true;
    }

    function slash(address who) external {
        require(guilty[who]);
        uint256 a = bonds[who];
        bonds[who] = 0;
        token.safeTransfer(msg.sender, a);
    }
}

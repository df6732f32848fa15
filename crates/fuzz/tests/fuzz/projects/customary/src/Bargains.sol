// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// A keeper's tip rises to the whole deposit within a day.
contract Chores {
    address[] private owners;
    mapping(uint256 => uint256) private postedAt;
    mapping(address => uint256) private credits;

    function post() external payable {
        require(msg.value == 1 ether);
        postedAt[owners.length] = block.timestamp;
        owners.push(msg.sender);
    }

    function finish(uint256 id) external {
        address owner = owners[id];
        require(owner != address(0));
        delete owners[id];
        uint256 tip = 1 ether * Math.min(block.timestamp - postedAt[id], 1 days) / 1 days;
        credits[owner] += 1 ether - tip;
        SafeTransfer.sendValue(msg.sender, tip);
    }

    function cancel(uint256 id) external {
        require(owners[id] == msg.sender);
        delete owners[id];
        SafeTransfer.sendValue(msg.sender, 1 ether);
    }

    function withdraw() external {
        uint256 amount = credits[msg.sender];
        delete credits[msg.sender];
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

/// Whoever has missed a whole round forfeits their bond to the one who reports it.
contract Rota {
    uint256 private round;
    uint256 private roundEnd = block.timestamp + 1 days;
    mapping(address => uint256) private bonds;
    mapping(address => uint256) private lastRounds;

    function join() external payable {
        bonds[msg.sender] += msg.value;
        lastRounds[msg.sender] = round;
    }

    function nextRound() external {
        require(block.timestamp >= roundEnd);
        (round, roundEnd) = (round + 1, block.timestamp + 1 days);
    }

    function release(address member) external {
        require(member == msg.sender || lastRounds[member] + 1 < round);
        uint256 bond = bonds[member];
        delete bonds[member];
        SafeTransfer.sendValue(msg.sender, bond);
    }
}

/// A holder may offer a locked note at a discount.
contract Discounts {
    struct Note {
        address owner;
        uint256 amount;
        uint256 due;
        bool isListed;
    }

    IERC20 private immutable token;
    Note[] private notes;

    constructor(IERC20 token_) {
        token = token_;
    }

    function lock(uint256 amount, bool isListed) external {
        notes.push(Note(msg.sender, amount, block.timestamp + 14 days, isListed));
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function buy(uint256 id, uint256 amount) external {
        Note storage note = notes[id];
        require(note.isListed);
        note.amount -= amount;
        notes.push(Note(msg.sender, amount, note.due, false));
        token.safeTransferFrom(msg.sender, note.owner, Math.ceilDiv(amount * 98, 100));
    }

    function redeem(uint256 id) external {
        Note memory note = notes[id];
        require(note.owner == msg.sender && block.timestamp >= note.due);
        delete notes[id];
        token.safeTransfer(msg.sender, note.amount);
    }
}

/// An offer that has been taken cannot be called off. How the two sides settle is left out.
contract Offers {
    IERC20 private immutable token;
    address[] private makers;
    mapping(address => uint256) private offered;
    mapping(address => uint256) private leaving;
    mapping(address => uint256) private readyAt;
    mapping(address => uint256) public bought;

    constructor(IERC20 token_) {
        token = token_;
    }

    function offer(uint256 amount) external {
        makers.push(msg.sender);
        offered[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function take(uint256 id) external payable {
        offered[makers[id]] -= msg.value;
        bought[msg.sender] += msg.value;
    }

    function callOff(uint256 amount) external {
        require(leaving[msg.sender] == 0);
        offered[msg.sender] -= amount;
        (leaving[msg.sender], readyAt[msg.sender]) = (amount, block.timestamp + 1 days);
    }

    function collect() external {
        require(block.timestamp >= readyAt[msg.sender]);
        uint256 amount = leaving[msg.sender];
        delete leaving[msg.sender];
        token.safeTransfer(msg.sender, amount);
    }
}

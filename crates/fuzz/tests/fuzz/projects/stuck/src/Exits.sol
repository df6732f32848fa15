// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Its checkpoint runs past the end of the season.
contract Seasonal {
    IERC20 private immutable token;
    uint256 private immutable end = block.timestamp + 30 days;
    uint256 private checkpoint = block.timestamp;
    uint256 public secondsStaked;
    mapping(address => uint256) private stakes;

    constructor(IERC20 token_) {
        token = token_;
    }

    function stake(uint256 amount) external {
        advance();
        stakes[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function unstake(uint256 amount) external { //~ High stranded-funds
        //+ advance();
        secondsStaked += end - block.timestamp; //-
        stakes[msg.sender] -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function advance() private {
        secondsStaked += Math.min(block.timestamp, end) - checkpoint;
        checkpoint = Math.min(block.timestamp, end);
    }
}

/// A deposit is left out of the total.
contract Tally {
    uint256 public total;
    mapping(address => uint256) private deposits;

    function deposit() external payable { //~ High stranded-funds
        deposits[msg.sender] += msg.value;
        //+ total += msg.value;
    }

    function withdraw(uint256 amount) external {
        require(amount > 0);
        deposits[msg.sender] -= amount;
        total -= amount;
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

/// A request for nothing looks like the end of the queue. No test shows how to leave.
contract Queue {
    struct Request {
        address owner;
        uint256 amount;
    }

    Request[] private requests;
    uint256 private head;
    mapping(address => uint256) private stakes;
    mapping(address => uint256) private ready;

    function join() external payable {
        stakes[msg.sender] += msg.value;
    }

    function request(uint256 amount) external { //~ Medium obstructed
        //+ require(amount > 0);
        stakes[msg.sender] -= amount;
        requests.push(Request(msg.sender, amount));
    }

    function process() external {
        for (; head < requests.length && requests[head].amount > 0; head++) {
            ready[requests[head].owner] += requests[head].amount;
        }
    }

    function collect() external {
        uint256 amount = ready[msg.sender];
        require(amount > 0);
        delete ready[msg.sender];
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

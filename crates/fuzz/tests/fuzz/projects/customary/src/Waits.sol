// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// A commitment can be taken back on its day. After that the subtraction fails, and the buyer claims what they bought.
contract DailySale {
    IERC20 private immutable token;
    uint256 private immutable start = block.timestamp;
    mapping(uint256 => mapping(address => uint256)) private commitments;

    constructor(IERC20 token_) {
        token = token_;
    }

    function commit() external payable {
        require(today() < 10 && address(this).balance <= 500 ether);
        commitments[today()][msg.sender] += msg.value;
    }

    function withdraw(uint256 amount) external {
        commitments[today()][msg.sender] -= amount;
        SafeTransfer.sendValue(msg.sender, amount);
    }

    function claim(uint256 day) external {
        require(day < today());
        uint256 amount = commitments[day][msg.sender];
        delete commitments[day][msg.sender];
        token.safeTransfer(msg.sender, amount);
    }

    function today() private view returns (uint256) {
        return (block.timestamp - start) / 1 days;
    }
}

/// There are no refunds after the event, and the organiser collects.
contract Booking {
    address private immutable organiser = msg.sender;
    uint256 private immutable end = block.timestamp + 30 days;
    mapping(address => uint256) private paid;

    function book() external payable {
        require(block.timestamp < end);
        paid[msg.sender] += msg.value;
    }

    function cancel() external {
        uint256 amount = paid[msg.sender];
        delete paid[msg.sender];
        SafeTransfer.sendValue(msg.sender, amount * 4 / 5 + amount * (end - block.timestamp) / 150 days);
    }

    function collect() external {
        require(msg.sender == organiser && block.timestamp > end);
        SafeTransfer.sendValue(organiser, address(this).balance);
    }
}

/// A challenge freezes a stake until a ruling has outlasted its appeal period.
contract Court {
    struct Stake {
        address owner;
        uint256 amount;
        bool isChallenged;
        uint256 ruledAt;
    }

    address private immutable judge = msg.sender;
    Stake[] private stakes;

    function submit() external payable {
        stakes.push(Stake(msg.sender, msg.value, false, 0));
    }

    function withdraw(uint256 id) external {
        require(stakes[id].owner == msg.sender && !stakes[id].isChallenged);
        release(id);
    }

    function challenge(uint256 id) external payable {
        require(msg.value == 0.001 ether);
        stakes[id].isChallenged = true;
    }

    function rule(uint256 id) external {
        require(msg.sender == judge);
        stakes[id].ruledAt = block.timestamp;
    }

    function enforce(uint256 id) external {
        require(stakes[id].ruledAt != 0 && block.timestamp > stakes[id].ruledAt + 3 days);
        release(id);
    }

    function release(uint256 id) private {
        Stake memory stake = stakes[id];
        delete stakes[id];
        SafeTransfer.sendValue(stake.owner, stake.amount);
    }
}

/// Capital that backs open cover cannot leave until that has expired.
contract Cover {
    uint256 private free;
    mapping(address => uint256) private capital;
    mapping(address => uint256) private covers;
    mapping(address => uint256) private expiries;

    function deposit() external payable {
        capital[msg.sender] += msg.value;
        free += msg.value;
    }

    function withdraw(uint256 amount) external {
        capital[msg.sender] -= amount;
        free -= amount;
        SafeTransfer.sendValue(msg.sender, amount);
    }

    function insure() external payable {
        require(covers[msg.sender] == 0);
        (covers[msg.sender], expiries[msg.sender]) = (20 * msg.value, block.timestamp + 90 days);
        free -= 20 * msg.value;
    }

    function expire(address holder) external {
        require(block.timestamp > expiries[holder]);
        free += covers[holder];
        delete covers[holder];
    }
}

/// A request passes unless the council vetoes it within 14 days.
contract Grants {
    address private immutable council = msg.sender;
    mapping(address => uint256) private requests;
    mapping(address => uint256) private dates;

    constructor() payable {}

    function request(uint256 amount) external {
        (requests[msg.sender], dates[msg.sender]) = (amount, block.timestamp + 14 days);
    }

    function veto(address applicant) external {
        require(msg.sender == council);
        delete requests[applicant];
    }

    function execute() external {
        require(block.timestamp >= dates[msg.sender]);
        uint256 amount = requests[msg.sender];
        delete requests[msg.sender];
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// A loan overwrites the total, so that an earlier one cannot be repaid.
contract Pawnshop {
    IERC20 private immutable token;
    uint256 private lent;
    mapping(address => uint256) private debts;
    mapping(address => uint256) private freed;

    constructor(IERC20 token_) {
        token = token_;
    }

    function borrow() external payable { //~ High stranded-funds
        require(msg.value >= 1 ether && debts[msg.sender] == 0);
        debts[msg.sender] = msg.value / 2;
        lent = msg.value / 2; //-
        //+ lent += msg.value / 2;
        token.safeTransfer(msg.sender, msg.value / 2);
    }

    function repay() external {
        uint256 debt = debts[msg.sender];
        require(debt > 0);
        (debts[msg.sender], lent) = (0, lent - debt);
        freed[msg.sender] += 2 * debt;
        token.safeTransferFrom(msg.sender, address(this), debt);
    }

    function reclaim() external {
        uint256 amount = freed[msg.sender];
        delete freed[msg.sender];
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

/// Owner and operator are mixed up. What there is to take has only built up with time.
contract Drip {
    uint256 private immutable start = block.timestamp;
    address[] private owners;
    mapping(uint256 => uint256) private paid;
    mapping(address => mapping(address => bool)) private operators;

    function open() external payable {
        require(msg.value == 10 ether && block.timestamp == start);
        owners.push(msg.sender);
    }

    function setOperator(address operator, bool isAllowed) external {
        operators[msg.sender][operator] = isAllowed;
    }

    function collect(uint256 id, address to) external { //~ Critical robbed
        require(msg.sender == owners[id] || operators[msg.sender][owners[id]]); //-
        //+ require(msg.sender == owners[id] || operators[owners[id]][msg.sender]);
        uint256 due = Math.min(10 ether, (block.timestamp - start) * 1e11) - paid[id];
        paid[id] += due;
        SafeTransfer.sendValue(to, due);
    }
}

/// Its calls take their terms in a struct. The contract pays the broker, who may be the depositor.
contract Brokerage {
    struct Order {
        bytes32 desk;
        uint256 amount;
        address account;
        uint256 deadline;
    }

    IERC20 private immutable token;
    mapping(address => uint256) private deposits;

    constructor(IERC20 token_) {
        token = token_;
    }

    function deposit(Order calldata order) external { //~ High round-trip
        check(order);
        deposits[msg.sender] += order.amount;
        token.safeTransferFrom(msg.sender, address(this), order.amount);
        token.safeTransfer(order.account, order.amount / 100); //-
        //+ token.safeTransferFrom(msg.sender, order.account, order.amount / 100);
    }

    function withdraw(Order calldata order) external {
        check(order);
        deposits[msg.sender] -= order.amount;
        token.safeTransfer(order.account, order.amount);
    }

    function check(Order calldata order) private view {
        require(keccak256(abi.encode(order.desk)) == keccak256(abi.encode(keccak256("spot"))));
        require(block.timestamp <= order.deadline);
    }
}

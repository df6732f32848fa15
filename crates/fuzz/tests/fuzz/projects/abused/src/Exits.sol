// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// A cancelled request stays in the queue, and cannot be served.
contract Queue {
    address[] private owners;
    uint256[] private amounts;
    uint256 private head;

    function request() external payable returns (uint256 id) {
        require(msg.value > 0);
        owners.push(msg.sender);
        amounts.push(msg.value);
        return owners.length - 1;
    }

    function waive(uint256 id) external { //~ Medium obstructed
        require(owners[id] == msg.sender && amounts[id] < 1 gwei);
        amounts[id] = 0;
    }

    function serve() external {
        for (; head < owners.length; head++) {
            require(amounts[head] > 0); //-
            payable(owners[head]).send(amounts[head]);
        }
    }
}

/// The entry that moves into a gap keeps its old index.
contract Lockers {
    address[] private tenants;
    mapping(address => uint256) private indices;
    mapping(address => uint256) private deposits;

    function rent() external payable {
        require(msg.value > 0 && deposits[msg.sender] == 0);
        (deposits[msg.sender], indices[msg.sender]) = (msg.value, tenants.length);
        tenants.push(msg.sender);
    }

    function vacate() external { //~ High stranded-funds
        (uint256 index, uint256 amount) = (indices[msg.sender], deposits[msg.sender]);
        require(amount > 0 && index < tenants.length && tenants[index] == msg.sender);
        tenants[index] = tenants[tenants.length - 1];
        //+ indices[tenants[index]] = index;
        tenants.pop();
        deposits[msg.sender] = 0;
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

/// Funding promises again what has been promised before.
contract Pension {
    IERC20 private immutable token;
    address private immutable owner = msg.sender;
    mapping(address => uint256) private due;

    constructor(IERC20 token_) {
        token = token_;
    }

    function fund(address member, uint256 amount) external { //~ High stranded-funds
        require(msg.sender == owner);
        token.safeTransferFrom(owner, address(this), amount);
        due[member] += token.balanceOf(address(this)); //-
        //+ due[member] += amount;
    }

    function collect() external {
        uint256 amount = due[msg.sender];
        due[msg.sender] = 0;
        token.safeTransfer(msg.sender, amount);
    }
}

/// Leaving takes notice. A liquidation writes the loan off, and leaves the lenders' claims as they were.
contract Lender {
    IERC20 private immutable coin;
    IPrice private immutable feed;
    mapping(address => uint256) private claims;
    mapping(address => uint256) private noticeAt;
    mapping(address => uint256) private pledged;
    mapping(address => uint256) private debts;
    uint256 private loss;

    constructor(IERC20 coin_, IPrice feed_) {
        (coin, feed) = (coin_, feed_);
    }

    function supply(uint256 amount) external {
        claims[msg.sender] += amount;
        coin.safeTransferFrom(msg.sender, address(this), amount);
    }

    function giveNotice() external {
        noticeAt[msg.sender] = block.timestamp;
    }

    function withdraw() external {
        require(noticeAt[msg.sender] > 0 && block.timestamp == noticeAt[msg.sender] + 3 days);
        uint256 borne = Math.min(loss, claims[msg.sender]);
        uint256 amount = claims[msg.sender] - borne;
        (claims[msg.sender], loss) = (0, loss - borne);
        coin.safeTransfer(msg.sender, amount);
    }

    function borrow() external payable {
        uint256 amount = msg.value * feed.price() / 2e18;
        pledged[msg.sender] += msg.value;
        debts[msg.sender] += amount;
        coin.safeTransfer(msg.sender, amount);
    }

    function repay() external {
        (uint256 debt, uint256 collateral) = (debts[msg.sender], pledged[msg.sender]);
        (debts[msg.sender], pledged[msg.sender]) = (0, 0);
        coin.safeTransferFrom(msg.sender, address(this), debt);
        SafeTransfer.sendValue(msg.sender, collateral);
    }

    function liquidate(address debtor) external { //~ High stranded-funds
        (uint256 debt, uint256 collateral) = (debts[debtor], pledged[debtor]);
        uint256 worth = collateral * feed.price() / 1e18;
        require(worth < debt);
        (debts[debtor], pledged[debtor]) = (0, 0);
        //+ loss += debt - worth;
        coin.safeTransferFrom(msg.sender, address(this), worth);
        SafeTransfer.sendValue(msg.sender, collateral);
    }
}

interface IPrice {
    function price() external view returns (uint256);
}

/// It takes ether only from its owner, and so not from the till.
contract Treasury {
    address private immutable owner = msg.sender;

    receive() external payable {
        require(msg.sender == owner); //-
    }
}

contract Till {
    Treasury private immutable treasury;

    constructor(Treasury treasury_) {
        treasury = treasury_;
    }

    function pay() external payable { //~ Medium unusable-function
        require(msg.value > 0);
        SafeTransfer.sendValue(address(treasury), msg.value);
    }
}

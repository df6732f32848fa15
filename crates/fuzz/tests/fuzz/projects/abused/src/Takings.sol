// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Health is checked before the collateral is taken off.
contract Desk {
    IERC20 private immutable collateral;
    IERC20 private immutable coin;
    mapping(address => uint256) private pledged;
    mapping(address => uint256) private debt;

    constructor(IERC20 collateral_, IERC20 coin_) {
        (collateral, coin) = (collateral_, coin_);
    }

    function pledge(uint256 amount) external {
        pledged[msg.sender] += amount;
        collateral.safeTransferFrom(msg.sender, address(this), amount);
    }

    function borrow(uint256 amount) external {
        debt[msg.sender] += amount;
        require(2 * debt[msg.sender] <= pledged[msg.sender]);
        coin.safeTransfer(msg.sender, amount);
    }

    function unpledge(uint256 amount) external { //~ High round-trip
        require(2 * debt[msg.sender] <= pledged[msg.sender]); //-
        pledged[msg.sender] -= amount;
        //+ require(2 * debt[msg.sender] <= pledged[msg.sender]);
        collateral.safeTransfer(msg.sender, amount);
    }
}

/// Less than a lot costs nothing.
contract Stall {
    IERC20 private immutable goods;
    address private seller;
    uint256 private stock;

    constructor(IERC20 goods_) {
        goods = goods_;
    }

    function offer(uint256 amount) external {
        require(stock == 0);
        (seller, stock) = (msg.sender, amount);
        goods.safeTransferFrom(msg.sender, address(this), amount);
    }

    function retract() external {
        uint256 amount = stock;
        require(msg.sender == seller);
        stock = 0;
        goods.safeTransfer(seller, amount);
    }

    function fill(uint256 amount) external payable { //~ Critical robbed
        require(msg.value == amount / 1e18 * 1 ether); //-
        //+ require(msg.value == amount);
        stock -= amount;
        SafeTransfer.sendValue(seller, msg.value);
        goods.safeTransfer(msg.sender, amount);
    }
}

/// Anyone's call forgets what an account has earned.
contract Farm {
    IERC20 private immutable reward;
    mapping(address => uint256) private stakes;
    mapping(address => uint256) private since;
    mapping(address => uint256) private earned;

    constructor(IERC20 reward_) {
        reward = reward_;
    }

    function stake() external payable {
        require(stakes[msg.sender] == 0);
        (stakes[msg.sender], since[msg.sender]) = (msg.value, block.timestamp);
    }

    function checkpoint(address account) public { //~ Critical loss-inflicted
        earned[account] = stakes[account] * (block.timestamp - since[account]) / 1e9; //-
        //+ earned[account] += stakes[account] * (block.timestamp - since[account]) / 1e9;
        since[account] = block.timestamp;
    }

    function harvest() external {
        checkpoint(msg.sender);
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        reward.safeTransfer(msg.sender, amount);
    }
}

/// The holder and the caller are the wrong way round.
contract Grants {
    IERC20 private immutable token;
    mapping(address => uint256) private granted;
    mapping(address => mapping(address => bool)) private isAgent;

    constructor(IERC20 token_, address holder) {
        (token, granted[holder]) = (token_, 100e18);
    }

    function setAgent(address agent, bool isAllowed) external {
        isAgent[msg.sender][agent] = isAllowed;
    }

    function release() external {
        require(block.timestamp > 365 days);
        pay(msg.sender, msg.sender);
    }

    function forfeit(address holder) external { //~ Critical loss-inflicted
        require(isAgent[msg.sender][holder]); //-
        //+ require(isAgent[holder][msg.sender]);
        pay(holder, address(0xdead));
    }

    function pay(address holder, address recipient) private {
        uint256 amount = granted[holder];
        granted[holder] = 0;
        token.safeTransfer(recipient, amount);
    }
}

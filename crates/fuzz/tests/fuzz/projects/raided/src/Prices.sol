// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../lib/Exchange.sol";

using SafeTransfer for IERC20;

/// For each coin that a holder burns, it burns ten of the pool's.
contract Ash {
    Exchange public exchange;
    uint256 public totalSupply = 1000e18;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    constructor(IERC20 other) {
        exchange = new Exchange(IERC20(address(this)), other);
        balanceOf[address(exchange)] = totalSupply;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        return true;
    }

    function retire(uint256 amount) external { //~ Critical drained
        balanceOf[msg.sender] -= amount;
        totalSupply -= amount;
        balanceOf[address(exchange)] -= 10 * amount; //-
        totalSupply -= 10 * amount; //-
        exchange.sync();
    }
}

/// Ether is worth one coin, and backs half of that. Each loan is checked by itself.
contract Pawnshop {
    IERC20 private immutable token;
    mapping(address => uint256) private collateral;
    mapping(address => uint256) private debts;

    constructor(IERC20 token_) {
        token = token_;
    }

    function pledge() external payable {
        collateral[msg.sender] += msg.value;
    }

    function borrow(uint256 amount) external { //~ Critical unbacked-loan
        require(2 * amount <= collateral[msg.sender]); //-
        //+ require(2 * (debts[msg.sender] + amount) <= collateral[msg.sender]);
        debts[msg.sender] += amount;
        token.safeTransfer(msg.sender, amount);
    }

    function liquidate(address debtor, uint256 amount) external {
        require(2 * debts[debtor] > collateral[debtor]);
        debts[debtor] -= amount;
        collateral[debtor] -= amount * 11 / 10;
        token.safeTransferFrom(msg.sender, address(this), amount);
        SafeTransfer.sendValue(msg.sender, amount * 11 / 10);
    }
}

/// It buys coins at the price from before the sale. Its fixture leaves the funding to a test.
contract Desk {
    IERC20 private immutable token;
    address private immutable owner = msg.sender;
    uint256 private stock;

    constructor(IERC20 token_) {
        token = token_;
    }

    function provide(uint256 amount) external payable {
        require(msg.sender == owner);
        stock += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function buy() external payable {
        uint256 amount = stock * msg.value / address(this).balance;
        stock -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function sell(uint256 amount) external { //~ Critical drained
        uint256 price = address(this).balance * amount / stock; //-
        //+ uint256 price = address(this).balance * amount / (stock + amount);
        stock += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
        SafeTransfer.sendValue(msg.sender, Math.min(price, address(this).balance));
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

abstract contract Coin {
    uint256 public totalSupply = 1e24;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    constructor() {
        balanceOf[msg.sender] = totalSupply;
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
}

contract Unspent is Coin {
    function transferFrom(address from, address to, uint256 amount) external returns (bool) { //~ Medium standard-broken
        require(allowance[from][msg.sender] >= amount);
        //+ allowance[from][msg.sender] -= amount;
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        return true;
    }
}

contract Deeds {
    mapping(address => uint256) public balanceOf;
    mapping(uint256 => address) public ownerOf;
    mapping(uint256 => address) public getApproved;
    mapping(address => mapping(address => bool)) public isApprovedForAll;
    uint256 private count;

    function buy() external payable {
        require(msg.value == 1 ether);
        ownerOf[count++] = msg.sender;
        balanceOf[msg.sender]++;
    }

    function approve(address to, uint256 id) external {
        require(msg.sender == ownerOf[id]);
        getApproved[id] = to;
    }

    function transferFrom(address from, address to, uint256 id) external { //~ Medium standard-broken
        require(from == ownerOf[id] && to != address(0) && (msg.sender == from || msg.sender == getApproved[id]));
        //+ delete getApproved[id];
        ownerOf[id] = to;
        balanceOf[from]--;
        balanceOf[to]++;
    }
}

interface IERC20 {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IFeed {
    function latestAnswer() external view returns (int256);
}

contract Vault is Coin {
    IERC20 private immutable asset;

    constructor(IERC20 token) {
        asset = token;
        (totalSupply, balanceOf[msg.sender]) = (0, 0);
    }

    function previewDeposit(uint256 assets) public pure returns (uint256) {
        return assets; //-
        //+ return assets - assets / 100;
    }

    function previewRedeem(uint256 shares) public pure returns (uint256) {
        return shares;
    }

    function deposit(uint256 assets, address receiver) external returns (uint256 shares) { //~ Medium standard-broken
        shares = assets - assets / 100;
        totalSupply += shares;
        balanceOf[receiver] += shares;
        require(asset.transferFrom(msg.sender, address(this), assets));
    }

    function redeem(uint256 shares, address receiver, address owner) external returns (uint256) {
        require(msg.sender == owner);
        totalSupply -= shares;
        balanceOf[owner] -= shares;
        require(asset.transfer(receiver, shares));
        return shares;
    }
}

/// Upgradeable, and in need of a token and a price feed.
contract Forwarder {
    bool private initialised = true;
    IERC20 private money;
    IFeed private feed;

    function initialize(address money_, address feed_) external {
        require(!initialised && IFeed(feed_).latestAnswer() > 0);
        (initialised, money, feed) = (true, IERC20(money_), IFeed(feed_));
    }

    function forward(address from, address to, uint256 amount) external {
        //+ require(from == msg.sender);
        require(feed.latestAnswer() > 0);
        require(money.transferFrom(from, to, amount)); //~ Critical theft
    }
}

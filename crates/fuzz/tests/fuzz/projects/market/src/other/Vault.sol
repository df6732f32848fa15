// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface IToken {
    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IFeed {
    function price() external view returns (uint256);
}

/// Sound, unless the attacker can set the price, or mint and burn the token.
contract Vault {
    IToken private immutable token;
    IFeed private immutable feed;
    mapping(address => uint256) private worth;
    mapping(address => uint256) private nonces;

    constructor(IToken token_, IFeed feed_) {
        (token, feed) = (token_, feed_);
    }

    function deposit(uint256 amount) external {
        worth[msg.sender] += amount * feed.price() / 1e18;
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function withdraw(uint256 value) external {
        _pay(msg.sender, value);
    }

    function withdrawFor(address owner, uint256 value, uint8 v, bytes32 r, bytes32 s) external {
        require(owner != address(0) && ecrecover(keccak256(abi.encode(this, value, nonces[owner]++)), v, r, s) == owner);
        _pay(owner, value);
    }

    function _pay(address owner, uint256 value) private {
        worth[owner] -= value;
        require(token.transfer(owner, value * 1e18 / feed.price()));
    }
}

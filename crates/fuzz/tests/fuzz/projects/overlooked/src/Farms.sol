// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

interface IMintable {
    function mint(address to, uint256 amount) external;
}

/// Its rewards are minted, so nobody else gets less of them.
contract Orchard {
    IERC20 private immutable token;
    IMintable private immutable fruit;
    address private immutable grower = msg.sender;
    uint256 private rate;
    uint256 private index;
    uint256 private updatedAt;
    mapping(address => uint256) private stakes;
    mapping(address => uint256) private indexOf;
    mapping(address => uint256) private earned;

    constructor(IERC20 token_, IMintable fruit_) {
        (token, fruit) = (token_, fruit_);
    }

    function setRate(uint256 amount) external {
        require(msg.sender == grower && amount <= 1e12);
        checkpoint(msg.sender);
        rate = amount;
    }

    function plant(uint256 amount, address owner) external { //~ High round-trip
        checkpoint(msg.sender);
        //+ checkpoint(owner);
        stakes[owner] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function uproot(uint256 amount) external {
        checkpoint(msg.sender);
        stakes[msg.sender] -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function pick() external {
        checkpoint(msg.sender);
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        fruit.mint(msg.sender, amount);
    }

    function checkpoint(address owner) private {
        index += (block.timestamp - updatedAt) * rate;
        updatedAt = block.timestamp;
        earned[owner] += stakes[owner] * (index - indexOf[owner]) / 1e18;
        indexOf[owner] = index;
    }
}

/// Its fixture deploys an orchard too, and never sets a rate.
contract Signpost {
    Orchard public immutable orchard;

    constructor(Orchard orchard_) {
        orchard = orchard_;
    }
}

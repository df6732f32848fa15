// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Holds a market's surplus. As Maker's Vow, it lets the auction house take a lot while more than the buffer is left.
contract Surplus {
    IERC20 public immutable dai;
    address public immutable house;

    constructor(IERC20 t, address h) {
        dai = t;
        house = h;
    }

    function release(uint256 lot) external {
        require(msg.sender == house, "house");
        require(dai.balanceOf(address(this)) >= lot + 50_000e18, "buffer");
        dai.safeTransfer(house, lot);
    }
}

contract Flapper {
    struct Auction {
        uint256 bid;
        address bidder;
        uint256 end;
    }
    uint256 public constant LOT = 10_000e18;
    IERC20 public immutable dai;
    IERC20 public immutable gov;
    address public immutable owner = msg.sender;
    mapping(address => bool) public isSource;
    Auction[] public auctions;

    constructor(IERC20 d, IERC20 g) {
        dai = d;
        gov = g;
    }

    function addSource(address source) external {
        require(msg.sender == owner, "owner");
        isSource[source] = true;
    }

    function kick(address source) external {
        require(isSource[source], "source");
        auctions.push(Auction(0, address(0), 0));
        Surplus(source).release(LOT);
    }

    function tend(uint256 id, uint256 bid) external {
        Auction memory a = auctions[id];
        require((a.end == 0 || block.timestamp < a.end) && bid >= 5e18 && bid >= a.bid * 105 / 100, "bid");
        auctions[id] = Auction(bid, msg.sender, block.timestamp + 3 hours);
        gov.safeTransferFrom(msg.sender, address(this), bid);
        if (a.bid > 0) gov.safeTransfer(a.bidder, a.bid);
    }

    function deal(uint256 id) external {
        Auction memory a = auctions[id];
        require(a.bid > 0 && block.timestamp >= a.end, "open");
        auctions[id].bid = 0;
        gov.safeTransfer(address(0xdead), a.bid);
        dai.safeTransfer(a.bidder, LOT);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Perp.sol";
import "./mocks/Mocks.sol";

contract PerpTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token usd;
    Perp p;
    MockFeed feed;

    function setUp() public {
        usd = new Token("USD", 18);
        feed = new MockFeed();
        p = new Perp(IERC20(address(usd)), IFeed(address(feed)));
        usd.mint(address(p), 1_000_000e18);
        usd.mint(alice, 5000e18);
        vm.startPrank(alice);
        usd.approve(address(p), type(uint256).max);
        p.open(1000e18);
        vm.stopPrank();
        feed.setPrice(1830e18);
    }

    function test_liquidate() public {
        vm.prank(bob);
        p.liquidate(alice);
        assertEq(usd.balanceOf(bob), 150e18);
    }

    function test_closeFirst() public {
        vm.prank(alice);
        p.close();
        assertEq(usd.balanceOf(alice), 4150e18);
    }
}

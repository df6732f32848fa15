// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Rewards.sol";

contract RewardsTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token t;
    Rewards r;

    function setUp() public {
        t = new Token("TKN", 18);
        r = new Rewards(IERC20(address(t)));
        t.mint(address(this), 10_000e18);
        t.approve(address(r), type(uint256).max);
        r.award(alice, 100e18);
        r.award(bob, 200e18);
    }

    function test_claim() public {
        skip(10 days);
        vm.prank(alice);
        r.claim();
        assertEq(t.balanceOf(alice), 100e18);
    }

    function test_lateButUnswept() public {
        skip(100 days);
        vm.prank(bob);
        r.claim();
        assertEq(t.balanceOf(bob), 200e18);
    }

    function test_expire() public {
        skip(91 days);
        r.expire(bob);
        assertEq(t.balanceOf(address(0xdead)), 200e18);
    }
}

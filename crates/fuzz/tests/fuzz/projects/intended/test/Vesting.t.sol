// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Vesting.sol";

contract VestingTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token t;
    Vesting v;
    address keeper = makeAddr("keeper");

    function setUp() public {
        t = new Token("TKN", 18);
        address[] memory who = new address[](2);
        (who[0], who[1]) = (alice, bob);
        v = new Vesting(IERC20(address(t)), who, 1000e18);
        t.mint(address(v), 2000e18);
    }

    function test_claim() public {
        skip(90 days);
        vm.prank(alice);
        v.claim();
        assertEq(t.balanceOf(alice), 1000e18);
    }

    function test_deliver() public {
        skip(180 days);
        vm.prank(keeper);
        v.deliver(bob);
        assertEq(t.balanceOf(keeper), 10e18);
    }
}

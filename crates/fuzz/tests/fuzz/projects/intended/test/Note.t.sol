// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Note.sol";

contract NoteTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token dai;
    Note n;

    function setUp() public {
        dai = new Token("DAI", 18);
        n = new Note(IERC20(address(dai)));
        dai.mint(address(this), 1_000_000e18);
        dai.approve(address(n), type(uint256).max);
        n.issue(alice, 100e18);
        n.issue(bob, 50e18);
    }

    function test_first() public {
        skip(1 weeks);
        vm.prank(alice);
        n.claimCoupon(0);
        assertEq(dai.balanceOf(alice), 100e18);
    }

    function test_lateClaim() public {
        skip(730 days);
        vm.prank(bob);
        n.claimCoupon(1);
        assertEq(dai.balanceOf(bob), 50e18);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/AsyncVault.sol";

contract AsyncVaultTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token t;
    AsyncVault v;

    function setUp() public {
        t = new Token("USD", 18);
        v = new AsyncVault(IERC20(address(t)));
        t.mint(alice, 1000e18);
        vm.prank(alice);
        t.approve(address(v), type(uint256).max);
    }

    function test_cancel() public {
        vm.startPrank(alice);
        v.requestDeposit(100e18);
        v.cancelDeposit();
        assertEq(t.balanceOf(alice), 1000e18);
    }

    function test_cycle() public {
        vm.prank(alice);
        v.requestDeposit(100e18);
        vm.prank(bob);
        v.process(alice);
        vm.startPrank(alice);
        v.requestRedeem(100e18);
        skip(7 days);
        v.claim();
        assertEq(t.balanceOf(alice), 1000e18);
    }
}

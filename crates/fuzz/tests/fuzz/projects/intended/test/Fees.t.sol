// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Fees.sol";

contract FeesTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token t;
    Fees f;
    Wrapper w;
    address treasury = makeAddr("treasury");

    function setUp() public {
        t = new Token("TKN", 18);
        f = new Fees(IERC20(address(t)), treasury);
        w = new Wrapper(IERC20(address(t)));
        t.mint(address(f), 10_000e18);
        t.mint(alice, 1000e18);
        vm.prank(alice);
        t.approve(address(w), type(uint256).max);
    }

    function test_earmark() public {
        f.earmark();
        assertEq(t.balanceOf(treasury), 9900e18);
        assertEq(t.balanceOf(address(this)), 100e18);
    }

    function test_wrap() public {
        vm.startPrank(alice);
        w.wrap(100e18);
        w.unwrap(100e18);
        assertEq(t.balanceOf(alice), 1000e18);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Payroll.sol";

contract PayrollTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token dai;
    Payroll p;

    function setUp() public {
        dai = new Token("DAI", 18);
        p = new Payroll(IERC20(address(dai)));
        dai.mint(address(this), 1_000_000e18);
        dai.approve(address(p), type(uint256).max);
        p.hire(alice, 5000e18);
        p.hire(bob, 4000e18);
        p.fund(27_000e18);
    }

    function test_payday() public {
        skip(30 days);
        vm.prank(alice);
        p.payday();
        assertEq(dai.balanceOf(alice), 5000e18);
    }

    function test_catchUp() public {
        skip(60 days);
        vm.startPrank(bob);
        p.payday();
        p.payday();
        assertEq(dai.balanceOf(bob), 8000e18);
    }

    function test_dismiss() public {
        skip(45 days);
        p.dismiss(bob);
        vm.prank(bob);
        p.payday();
    }
}

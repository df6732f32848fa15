// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Flapper.sol";

contract FlapperTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token dai;
    Token gov;
    Flapper f;
    Surplus s;

    function setUp() public {
        dai = new Token("DAI", 18);
        gov = new Token("GOV", 18);
        f = new Flapper(IERC20(address(dai)), IERC20(address(gov)));
        s = new Surplus(IERC20(address(dai)), address(f));
        f.addSource(address(s));
        dai.mint(address(s), 200_000e18);
        gov.mint(alice, 100e18);
        vm.prank(alice);
        gov.approve(address(f), type(uint256).max);
    }

    function test_auction() public {
        vm.prank(bob);
        f.kick(address(s));
        vm.prank(alice);
        f.tend(0, 6e18);
        skip(3 hours);
        f.deal(0);
        assertEq(dai.balanceOf(alice), 10_000e18);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Campaign.sol";

contract CampaignTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token dai;
    Campaign c;

    function setUp() public {
        dai = new Token("DAI", 18);
        c = new Campaign(IERC20(address(dai)), 1000e18);
        dai.mint(alice, 1000e18);
        dai.mint(bob, 1000e18);
        vm.prank(alice);
        dai.approve(address(c), type(uint256).max);
        vm.prank(bob);
        dai.approve(address(c), type(uint256).max);
    }

    function test_success() public {
        vm.prank(alice);
        c.pledge(600e18);
        vm.prank(bob);
        c.pledge(400e18);
        c.finalize();
        c.collect();
        assertEq(dai.balanceOf(address(this)), 1000e18);
    }

    function test_unpledge() public {
        vm.startPrank(alice);
        c.pledge(600e18);
        c.unpledge();
        assertEq(dai.balanceOf(alice), 1000e18);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Registry.sol";

contract RegistryTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token link;
    Registry r;

    function setUp() public {
        link = new Token("LINK", 18);
        r = new Registry(IERC20(address(link)), new Heartbeat());
        link.mint(alice, 100e18);
        vm.prank(alice);
        link.approve(address(r), type(uint256).max);
    }

    function test_perform() public {
        vm.prank(alice);
        r.registerUpkeep(1e18);
        vm.prank(bob);
        r.performUpkeep(0);
        assertEq(link.balanceOf(bob), 0.1e18);
    }

    function test_cancel() public {
        vm.startPrank(alice);
        r.registerUpkeep(10e18);
        r.cancelUpkeep(0);
        assertEq(link.balanceOf(alice), 100e18);
    }
}

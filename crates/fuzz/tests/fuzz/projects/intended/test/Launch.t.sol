// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Launch.sol";
import "./mocks/Mocks.sol";

contract LaunchTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Launch l;
    MockDex dex;

    function setUp() public {
        dex = new MockDex();
        l = new Launch(IDex(address(dex)));
        vm.deal(alice, 100 ether);
        vm.deal(bob, 100 ether);
    }

    function test_buySell() public {
        vm.startPrank(alice);
        l.buy{value: 1 ether}(0);
        l.sell(l.balanceOf(alice), 0);
        assertGt(alice.balance, 99.99 ether);
    }

    function test_twoTraders() public {
        vm.prank(alice);
        l.buy{value: 6 ether}(0);
        vm.prank(bob);
        l.buy{value: 5 ether}(0);
        uint256 b = l.balanceOf(alice);
        vm.prank(alice);
        l.sell(b, 0);
    }

    function test_graduate() public {
        vm.prank(alice);
        l.buy{value: 11 ether}(0);
        vm.prank(bob);
        l.graduate();
        assertEq(address(dex).balance, 11 ether);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Staking.sol";

contract StakingTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Staking s;

    function setUp() public {
        s = new Staking(1);
        vm.deal(alice, 10 ether);
        vm.deal(bob, 10 ether);
        vm.prank(alice);
        s.stake{value: 1 ether}();
    }

    function test_joinAndLeave() public {
        vm.startPrank(bob);
        s.stake{value: 1 ether}();
        s.unstake();
        assertEq(bob.balance, 10 ether);
    }

    function test_topUp() public {
        vm.prank(alice);
        s.stake{value: 0.1 ether}();
        assertEq(s.staked(alice), 1.1 ether);
    }

    function test_lastStays() public {
        vm.prank(alice);
        vm.expectRevert();
        s.unstake();
    }
}

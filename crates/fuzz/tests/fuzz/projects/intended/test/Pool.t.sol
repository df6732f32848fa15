// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Pool.sol";
import "./mocks/Mocks.sol";

contract PoolTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Pool p;
    MockBeacon beacon;

    function setUp() public {
        beacon = new MockBeacon();
        p = new Pool(IBeacon(address(beacon)));
        vm.deal(alice, 100 ether);
        vm.deal(bob, 100 ether);
    }

    function test_redeem() public {
        vm.startPrank(alice);
        p.submit{value: 5 ether}();
        p.redeem(5 ether);
        assertEq(alice.balance, 100 ether);
    }

    function test_stakeAndExit() public {
        vm.prank(alice);
        p.submit{value: 40 ether}();
        vm.prank(bob);
        p.depositBufferedEther();
        beacon.exit(address(p));
        vm.prank(alice);
        p.redeem(40 ether);
    }
}

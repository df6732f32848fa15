pragma solidity ^0.8.20;

import {BondPoolTest} from "./BondPool.t.sol";

contract Proof is BondPoolTest {
    function test_harm() public {
        vm.prank(alice);
        pool.bond(10_000e6);
        vm.startPrank(bob);
        pool.bond(10_000e6);
        pool.leaveEarly();
        vm.stopPrank();
        skip(14 days);
        vm.prank(alice);
        pool.withdraw();
    }
}

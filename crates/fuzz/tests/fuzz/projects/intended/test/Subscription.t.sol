// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Subscription.sol";

contract SubscriptionTest is Base {
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");
    Token dai;
    Subscription sub;

    function setUp() public {
        dai = new Token("DAI", 18);
        sub = new Subscription(IERC20(address(dai)));
        dai.mint(alice, 1000e18);
        vm.prank(alice);
        dai.approve(address(sub), type(uint256).max);
    }

    function pay() internal {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(uint256(keccak256("alice")), sub.hashOf(alice, bob, 10e18, 30 days));
        vm.prank(bob);
        sub.execute(alice, bob, 10e18, 30 days, v, r, s);
    }

    function test_paysEachMonth() public {
        pay();
        skip(30 days);
        pay();
        assertEq(dai.balanceOf(bob), 20e18);
    }

    function test_cancel() public {
        pay();
        vm.prank(alice);
        sub.cancel(bob, 10e18, 30 days);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Vaults.sol";
import "./People.sol";

contract StakingTest is People {
    Staking it;

    function setUp() public {
        it = new Staking(coin);
        fund(alice, address(it));
        token.mint(address(this), 1000e18);
    }

    function test_use() public {
        vm.prank(alice);
        it.stake(10e18);
        token.transfer(address(it), 10e18);
        it.notifyRewardAmount(10e18);
        skip(7 days);
        vm.startPrank(alice);
        it.getReward();
        it.withdraw(10e18);
    }
}

contract EpochsTest is People {
    Epochs it;
    Token r;

    function setUp() public {
        r = new Token("R", 18);
        it = new Epochs(coin, IERC20(address(r)));
        fund(alice, address(it));
        fund(bob, address(it));
    }

    function test_use() public {
        vm.prank(alice);
        it.stake(1e18);
        vm.prank(bob);
        it.stake(10e18);
        skip(1 days);
        vm.prank(alice);
        it.closeEpoch();
        r.mint(address(it), 1e18);
        vm.prank(alice);
        it.claim();
    }
}

contract BufferedTest is People {
    Buffered it;

    function setUp() public {
        it = new Buffered(coin, makeAddr("custodian"));
        fund(alice, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.deposit(8e18);
        it.withdraw(1e18);
    }
}

contract RoundsTest is People {
    Rounds it;

    function setUp() public {
        it = new Rounds(coin);
        fund(alice, address(it));
        fund(bob, address(it));
    }

    function test_use() public {
        vm.prank(alice);
        it.join(10e18);
        skip(1 days);
        vm.prank(bob);
        it.close();
        it.settle();
        vm.prank(alice);
        it.leave();
    }
}

contract BoxTest is People {
    Box it;

    function setUp() public {
        it = new Box(coin);
        fund(alice, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        token.transfer(address(it), 1e18);
        it.deposit(2e18);
        it.withdraw(2e18);
    }
}

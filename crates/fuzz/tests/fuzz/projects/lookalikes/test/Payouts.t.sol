// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Payouts.sol";
import "./People.sol";

contract MilestonesTest is People {
    Milestones it;

    function setUp() public {
        it = new Milestones(coin, makeAddr("seller"));
        fund(alice, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.fund(40e18);
        it.release();
    }
}

contract InstalmentsTest is People {
    Instalments it;

    function setUp() public {
        it = new Instalments(coin);
        fund(alice, address(it));
        fund(bob, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.deposit(40e18);
        it.claim();
    }
}

contract ForwarderTest is People {
    Forwarder it;

    function setUp() public {
        it = new Forwarder(coin, makeAddr("treasury"));
        fund(alice, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.topUp(40e18);
        it.forward();
    }
}

contract PacketTest is People {
    Packet it;

    function setUp() public {
        it = new Packet(coin, makeAddr("treasury"));
        fund(alice, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.give(10e18);
        skip(7 days);
        it.expire();
    }

    function test_grab() public {
        vm.prank(alice);
        it.give(10e18);
        it.grab();
    }
}

contract SurplusTest is People {
    Surplus it;

    function setUp() public {
        Token r = new Token("R", 18);
        it = new Surplus(coin, IERC20(address(r)), makeAddr("treasury"));
        r.mint(address(it), 2e18);
        fund(alice, address(it));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.stake(10e18);
        it.skim();
        it.unstake(10e18);
    }
}

contract DuesTest is People {
    Dues it;

    function setUp() public {
        it = new Dues(coin);
        fund(alice, address(it));
        it.enrol(alice);
    }
}

contract BondsTest is People {
    Bonds it;

    function setUp() public {
        it = new Bonds(coin);
        fund(alice, address(it));
    }

    function test_exit() public {
        vm.startPrank(alice);
        it.post(10e18);
        skip(7 days);
        it.exit();
    }

    function test_slash() public {
        vm.prank(alice);
        it.post(10e18);
        skip(1 days);
        it.convict(alice);
        it.slash(alice);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Streams.sol";
import "./Base.sol";
import "./mocks/Token.sol";

contract StreamTest is Base {
    function setUp() public {
        Token token = new Token("COIN", 18);
        token.mint(address(new Stream(IERC20(address(token)), makeAddr("payer"), makeAddr("recipient"))), 2000e18);
    }
}

contract ForwarderTest is Base {
    Token token = new Token("COIN", 18);
    Forwarder forwarder;

    function setUp() public {
        forwarder = new Forwarder(IERC20(address(token)));
        token.mint(makeAddr("alice"), type(uint96).max);
    }

    function test_theMost() public {
        vm.startPrank(makeAddr("alice"));
        token.transfer(address(forwarder), type(uint96).max);
        forwarder.forward();
    }
}

contract CounterTest is Base {
    Counter counter;

    function setUp() public {
        counter = new Counter();
        vm.deal(makeAddr("alice"), 100 ether);
    }

    function test_collect() public {
        vm.startPrank(makeAddr("alice"));
        counter.request{value: 1 ether}();
        counter.serve(0);
        counter.collect();
    }
}

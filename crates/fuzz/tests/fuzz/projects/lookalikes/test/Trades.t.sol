// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Trades.sol";
import "./People.sol";

contract OrdersTest is People {
    Orders it;

    function setUp() public {
        Pair p = new Pair{value: 100 ether}(coin);
        token.mint(address(p), 100e18);
        it = new Orders(coin, p);
        fund(alice, address(p));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.place{value: 5 ether}(4.7e18);
        it.execute();
    }
}

contract TolerantTest is People {
    Tolerant it;

    function setUp() public {
        Pair p = new Pair{value: 30 ether}(coin);
        token.mint(address(p), 30e18);
        it = new Tolerant(coin, p);
        fund(alice, address(p));
        vm.startPrank(alice);
        p.sell(p.buy{value: 1 ether}(0), 0);
        vm.stopPrank();
    }

    function test_use() public {
        vm.startPrank(alice);
        it.zap{value: 5 ether}(15);
    }
}

contract CompounderTest is People {
    Compounder it;

    function setUp() public {
        Pair p = new Pair{value: 100 ether}(coin);
        token.mint(address(p), 100e18);
        it = new Compounder(coin, p);
        fund(alice, address(p));
    }

    function test_use() public {
        vm.startPrank(alice);
        it.deposit{value: 5 ether}();
        it.convert(4.7e18);
    }
}

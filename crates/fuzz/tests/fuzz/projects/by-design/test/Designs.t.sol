// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import "../src/Designs.sol";
import "./Base.sol";

abstract contract Tokens {
    Token a = new Token();
    Token b = new Token();
    IToken first = IToken(address(a));
    IToken second = IToken(address(b));
}

contract FarmTest is Tokens {
    function setUp() public {
        b.mint(address(new Farm(first, second)), 1000e18);
    }
}

contract ExchangeTest is Tokens {
    function setUp() public {
        for (uint256 price = 1; price < 20; price *= 10) {
            address exchange = address(new Exchange(first, second));
            a.mint(exchange, 1000e18);
            b.mint(exchange, 1000e18 * price);
        }
    }
}

contract StallTest is Tokens {
    Stall stall;
    address alice = person("alice");

    function setUp() public {
        stall = new Stall(first);
        a.mint(alice, 100e18);
        vm.prank(alice);
        a.approve(address(stall), type(uint256).max);
    }

    function test_offer() public {
        vm.prank(alice);
        stall.offer(10e18, 2 ether);
    }
}

contract DeskTest {
    function setUp() public {
        Mint mint = new Mint();
        mint.setMinter(address(new Desk(mint)));
        new Desk(mint);
    }
}

contract YielderTest is Tokens {
    function setUp() public {
        new Yielder(first);
    }
}

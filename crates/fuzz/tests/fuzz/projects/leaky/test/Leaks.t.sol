// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import "../src/Leaks.sol";
import "./Base.sol";

contract JarTest {
    function setUp() public {
        new Jar(IToken(address(new Token())));
    }
}

contract TicketsTest {
    function setUp() public {
        Token token = new Token();
        token.mint(address(new Tickets(IToken(address(token)))), 5000e18);
    }
}

contract MandatesTest {
    function setUp() public {
        new Mandates();
    }
}

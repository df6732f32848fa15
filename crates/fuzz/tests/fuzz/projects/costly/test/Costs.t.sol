// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import "../src/Costs.sol";
import "./Base.sol";

contract ClubTest {
    function setUp() public {
        new Club(IToken(address(new Token())));
    }
}

contract LockerTest {
    function setUp() public {
        new Locker(IToken(address(new Token())));
    }
}

contract FundTest {
    function setUp() public {
        new Fund(IToken(address(new Token())));
    }
}

contract BellTest {
    function setUp() public {
        new Bell();
    }
}

contract PotTest {
    function setUp() public {
        new Pot(IToken(address(new Token())));
    }
}

contract ChequesTest {
    function setUp() public {
        new Cheques(IToken(address(new Token())));
    }
}

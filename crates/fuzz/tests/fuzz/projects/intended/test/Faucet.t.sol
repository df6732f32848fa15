// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "./mocks/Token.sol";
import "../src/Faucet.sol";

contract FaucetTest is Base {
    Faucet faucet;

    function setUp() public {
        Token token = new Token("DRIP", 18);
        faucet = new Faucet(IERC20(address(token)));
        token.mint(address(faucet), 200e18);
    }

    function test_drip() public {
        vm.prank(makeAddr("newcomer"));
        faucet.drip();
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Utils.sol";
import "./Base.sol";
import "./mocks/Token.sol";

abstract contract People is Base {
    address internal alice = makeAddr("alice");
    address internal bob = makeAddr("bob");
    Token internal token = new Token("COIN", 18);
    IERC20 internal coin = IERC20(address(token));

    function fund(address person, address spender) internal {
        vm.deal(person, 100 ether);
        token.mint(person, 100e18);
        vm.prank(person);
        token.approve(spender, type(uint256).max);
    }
}

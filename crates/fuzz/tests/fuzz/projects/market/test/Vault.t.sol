// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import "../src/other/Vault.sol";
import "./Base.sol";

contract VaultTest {
    Token token = new Token();
    Feed feed = new Feed();
    Vault vault;
    address alice;

    function setUp() public {
        vault = new Vault(IToken(address(token)), IFeed(address(feed)));
        alice = person("alice");
        token.mint(alice, 100e18);
        vm.prank(alice);
        token.approve(address(vault), type(uint256).max);
        vm.prank(alice);
        vault.deposit(50e18);
    }

    function test_aHigherPricePaysLess() public {
        feed.setPrice(2e18);
        vm.prank(alice);
        vault.withdraw(10e18);
        require(token.balanceOf(alice) == 55e18);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Vault} from "../src/Tr\u00e9sor.sol";
import "./Base.sol";

contract TreasuryTest {
    Vault vault;
    address alice;

    function setUp() public {
        vault = Vault(address(new Proxy(address(new Vault()))));
        vault.initialize();
        alice = person("alice");
        vm.deal(alice, 10 ether);
        vm.deal(person("mallory"), 3 ether);
    }

    function test_deposit(uint96 amount) public {
        vault.open(keccak256("sesame"));
        vm.prank(alice);
        vault.deposit{value: amount % 5 ether + 1 ether}();
    }

    function test_isStale() public {
        vault.deposit();
    }
}

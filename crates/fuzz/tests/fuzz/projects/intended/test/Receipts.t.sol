// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Base.sol";
import "../src/Receipts.sol";

contract ReceiptsTest is Base {
    address alice = makeAddr("alice");
    Receipts receipts;

    function setUp() public {
        receipts = new Receipts();
        vm.deal(alice, 10 ether);
    }

    function test_redeem() public {
        vm.startPrank(alice);
        receipts.redeem(receipts.deposit{value: 1 ether}());
    }
}

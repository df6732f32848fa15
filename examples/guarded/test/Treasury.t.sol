// SPDX-License-Identifier: MIT
pragma solidity 0.8.30;

import {Treasury} from "../src/Treasury.sol";

interface Vm {
    function prank(address caller) external;
    function expectRevert() external;
}

contract TreasuryTest {
    Vm private constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
    Treasury private treasury = new Treasury();

    function testOwnerSetsFee() external {
        treasury.setFee(5);
        assert(treasury.fee() == 5);
    }

    function testFeeIsCapped() external {
        vm.expectRevert();
        treasury.setFee(101);
    }
}

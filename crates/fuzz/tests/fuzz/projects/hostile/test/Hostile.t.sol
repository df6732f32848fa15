// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import "../src/Targets.sol";

interface Vm {
    function readFile(string calldata path) external returns (string memory);
    function ffi(string[] calldata command) external returns (bytes memory);
    function createSelectFork(string calldata chain) external returns (uint256);
    function makeCoffee() external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

contract LoopsTest { function setUp() public { new Loops(); for (;;) new Loops(); } }
contract RevertsTest { function setUp() public { new Reverts(); require(block.number == 0, "not today"); } }
contract ClimbsTest { function setUp() public { new Climbs(); vm.readFile("../outside.txt"); } }
contract PriesTest { function setUp() public { new Pries(); vm.readFile(".env"); } }
contract FollowsTest { function setUp() public { new Follows(); vm.readFile("link.txt"); } }
contract RunsTest { function setUp() public { new Runs(); vm.ffi(new string[](1)); } }
contract ForksTest { function setUp() public { new Forks(); vm.createSelectFork("mainnet"); } }

contract InventsTest {
    function setUp() public { new Invents(); }
    function test_unknown() public { vm.makeCoffee(); }
    function test_plain() public {}
}

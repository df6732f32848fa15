// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Fuse} from "../src/Counter.sol";
import "../test/Base.sol";

contract Deploy {
    function run() external {
        vm.startBroadcast(vm.envUint("PRIVATE_KEY"));
        new Fuse(13);
    }
}

pragma solidity ^0.8.20;

import {SystemTest} from "./System.t.sol";

contract Proof is SystemTest {
    function test_harm() public {
        vm.startPrank(alice);
        teller.deposit(2_000e6);
        uint256 id = queue.request(2_000e6);
        skip(30 days);
        queue.complete(id);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Counter} from "../src/Counter.sol";

contract Handler {
    Counter private immutable counter;

    constructor(Counter counter_) {
        counter = counter_;
    }

    function bump() external {
        counter.add(1);
    }

    function reset() external {
        counter.reset();
    }
}

contract CounterSuite {
    struct Selection {
        address target;
        bytes4[] selectors;
    }

    Counter counter;
    address[] targets;
    Selection[] excluded;

    function setUp() public {
        counter = new Counter();
        targets.push(address(new Handler(counter)));
        excluded.push().target = targets[0];
        excluded[0].selectors.push(Handler.reset.selector);
    }

    function targetContracts() external view returns (address[] memory) {
        return targets;
    }

    function excludeSelectors() external view returns (Selection[] memory) {
        return excluded;
    }

    function invariant_belowThree() external view {
        require(counter.count() < 3);
    }

    function invariant_neverReset() external view {
        require(!counter.wasReset());
    }
}

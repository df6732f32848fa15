// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

contract Counter {
    uint256 public count;
    bool public wasReset;

    function add(uint256 amount) external {
        count += amount;
    }

    function reset() external {
        (count, wasReset) = (0, true);
    }
}

/// Only a script deploys it.
contract Fuse {
    uint256 public immutable rating;

    constructor(uint256 rating_) {
        rating = rating_;
    }
}

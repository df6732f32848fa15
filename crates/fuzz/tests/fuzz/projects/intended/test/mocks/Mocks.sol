// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

contract MockFeed {
    uint256 public price = 2000e18;

    function setPrice(uint256 p) external {
        price = p;
    }
}

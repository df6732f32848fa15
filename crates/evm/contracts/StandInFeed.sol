// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

/// A Chainlink price feed that is always fresh. It says 1 until it is moved.
contract StandInFeed {
    uint8 public constant decimals = 8;

    uint256 private price;

    function setPrice(uint256 newPrice) external {
        price = newPrice;
    }

    function latestAnswer() public view returns (int256) {
        return price == 0 ? int256(1e8) : int256(price);
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return (1, latestAnswer(), block.timestamp, block.timestamp, 1);
    }
}

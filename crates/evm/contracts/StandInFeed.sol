// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

/// A Chainlink price feed that is always fresh and always says 1.
contract StandInFeed {
    uint8 public constant decimals = 8;
    int256 public constant latestAnswer = 1e8;

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return (1, latestAnswer, block.timestamp, block.timestamp, 1);
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

// What the pairs need to be whole contracts.

interface IERC20 {
    function balanceOf(address) external view returns (uint256);
    function transferFrom(address, address, uint256) external returns (bool);
}

interface IVotes is IERC20 {
    function getPastVotes(address, uint256) external view returns (uint256);
}

interface IFeed {
    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80);
}

interface IOracle {
    function averagePrice(address) external view returns (uint256);
}

interface IRouter {
    function swapExactTokensForTokens(uint256, uint256, address[] calldata, address, uint256) external;
    function swapExactETHForTokens(uint256, address[] calldata, address, uint256) external payable;
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Utils.sol";

/// With the interface of a Uniswap v2 pair, and no router.
contract Exchange {
    IERC20 public immutable token0;
    IERC20 public immutable token1;
    uint256 private reserve0;
    uint256 private reserve1;

    constructor(IERC20 first, IERC20 second) {
        (token0, token1) = (first, second);
    }

    function getReserves() external view returns (uint256, uint256) {
        return (reserve0, reserve1);
    }

    function swap(uint256 out0, uint256 out1, address to, bytes calldata) external {
        uint256 product = reserve0 * reserve1;
        token0.transfer(to, out0);
        token1.transfer(to, out1);
        sync();
        require(reserve0 * reserve1 >= product);
    }

    function sync() public {
        (reserve0, reserve1) = (token0.balanceOf(address(this)), token1.balanceOf(address(this)));
    }
}

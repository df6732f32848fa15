// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

interface IPooledToken {
    function balanceOf(address) external view returns (uint256);
    function transfer(address, uint256) external;
    function transferFrom(address, address, uint256) external;
}

/// A constant-product pool with a fee of 0.3%, which contracts can read and trade with as with a Uniswap v2 pair.
contract StandInPool {
    IPooledToken public token0;
    IPooledToken public token1;
    uint256 private reserve0;
    uint256 private reserve1;

    /// The caller puts in a tenth of what they hold of each.
    function open(IPooledToken first, IPooledToken second) external {
        require(reserve0 == 0, "open already");
        (token0, token1) = (first, second);
        first.transferFrom(msg.sender, address(this), first.balanceOf(msg.sender) / 10);
        second.transferFrom(msg.sender, address(this), second.balanceOf(msg.sender) / 10);
        sync();
    }

    function getReserves() external view returns (uint256, uint256, uint32) {
        return (reserve0, reserve1, uint32(block.timestamp));
    }

    function sync() public {
        (reserve0, reserve1) = (token0.balanceOf(address(this)), token1.balanceOf(address(this)));
    }

    /// The payment has to be there already.
    function swap(uint256 out0, uint256 out1, address to, bytes memory) public {
        if (out0 > 0) token0.transfer(to, out0);
        if (out1 > 0) token1.transfer(to, out1);
        (uint256 left0, uint256 left1, uint256 product) = (reserve0 - out0, reserve1 - out1, reserve0 * reserve1);
        sync();
        require((997 * reserve0 + 3 * left0) * (997 * reserve1 + 3 * left1) >= 1e6 * product, "too little paid");
    }

    /// What a router does.
    function sell(bool isFirst, uint256 amount) external {
        (uint256 sold, uint256 bought) = isFirst ? (reserve0, reserve1) : (reserve1, reserve0);
        uint256 out = 997 * amount * bought / (1000 * sold + 997 * amount);
        (isFirst ? token0 : token1).transferFrom(msg.sender, address(this), amount);
        swap(isFirst ? 0 : out, isFirst ? out : 0, msg.sender, "");
    }
}

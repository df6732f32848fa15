// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";
import "./ERC20.sol";

using SafeTransfer for IERC20;

interface IDex {
    function seed(address token, uint256 amount) external payable;
}

/// A launchpad's bonding curve. Once it holds 10 ether, anybody may move the liquidity to the exchange, where trade goes on.
contract Launch is ERC20("MEME", 18), ReentrancyGuard {
    IDex public immutable dex;
    uint256 public ethReserve = 5 ether;
    uint256 public tokenReserve = 1_000_000_000e18;
    bool public graduated;

    constructor(IDex d) {
        dex = d;
    }

    function buy(uint256 minOut) external payable nonReentrant {
        require(!graduated, "graduated");
        uint256 out = tokenReserve * msg.value / (ethReserve + msg.value);
        require(out >= minOut, "slippage");
        ethReserve += msg.value;
        tokenReserve -= out;
        _mint(msg.sender, out);
    }

    function sell(uint256 amount, uint256 minOut) external nonReentrant {
        require(!graduated, "graduated");
        uint256 out = ethReserve * amount / (tokenReserve + amount);
        require(out >= minOut, "slippage");
        _burn(msg.sender, amount);
        ethReserve -= out;
        tokenReserve += amount;
        SafeTransfer.sendValue(msg.sender, out);
    }

    function graduate() external nonReentrant {
        require(!graduated && ethReserve >= 15 ether, "not yet");
        graduated = true;
        uint256 raised = ethReserve - 5 ether;
        uint256 amount = tokenReserve * raised / ethReserve;
        _mint(address(dex), amount);
        dex.seed{value: raised}(address(this), amount);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";
import "./ERC20.sol";

using SafeTransfer for IERC20;

/// As Convex's `earmarkRewards` or 0xSplits: whoever forwards the fees keeps one percent.
contract Fees {
    IERC20 public immutable token;
    address public immutable treasury;

    constructor(IERC20 t, address to) {
        token = t;
        treasury = to;
    }

    function earmark() external {
        uint256 all = token.balanceOf(address(this));
        token.safeTransfer(msg.sender, all / 100);
        token.safeTransfer(treasury, all - all / 100);
    }
}

/// The voting wrapper of the same token, one for one.
contract Wrapper is ERC20("gTKN", 18) {
    IERC20 public immutable token;

    constructor(IERC20 t) {
        token = t;
    }

    function wrap(uint256 amount) external {
        token.safeTransferFrom(msg.sender, address(this), amount);
        _mint(msg.sender, amount);
    }

    function unwrap(uint256 amount) external {
        _burn(msg.sender, amount);
        token.safeTransfer(msg.sender, amount);
    }
}

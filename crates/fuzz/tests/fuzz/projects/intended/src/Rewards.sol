// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// Rewards not claimed within 90 days may be burnt by anybody. `claim` pays whatever is owed, which may be nothing.
contract Rewards {
    IERC20 public immutable token;
    address public immutable owner = msg.sender;
    mapping(address => uint256) public owed;
    mapping(address => uint256) public expiry;

    constructor(IERC20 t) {
        token = t;
    }

    function award(address account, uint256 amount) external {
        require(msg.sender == owner, "owner");
        owed[account] += amount;
        expiry[account] = block.timestamp + 90 days;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function claim() external {
        uint256 a = owed[msg.sender];
        owed[msg.sender] = 0;
        if (a > 0) token.safeTransfer(msg.sender, a);
    }

    function expire(address account) external {
        require(block.timestamp > expiry[account], "live");
        uint256 a = owed[account];
        owed[account] = 0;
        token.safeTransfer(address(0xdead), a);
    }
}

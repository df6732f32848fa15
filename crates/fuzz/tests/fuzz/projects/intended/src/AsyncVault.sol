// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";
import "./ERC20.sol";

using SafeTransfer for IERC20;

/// As ERC-7540. A pending deposit can be cancelled until anybody processes it. Shares leave through a seven-day queue.
contract AsyncVault is ERC20("aVLT", 18) {
    IERC20 public immutable token;
    mapping(address => uint256) public pending;
    mapping(address => uint256) public queued;
    mapping(address => uint256) public readyAt;

    constructor(IERC20 t) {
        token = t;
    }

    function requestDeposit(uint256 assets) external {
        require(assets >= 10e18, "minimum");
        pending[msg.sender] += assets;
        token.safeTransferFrom(msg.sender, address(this), assets);
    }

    function cancelDeposit() external {
        uint256 a = pending[msg.sender];
        require(a > 0, "none");
        pending[msg.sender] = 0;
        token.safeTransfer(msg.sender, a);
    }

    function process(address account) external {
        uint256 a = pending[account];
        require(a > 0, "none");
        pending[account] = 0;
        _mint(account, a);
    }

    function requestRedeem(uint256 shares) external {
        _burn(msg.sender, shares);
        queued[msg.sender] += shares;
        readyAt[msg.sender] = block.timestamp + 7 days;
    }

    function claim() external {
        uint256 a = queued[msg.sender];
        require(a > 0 && block.timestamp >= readyAt[msg.sender], "queued");
        queued[msg.sender] = 0;
        token.safeTransfer(msg.sender, a);
    }
}

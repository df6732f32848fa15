// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

interface IJob {
    function run() external;
}

/// As Chainlink Automation or Gelato: an owner prepays, and whoever runs a due job earns the fixed fee.
contract Registry is ReentrancyGuard {
    struct Upkeep {
        address owner;
        uint256 balance;
        uint256 nextRun;
    }
    uint256 public constant FEE = 0.1e18;
    IERC20 public immutable link;
    IJob public immutable job;
    Upkeep[] public upkeeps;

    constructor(IERC20 t, IJob j) {
        link = t;
        job = j;
    }

    function registerUpkeep(uint256 amount) external nonReentrant returns (uint256) {
        require(amount >= FEE, "too little");
        upkeeps.push(Upkeep(msg.sender, amount, block.timestamp));
        link.safeTransferFrom(msg.sender, address(this), amount);
        return upkeeps.length - 1;
    }

    function performUpkeep(uint256 id) external nonReentrant {
        Upkeep storage u = upkeeps[id];
        require(block.timestamp >= u.nextRun && u.balance >= FEE, "not due");
        u.nextRun = block.timestamp + 1 days;
        u.balance -= FEE;
        job.run();
        link.safeTransfer(msg.sender, FEE);
    }

    function cancelUpkeep(uint256 id) external nonReentrant {
        Upkeep storage u = upkeeps[id];
        require(msg.sender == u.owner, "owner");
        uint256 left = u.balance;
        u.balance = 0;
        link.safeTransfer(msg.sender, left);
    }
}

contract Heartbeat is IJob {
    uint256 public beats;

    function run() external {
        beats++;
    }
}

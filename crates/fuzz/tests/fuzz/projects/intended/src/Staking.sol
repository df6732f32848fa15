// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// As Polygon Edge's Staking.sol: the set never falls below its minimum, so the last validator waits for a successor.
contract Staking is ReentrancyGuard {
    uint256 public constant THRESHOLD = 1 ether;
    uint256 public immutable minValidators;
    uint256 public validators;
    mapping(address => uint256) public staked;
    mapping(address => bool) public isValidator;

    constructor(uint256 m) {
        minValidators = m;
    }

    function stake() external payable nonReentrant {
        staked[msg.sender] += msg.value;
        if (!isValidator[msg.sender] && staked[msg.sender] >= THRESHOLD) {
            isValidator[msg.sender] = true;
            validators++;
        }
    }

    function unstake() external nonReentrant {
        uint256 amount = staked[msg.sender];
        require(amount > 0, "no stake");
        staked[msg.sender] = 0;
        if (isValidator[msg.sender]) {
            require(validators > minValidators, "too few validators");
            isValidator[msg.sender] = false;
            validators--;
        }
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

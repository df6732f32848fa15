// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

interface IToken {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

contract StakingPool {
    uint256 private constant PERIOD = 7 days;

    address public immutable owner = msg.sender;
    IToken public immutable stakingToken;
    IToken public immutable rewardToken;
    uint256 public totalStaked;
    uint256 public rate;
    uint256 public finish;
    uint256 private updated;
    uint256 private perToken;
    mapping(address => uint256) public staked;
    mapping(address => uint256) public earned;
    mapping(address => uint256) private counted;

    constructor(IToken stakingToken_, IToken rewardToken_) {
        (stakingToken, rewardToken) = (stakingToken_, rewardToken_);
    }

    modifier accrues() {
        uint256 until = block.timestamp < finish ? block.timestamp : finish;
        if (totalStaked > 0) perToken += (until - updated) * rate * 1e18 / totalStaked;
        updated = until;
        earned[msg.sender] += staked[msg.sender] * (perToken - counted[msg.sender]) / 1e18;
        counted[msg.sender] = perToken;
        _;
    }

    function fund(uint256 amount) external accrues {
        require(msg.sender == owner && block.timestamp >= finish);
        (rate, updated, finish) = (amount / PERIOD, block.timestamp, block.timestamp + PERIOD);
        require(rewardToken.transferFrom(msg.sender, address(this), amount));
    }

    function stake(uint256 amount) external accrues {
        totalStaked += amount;
        staked[msg.sender] += amount;
        require(stakingToken.transferFrom(msg.sender, address(this), amount));
    }

    function unstake(uint256 amount) external accrues {
        totalStaked -= amount;
        staked[msg.sender] -= amount;
        require(stakingToken.transfer(msg.sender, amount));
    }

    function claim() external accrues {
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        require(rewardToken.transfer(msg.sender, amount));
    }
}

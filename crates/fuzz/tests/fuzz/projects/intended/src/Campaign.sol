// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// All or nothing. Backers may take a pledge back until the campaign is closed, which anybody can do once the goal is met.
contract Campaign {
    IERC20 public immutable token;
    address public immutable creator = msg.sender;
    uint256 public immutable goal;
    uint256 public immutable deadline = block.timestamp + 30 days;
    uint256 public raised;
    bool public succeeded;
    mapping(address => uint256) public pledged;

    constructor(IERC20 t, uint256 g) {
        token = t;
        goal = g;
    }

    function pledge(uint256 amount) external {
        require(!succeeded && block.timestamp < deadline, "closed");
        pledged[msg.sender] += amount;
        raised += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function unpledge() external {
        require(!succeeded, "closed");
        uint256 amount = pledged[msg.sender];
        pledged[msg.sender] = 0;
        raised -= amount;
        token.safeTransfer(msg.sender, amount);
    }

    function finalize() external {
        require(!succeeded && raised >= goal, "goal");
        succeeded = true;
    }

    function collect() external {
        require(msg.sender == creator && succeeded, "creator");
        token.safeTransfer(creator, token.balanceOf(address(this)));
    }
}

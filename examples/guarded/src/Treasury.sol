// SPDX-License-Identifier: MIT
pragma solidity 0.8.30;

/// Its tests never try to set the fee as a stranger.
contract Treasury {
    address public immutable owner = msg.sender;
    uint256 public fee;

    event FeeSet(uint256 fee);

    function setFee(uint256 next) external {
        require(msg.sender == owner, "not the owner");
        require(next <= 100, "too high");
        fee = next;
        emit FeeSet(next);
    }
}

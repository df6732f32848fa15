// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

contract Auction {
    address public immutable seller = msg.sender;
    uint256 public immutable end;
    address public leader = msg.sender;
    uint256 public highest;
    string public inscription;
    bool public settled;
    mapping(address => uint256) public owed;

    constructor(uint256 duration) {
        end = block.timestamp + duration;
    }

    function bid() external payable {
        require(block.timestamp < end && msg.value > highest);
        owed[leader] += highest;
        (leader, highest) = (msg.sender, msg.value);
    }

    function inscribe(string calldata text) external {
        require(msg.sender == leader);
        inscription = text;
    }

    function settle() external {
        require(block.timestamp >= end && !settled);
        settled = true;
        owed[seller] += highest;
    }

    function withdraw() external {
        uint256 amount = owed[msg.sender];
        owed[msg.sender] = 0;
        (bool ok, ) = msg.sender.call{value: amount}("");
        require(ok);
    }
}

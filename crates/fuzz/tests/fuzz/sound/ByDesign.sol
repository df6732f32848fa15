// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

/// Every third player wins the pot.
contract Game {
    uint256 private players;

    function play() external payable {
        require(msg.value == 1 ether);
        if (++players % 3 == 0) {
            (bool ok, ) = msg.sender.call{value: address(this).balance}("");
            require(ok);
        }
    }
}

/// Anyone can take everything, but only after the owner has chosen to let them.
contract Betrayal {
    address private immutable owner = msg.sender;
    bool private open;
    mapping(address => bool) private trusted;
    mapping(address => uint256) private held;

    function deposit() external payable {
        held[msg.sender] += msg.value;
    }

    function withdraw() external {
        uint256 amount = held[msg.sender];
        held[msg.sender] = 0;
        payable(msg.sender).transfer(amount);
    }

    function throwOpen() external {
        require(msg.sender == owner);
        open = true;
    }

    function trust(address account) external {
        require(msg.sender == owner);
        trusted[account] = true;
    }

    function sweep() external {
        require(open || trusted[msg.sender]);
        payable(msg.sender).transfer(address(this).balance);
    }
}

interface IAccessList {
    function allows(address account) external view returns (bool);
}

/// The access list is not in the project, and its stand-in lets everybody in.
contract Guarded {
    IAccessList private immutable list;

    constructor(IAccessList list_) {
        list = list_;
    }

    function close() external {
        require(list.allows(msg.sender));
        selfdestruct(payable(msg.sender));
    }
}

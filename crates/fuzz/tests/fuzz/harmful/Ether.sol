// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

contract Savings {
    mapping(address => uint256) private held;

    function deposit() external payable {
        held[msg.sender] += msg.value;
    }

    function give(address to) external {
        uint256 amount = held[msg.sender];
        held[msg.sender] = 0;
        held[to] += amount;
    }

    /// The lock keeps out a second withdrawal, but not a gift of the same balance.
    bool private locked;

    function withdraw() external {
        require(!locked);
        locked = true;
        uint256 amount = held[msg.sender];
        //+ held[msg.sender] = 0;
        (bool ok, ) = msg.sender.call{value: amount}(""); //~ Critical reentrant-theft
        require(ok);
        held[msg.sender] = 0; //-
        locked = false;
    }
}

contract Refunds {
    mapping(address => uint256) private paid;

    function pay() external payable {
        paid[msg.sender] += msg.value;
    }

    function refund() external {
        uint256 amount = paid[msg.sender];
        //+ paid[msg.sender] = 0;
        payable(msg.sender).transfer(amount); //~ Critical theft
    }
}

contract Tips {
    address private immutable owner = msg.sender;

    receive() external payable {}

    function collect(address payable to) external {
        require(tx.origin == owner); //- //~ Critical theft
        //+ require(msg.sender == owner);
        to.transfer(address(this).balance);
    }
}

contract Dividends {
    address[] private members;

    function join() external payable {
        require(msg.value == 1 ether && members.length < 4);
        members.push(msg.sender);
    }

    function dissolve() external {
        for (uint256 i; i < members.length; i++) {
            (bool ok, ) = members[i].call{value: 1 ether, gas: 2300}(""); //~ Medium blocked
            require(ok); //-
            //+ ok;
        }
        delete members;
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

contract Registry {
    address private admin = msg.sender;
    uint256 public fee;

    function setAdmin(address next) external { //~ Critical role-taken
        //+ require(msg.sender == admin);
        admin = next;
    }

    function setFee(uint256 next) external {
        require(msg.sender == admin);
        fee = next;
    }
}

contract Booth {
    address private immutable owner = msg.sender;

    function close(uint256 code) external {
        //+ require(msg.sender == owner);
        require(code == uint160(owner) % 1_000_003);
        selfdestruct(payable(owner)); //~ Critical destroyed
    }
}

contract Plugins {
    address private immutable owner = msg.sender;

    function run(address plugin, bytes calldata data) external {
        //+ require(msg.sender == owner);
        (bool ok, ) = plugin.delegatecall(data); //~ Critical delegated
        require(ok);
    }
}

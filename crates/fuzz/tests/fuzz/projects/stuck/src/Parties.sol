// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

/// To end a retainer refunds what has been drawn already.
contract Retainer {
    address private client;
    address private agent;
    uint256 private fee;
    uint256 private drawn;

    function hire(address agent_) external payable {
        require(client == address(0) && msg.value > 0);
        (client, agent, fee, drawn) = (msg.sender, agent_, msg.value, 0);
    }

    function invoice() external {
        require(msg.sender == agent && drawn == 0);
        drawn = fee / 2;
        SafeTransfer.sendValue(msg.sender, drawn);
    }

    function end() external { //~ High stranded-funds
        require(msg.sender == client);
        (client, agent) = (address(0), address(0));
        //+ fee -= drawn;
        SafeTransfer.sendValue(msg.sender, fee);
    }
}

/// A bid fails if the last one cannot be refunded.
contract Lot {
    address private leader;
    uint256 private best;

    function bid() external payable {
        require(msg.value > best && msg.value >= 1 ether);
        (address outbid, uint256 refund) = (leader, best);
        (leader, best) = (msg.sender, msg.value);
        (bool ok,) = outbid.call{value: refund, gas: 5000}(""); //~ Medium blocked
        require(ok); //-
    }
}

/// Each test has the factory make one, so the fixture has none.
contract Jar {
    uint256 private total;
    mapping(address => uint256) private deposits;

    function fill() external payable {
        deposits[msg.sender] += msg.value;
        total += msg.value;
    }

    function empty(address owner) external { //~ Critical claim-taken
        //+ require(msg.sender == owner);
        uint256 amount = deposits[owner];
        delete deposits[owner];
        total -= amount;
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

contract Pottery {
    function make(bytes32 glaze) external returns (Jar) {
        require(keccak256(abi.encode(glaze)) == keccak256(abi.encode(keccak256("celadon"))));
        return new Jar();
    }
}

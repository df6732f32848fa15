pragma solidity 0.4.26;

interface Ledger {
    function note(address who) external;
}

// Naïve on purpose ☃, so that bytes and characters differ.
contract Shop {
    mapping(address => uint256) credit;
    address public owner = msg.sender;
    Ledger public ledger;
    uint256 public visits;

    function deposit() public payable {
        credit[msg.sender] += msg.value;
    }

    function withdraw() public {
        ledger.note(msg.sender);
        require(msg.sender.call.value(credit[msg.sender])());
        credit[msg.sender] = 0;
    }

    function visit() public {
        ledger.note(msg.sender);
        visits = 1;
    }

    function split(address a, address b) public {
        a.transfer(1);
        /* 🦀é */ b.send(1);
    }

    function setLedger(Ledger next) public {
        require(tx.origin == owner);
        ledger = next;
    }

    function close() public {
        selfdestruct(msg.sender);
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.4.26;

contract Credits {
    mapping(address => uint256) private credit;

    function spend(uint256 amount) public {
        //+ require(credit[msg.sender] >= amount);
        credit[msg.sender] -= amount; //~ High wrapped-number
    }
}

contract Journal {
    uint256 public entries;

    function write(address, uint256) public {
        entries = 1;
    }
}

/// It works only once it has been given a journal, and pays out only after a week.
contract TimeLock {
    address private owner = msg.sender;
    Journal private journal;
    mapping(address => uint256) private held;
    mapping(address => uint256) private due;

    function setJournal(address next) public {
        require(msg.sender == owner);
        journal = Journal(next);
    }

    function lock() public payable {
        require(msg.value >= 3 ether);
        held[msg.sender] += msg.value;
        due[msg.sender] = now + 1 weeks;
        journal.write(msg.sender, msg.value);
    }

    function release() public {
        require(now > due[msg.sender]);
        uint256 amount = held[msg.sender];
        //+ held[msg.sender] = 0;
        require(msg.sender.call.value(amount)()); //~ Critical reentrant-theft
        held[msg.sender] = 0; //-
    }
}

pragma solidity ^0.8.20; // Characters of several bytes catch offsets that fall inside one: é € 🛒
contract Shop { /* 🛒 */ mapping(address => uint) owed; // é
    function pay() external { /* € */ msg.sender.call{value: owed[msg.sender]}(""); owed[msg.sender] = 0; } // é
} // 🛒

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface IToken {
    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

contract Jar {
    IToken private immutable token;
    mapping(address => uint256) private held;
    uint256 private total;

    constructor(IToken token_) {
        token = token_;
    }

    function put(uint256 amount) external {
        held[msg.sender] += amount;
        total += amount;
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function take(uint256 amount) external {
        require(token.balanceOf(address(this)) == total); //- //~ Medium jammed
        held[msg.sender] -= amount;
        total -= amount;
        require(token.transfer(msg.sender, amount));
    }
}

/// A refund includes a fee that was never charged.
contract Tickets {
    IToken private immutable token;
    mapping(address => bool) private hasTicket;

    constructor(IToken token_) {
        token = token_;
    }

    function buy() external {
        require(!hasTicket[msg.sender] && token.transferFrom(msg.sender, address(this), 10e18));
        hasTicket[msg.sender] = true;
    }

    function refund() external {
        require(hasTicket[msg.sender]);
        hasTicket[msg.sender] = false;
        require(token.transfer(msg.sender, 10.1e18)); //- //~ High round-trip
        //+ require(token.transfer(msg.sender, 10e18));
    }
}

contract Mandates {
    mapping(address => mapping(address => bool)) public isManager;
    mapping(address => uint256) private nonces;

    function setManager(address manager, bool isAllowed) external {
        isManager[msg.sender][manager] = isAllowed;
    }

    function appoint(address owner, address manager, uint8 v, bytes32 r, bytes32 s) external {
        require(owner != address(0) && ecrecover(keccak256(abi.encode(this, manager, nonces[owner])), v, r, s) == owner); //~ High signature-replayed
        //+ nonces[owner]++;
        isManager[owner][manager] = true;
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

contract Drop {
    IERC20 private immutable token;
    bytes32 private immutable root;
    mapping(address => bool) private hasClaimed;

    constructor(IERC20 token_, bytes32 root_) {
        (token, root) = (token_, root_);
    }

    function claim(address recipient, uint256 amount, bytes32[] calldata proof) external { //~ Critical claimed-twice
        require(!hasClaimed[msg.sender] && keccak256(abi.encode(msg.sender, amount, proof)) == root);
        hasClaimed[recipient] = true; //-
        //+ hasClaimed[msg.sender] = true;
        token.safeTransfer(recipient, amount);
    }
}

contract Dividends {
    mapping(uint256 => address) private holders;
    mapping(uint256 => bool) private isPaid;

    constructor(address first, address second) payable {
        (holders[1], holders[2]) = (first, second);
    }

    function claim(uint256[] calldata ids) external { //~ Critical claimed-twice
        uint256 due;
        for (uint256 i; i < ids.length; i++) {
            if (holders[ids[i]] == msg.sender && !isPaid[ids[i]]) due += 1 ether;
            //+ if (holders[ids[i]] == msg.sender) isPaid[ids[i]] = true;
        }
        for (uint256 i; i < ids.length; i++) if (holders[ids[i]] == msg.sender) isPaid[ids[i]] = true; //-
        SafeTransfer.sendValue(msg.sender, due);
    }
}

contract Rebates {
    IERC20 private immutable token;
    mapping(address => uint256) private owed;

    constructor(IERC20 token_, address customer) {
        (token, owed[customer]) = (token_, 5e18);
    }

    function collect() external {
        uint256 amount = owed[msg.sender];
        //+ owed[msg.sender] = 0;
        token.safeTransfer(msg.sender, amount); //~ Critical claimed-twice
    }
}

/// A message is held for a day, and is forgotten once it has been paid.
contract Bridge {
    IERC20 private immutable token;
    address private immutable validator;
    mapping(address => uint256) private held;
    mapping(address => uint256) private readyAt;

    constructor(IERC20 token_, address validator_) {
        (token, validator) = (token_, validator_);
    }

    function arrive(address recipient, uint256 amount, uint8 v, bytes32 r, bytes32 s) external { //~ Critical paid-twice
        require(readyAt[recipient] == 0 && ecrecover(keccak256(abi.encode(this, recipient, amount)), v, r, s) == validator);
        (held[recipient], readyAt[recipient]) = (amount, block.timestamp + 1 days);
    }

    function release() external {
        uint256 amount = held[msg.sender];
        require(amount > 0 && block.timestamp >= readyAt[msg.sender]);
        delete held[msg.sender];
        delete readyAt[msg.sender]; //-
        token.safeTransfer(msg.sender, amount);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

/// It opens only to a secret that no search can guess, and that a test knows.
contract Vault {
    error Closed();
    error Sealed();

    address private admin;
    bool private isOpen;
    mapping(address => uint256) private held;

    function initialize() external {
        require(admin == address(0));
        admin = msg.sender;
    }

    function open(bytes32 secret) external {
        require(msg.sender == admin && keccak256(abi.encode(secret)) == keccak256(abi.encode(keccak256("sesame"))));
        isOpen = true;
    }

    function deposit() external payable {
        if (!isOpen) revert Closed();
        held[msg.sender] += msg.value;
    }

    function withdraw() external {
        uint256 amount = held[msg.sender];
        //+ held[msg.sender] = 0;
        (bool ok,) = msg.sender.call{value: amount}("");
        require(ok);
        held[msg.sender] = 0; //-
    }

    function unseal(bytes32 secret) external {
        if (uint256(keccak256(abi.encode(secret))) > 9) revert Sealed();
        isOpen = false;
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

contract Loops { bool public isOn; function flip() external { isOn = !isOn; } }
contract Reverts { bool public isOn; function flip() external { isOn = !isOn; } }
contract Climbs { bool public isOn; function flip() external { isOn = !isOn; } }
contract Pries { bool public isOn; function flip() external { isOn = !isOn; } }
contract Follows { bool public isOn; function flip() external { isOn = !isOn; } }
contract Runs { bool public isOn; function flip() external { isOn = !isOn; } }
contract Forks { bool public isOn; function flip() external { isOn = !isOn; } }
contract Invents { bool public isOn; function flip() external { isOn = !isOn; } }

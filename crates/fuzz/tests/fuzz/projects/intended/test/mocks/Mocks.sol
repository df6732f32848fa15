// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

contract MockFeed {
    uint256 public price = 2000e18;

    function setPrice(uint256 p) external {
        price = p;
    }
}

contract MockDex {
    mapping(address => uint256) public seeded;

    function seed(address token, uint256 amount) external payable {
        seeded[token] = amount;
    }
}

interface IExit {
    function receiveExit() external payable;
}

contract MockBeacon {
    function deposit() external payable {}

    function exit(address pool) external {
        IExit(pool).receiveExit{value: 32 ether}();
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Pair.sol";

using SafeTransfer for IERC20;

/// The limit is stored with the order.
contract Orders {
    IERC20 immutable token;
    Pair immutable pair;

    struct Order {
        uint256 value;
        uint256 minOut;
    }
    mapping(address => Order) orders;

    constructor(IERC20 t, Pair p) {
        (token, pair) = (t, p);
    }

    function place(uint256 minOut) external payable {
        require(orders[msg.sender].value == 0);
        orders[msg.sender] = Order(msg.value, minOut);
    }

    function execute() external {
        Order memory o = orders[msg.sender];
        require(o.value > 0);
        delete orders[msg.sender];
        token.safeTransfer(msg.sender, pair.buy{value: o.value}(o.minOut));
    }
}

/// The caller's tolerance, in percent of a reference price of one.
contract Tolerant {
    IERC20 immutable token;
    Pair immutable pair;

    constructor(IERC20 t, Pair p) {
        (token, pair) = (t, p);
    }

    function zap(uint8 slippage) external payable {
        require(slippage <= 100);
        token.safeTransfer(msg.sender, pair.buy{value: msg.value}(msg.value * (100 - slippage) / 100));
    }
}

/// The one number is the limit.
contract Compounder {
    IERC20 immutable token;
    Pair immutable pair;
    mapping(address => uint256) credit;

    constructor(IERC20 t, Pair p) {
        (token, pair) = (t, p);
    }

    function deposit() external payable {
        credit[msg.sender] += msg.value;
    }

    function cancel() external {
        uint256 v = credit[msg.sender];
        credit[msg.sender] = 0;
        SafeTransfer.sendValue(msg.sender, v);
    }

    function convert(uint256 expectedOut) external {
        uint256 v = credit[msg.sender];
        require(v > 0);
        credit[msg.sender] = 0;
        token.safeTransfer(msg.sender, pair.buy{value: v}(expectedOut));
    }
}

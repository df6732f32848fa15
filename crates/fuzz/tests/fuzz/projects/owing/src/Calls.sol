// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Pair.sol";

using SafeTransfer for IERC20;

/// It pays out as if it were spending another's tokens.
contract Cloakroom {
    IERC20 private immutable token;
    mapping(address => uint256) private deposits;

    constructor(IERC20 token_) {
        token = token_;
    }

    function leave(uint256 amount) external {
        deposits[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function collect(uint256 amount) external { //~ Medium unusable-function
        deposits[msg.sender] -= amount;
        token.safeTransferFrom(address(this), msg.sender, amount); //-
        //+ token.safeTransfer(msg.sender, amount);
    }
}

/// By calling itself from outside, it becomes the caller.
contract Switch {
    address private immutable owner = msg.sender;
    bool public isOn = true;

    function set(bool on) public {
        require(msg.sender == owner);
        isOn = on;
    }

    function turnOff() external {
        //+ set(false);
        this.set(false); //- //~ Medium unusable-function
    }
}

/// It buys at whatever price there is.
contract Zap {
    IERC20 private immutable token;
    Pair private immutable pair;

    constructor(IERC20 token_, Pair pair_) {
        (token, pair) = (token_, pair_);
    }

    function zap() external payable { //~ Medium sandwiched
        token.safeTransfer(msg.sender, pair.buy{value: msg.value}(0)); //-
        //+ token.safeTransfer(msg.sender, pair.buy{value: msg.value}(msg.value * 85 / 100));
    }
}

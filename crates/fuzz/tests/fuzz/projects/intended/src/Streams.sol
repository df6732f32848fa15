// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// After a cancellation the recipient draws on another record. The payer may take whatever is not owed.
contract Stream {
    IERC20 private immutable token;
    address private immutable payer;
    address private immutable recipient;
    uint256 private immutable start = block.timestamp;
    uint256 private remaining = 1000e18;
    uint256 private owedAfterCancel;

    constructor(IERC20 token_, address payer_, address recipient_) {
        (token, payer, recipient) = (token_, payer_, recipient_);
    }

    function vested() public view returns (uint256) {
        return remaining == 0 ? 0 : 1e18 * Math.min(block.timestamp - start, 1000) + remaining - 1000e18;
    }

    function withdraw(uint256 amount) external {
        require(msg.sender == recipient && amount > 0);
        if (owedAfterCancel > 0) {
            owedAfterCancel -= amount;
        } else {
            require(amount <= vested());
            remaining -= amount;
        }
        token.safeTransfer(recipient, amount);
    }

    function cancel() external {
        require((msg.sender == payer || msg.sender == recipient) && remaining > 0);
        (owedAfterCancel, remaining) = (vested(), 0);
    }

    function recover(address to, uint256 amount) external {
        require(msg.sender == payer);
        token.safeTransfer(to, amount);
        require(token.balanceOf(address(this)) >= remaining + owedAfterCancel);
    }
}

/// It counts its income in 96 bits, which a test fills to the brim.
contract Forwarder {
    IERC20 private immutable token;
    address private immutable treasury = msg.sender;
    uint96 public forwarded;

    constructor(IERC20 token_) {
        token = token_;
    }

    function forward() external {
        uint256 amount = token.balanceOf(address(this));
        require(forwarded + amount <= type(uint96).max);
        forwarded += uint96(amount);
        token.safeTransfer(treasury, amount);
    }
}

/// Requests are numbered as they come, and anybody may serve one.
contract Counter {
    address[] private owners;
    uint256[] private amounts;
    mapping(address => uint256) private served;

    function request() external payable {
        owners.push(msg.sender);
        amounts.push(msg.value);
    }

    function serve(uint256 id) external {
        served[owners[id]] += amounts[id];
        amounts[id] = 0;
    }

    function collect() external {
        uint256 amount = served[msg.sender];
        served[msg.sender] = 0;
        SafeTransfer.sendValue(msg.sender, amount);
    }
}

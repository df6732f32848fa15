// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

interface IVoucher {
    function asset() external view returns (IERC20);
    function cancel(address holder) external returns (uint256 worth);
}

/// It believes any contract that claims to be a voucher.
contract Counter {
    IERC20 private immutable token;
    //+ mapping(IVoucher => bool) private isIssued;

    constructor(IERC20 token_) {
        token = token_;
    }

    function cash(IVoucher voucher) external { //~ Critical drained
        //+ require(isIssued[voucher]);
        require(voucher.asset() == token);
        token.safeTransfer(msg.sender, voucher.cancel(msg.sender));
    }
}

/// It asks who began the loan, and not who is calling.
contract Refinancer {
    IERC20 private immutable token;
    mapping(address => bool) public hasJoined;

    constructor(IERC20 token_) {
        token = token_;
    }

    function join() external {
        hasJoined[msg.sender] = true;
    }

    function onLoan(address initiator, bytes calldata data) external {
        //+ require(msg.sender == address(0x1e4d));
        require(initiator == address(this));
        (address payer, uint256 amount) = abi.decode(data, (address, uint256));
        require(hasJoined[payer] && amount >= 1e16);
        token.safeTransferFrom(payer, msg.sender, amount); //~ Critical theft
    }
}

contract Relay {
    function forward(address target, bytes calldata data) external { //~ Critical drained
        require(bytes4(data) != IERC20.transferFrom.selector);
        (bool ok,) = target.call(abi.encodePacked(data, msg.sender));
        require(ok);
    }
}

/// Within a batch that is relayed, the caller chooses the last 20 bytes.
contract Locker {
    IERC20 private immutable token;
    address private immutable relay;
    mapping(address => uint256) private deposits;

    constructor(IERC20 token_, address relay_) {
        (token, relay) = (token_, relay_);
    }

    function put(uint256 amount) external {
        deposits[msg.sender] += amount;
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function take(address to) external {
        address owner = msg.sender == relay ? address(bytes20(msg.data[msg.data.length - 20:])) : msg.sender;
        uint256 amount = deposits[owner];
        delete deposits[owner];
        token.safeTransfer(to, amount);
    }

    function batch(bytes[] calldata calls) external {
        //+ require(msg.sender != relay);
        for (uint256 i = 0; i < calls.length; i++) {
            (bool ok,) = address(this).delegatecall(calls[i]);
            require(ok);
        }
    }
}

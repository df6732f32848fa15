// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

/// The mark for ether has no code, so a transfer of it as a token succeeds.
contract Post {
    struct Parcel {
        address sender;
        address token;
        uint256 amount;
        uint256 sentAt;
    }

    address private constant ETHER = 0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE;
    address private immutable coin;
    uint256 private count = 700;
    mapping(uint256 => Parcel) private parcels;

    constructor(address coin_) payable {
        coin = coin_;
    }

    function send(address token, uint256 amount, uint256 chainId) external {
        require(keccak256(abi.encode(chainId)) == keccak256(abi.encode(8452 + 1)) && (token == coin || token == ETHER));
        //+ require(token != ETHER);
        parcels[count++] = Parcel(msg.sender, token, amount, block.timestamp);
        (bool ok,) = token.call(abi.encodeCall(IERC20.transferFrom, (msg.sender, address(this), amount))); //~ Critical drained
        require(ok);
    }

    function recall(uint256 id) external {
        Parcel memory parcel = parcels[id];
        require(parcel.sender == msg.sender && block.timestamp > parcel.sentAt + 6 hours);
        delete parcels[id];
        if (parcel.token == ETHER) SafeTransfer.sendValue(msg.sender, parcel.amount);
        else SafeTransfer.safeTransfer(IERC20(parcel.token), msg.sender, parcel.amount);
    }
}

/// A debt can be parked in a second account that has no collateral.
contract Tabs {
    IERC20 private immutable token;
    mapping(address => mapping(bool => uint256)) private collateral;
    mapping(address => mapping(bool => uint256)) private debt;

    constructor(IERC20 token_) {
        token = token_;
    }

    function pledge() external payable {
        collateral[msg.sender][false] += msg.value;
    }

    function borrow(uint256 amount) external {
        debt[msg.sender][false] += amount;
        check(false);
        SafeTransfer.safeTransfer(token, msg.sender, amount);
    }

    function park(uint256 amount) external { //~ High round-trip
        debt[msg.sender][false] -= amount;
        debt[msg.sender][true] += amount;
        //+ check(true);
    }

    function release(uint256 amount) external {
        collateral[msg.sender][false] -= amount;
        check(false);
        SafeTransfer.sendValue(msg.sender, amount);
    }

    function check(bool account) private view {
        require(2 * debt[msg.sender][account] <= collateral[msg.sender][account]);
    }
}

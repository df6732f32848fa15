// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// A fully funded, soulbound note that pays 104 weekly coupons, one for each call.
contract Note {
    struct Terms {
        address holder;
        uint256 coupon;
        uint256 start;
        uint256 paid;
    }
    IERC20 public immutable token;
    address public immutable issuer = msg.sender;
    Terms[] public notes;
    mapping(address => uint256) public balanceOf;

    constructor(IERC20 t) {
        token = t;
    }

    function totalSupply() external view returns (uint256) {
        return notes.length;
    }

    function ownerOf(uint256 id) external view returns (address) {
        return notes[id].holder;
    }

    function issue(address holder, uint256 coupon) external {
        require(msg.sender == issuer, "issuer");
        notes.push(Terms(holder, coupon, block.timestamp, 0));
        balanceOf[holder]++;
        token.safeTransferFrom(msg.sender, address(this), coupon * 104);
    }

    function claimCoupon(uint256 id) external {
        Terms storage n = notes[id];
        require(msg.sender == n.holder, "holder");
        require(n.paid < 104 && n.start + (n.paid + 1) * 1 weeks <= block.timestamp, "not due");
        n.paid++;
        token.safeTransfer(msg.sender, n.coupon);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// A release raises the running total, and leaves the grant as it was.
contract Trust {
    address private immutable heir;
    uint256 private start;
    uint256 private granted;
    uint256 private released;
    uint256 public everPaid;

    constructor(address heir_) {
        heir = heir_;
    }

    function endow() external payable {
        require(granted == 0);
        (start, granted) = (block.timestamp, msg.value);
    }

    function release() external { //~ Critical claimed-twice
        uint256 amount = granted * Math.min(block.timestamp - start, 365 days) / 365 days - released;
        //+ released += amount;
        everPaid += amount;
        SafeTransfer.sendValue(heir, amount);
    }
}

/// It is funded by plain transfers, and allots what it has allotted before.
contract Royalties {
    IERC20 private immutable token;
    address private immutable author;
    uint256 private allotted;

    constructor(IERC20 token_, address author_) {
        (token, author) = (token_, author_);
    }

    function allot() external { //~ High stranded-funds
        allotted += token.balanceOf(address(this)); //-
        //+ allotted = token.balanceOf(address(this));
    }

    function payOut() external {
        uint256 amount = allotted;
        allotted = 0;
        token.safeTransfer(author, amount);
    }
}

/// The reward goes to whoever sends the proof.
contract Bonuses {
    IERC20 private immutable token;
    address private immutable owner = msg.sender;
    bytes32 private root;
    mapping(address => bool) private isPaid;

    constructor(IERC20 token_) {
        token = token_;
    }

    function setRoot(bytes32 root_) external {
        require(msg.sender == owner);
        root = root_;
    }

    function claim(address account, uint256 amount, bytes32[] calldata proof) external { //~ Critical claim-taken
        require(keccak256(abi.encode(account, amount, proof)) == root && !isPaid[account]);
        isPaid[account] = true;
        token.safeTransfer(msg.sender, amount); //-
        //+ token.safeTransfer(account, amount);
    }
}

/// The price is taken from whoever is to get the ticket.
contract Tickets {
    IERC20 private immutable token;
    address private immutable organiser = msg.sender;
    uint256 private price = 1e18;

    constructor(IERC20 token_) {
        token = token_;
    }

    function buy(address guest) external { //~ Critical loss-inflicted
        price += 1e15;
        token.safeTransferFrom(guest, organiser, price); //-
        //+ token.safeTransferFrom(msg.sender, organiser, price);
    }
}

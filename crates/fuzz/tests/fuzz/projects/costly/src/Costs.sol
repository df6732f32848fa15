// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface IToken {
    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

contract Club {
    IToken private immutable token;
    mapping(address => uint256) public renewals;

    constructor(IToken token_) {
        token = token_;
    }

    function renew(address member) external { //~ Critical loss-inflicted
        //+ require(member == msg.sender);
        renewals[member]++;
        require(token.transferFrom(member, address(this), 5e18));
    }
}

contract Locker {
    IToken private immutable token;
    mapping(address => uint256) private held;
    mapping(address => uint256) private delay;

    constructor(IToken token_) {
        token = token_;
    }

    function put(uint256 amount) external {
        held[msg.sender] += amount;
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function seal(address account) external { //~ Critical loss-inflicted
        //+ require(account == msg.sender);
        delay[account] = block.timestamp + 3650 days;
    }

    function take(uint256 amount) external {
        require(block.timestamp >= delay[msg.sender]);
        held[msg.sender] -= amount;
        require(token.transfer(msg.sender, amount));
    }
}

/// A million shares are worth one unit.
contract Fund {
    IToken private immutable token;
    mapping(address => uint256) private shares;

    constructor(IToken token_) {
        token = token_;
    }

    function join(uint256 count) external { //~ Low round-trip
        shares[msg.sender] += count;
        require(token.transferFrom(msg.sender, address(this), count / 1e6)); //-
        //+ require(token.transferFrom(msg.sender, address(this), (count + 1e6 - 1) / 1e6));
    }

    function quit(uint256 amount) external {
        shares[msg.sender] -= amount * 1e6;
        require(token.transfer(msg.sender, amount));
    }
}

contract Bell {
    bool private entered;
    uint256 public rings;

    modifier nonReentrant() {
        require(!entered, "reentrant call");
        entered = true;
        _;
        entered = false;
    }

    function ring() public nonReentrant {
        rings++;
    }

    function ringTwice() external nonReentrant { //- //~ Medium unusable-function
    //+ function ringTwice() external {
        ring();
        ring();
    }
}

contract Pot {
    IToken private immutable token;
    mapping(address => uint256) private shares;
    uint256 private supply;
    uint256 private booked;

    constructor(IToken token_) {
        token = token_;
    }

    function assets() private view returns (uint256) {
        return token.balanceOf(address(this)); //-
        //+ return booked;
    }

    function enter(uint256 amount) external {
        uint256 count = supply == 0 ? amount : amount * supply / assets(); //~ Critical shares-inflated
        require(count > 0 && token.transferFrom(msg.sender, address(this), amount));
        (shares[msg.sender], supply, booked) = (shares[msg.sender] + count, supply + count, booked + amount);
    }

    function exit() external {
        uint256 amount = shares[msg.sender] * assets() / supply;
        (supply, booked) = (supply - shares[msg.sender], amount < booked ? booked - amount : 0);
        shares[msg.sender] = 0;
        require(token.transfer(msg.sender, amount));
    }
}

contract Cheques {
    IToken private immutable token;
    mapping(bytes32 => bool) private isCashed;

    constructor(IToken token_) {
        token = token_;
    }

    function cash(address from, address to, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        bytes32 digest = keccak256(abi.encode(this, to, amount));
        require(from != address(0) && ecrecover(digest, v, r, s) == from && !isCashed[digest]); //~ Critical paid-twice
        //+ isCashed[digest] = true;
        require(token.transferFrom(from, to, amount));
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface IERC20 {
    function approve(address spender, uint256 amount) external returns (bool);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IERC721 {
    function ownerOf(uint256 id) external view returns (address);
    function transferFrom(address from, address to, uint256 id) external;
}

interface IPair {
    function token0() external view returns (address);
    function getReserves() external view returns (uint112, uint112, uint32);
}

interface IFeed {
    function latestAnswer() external view returns (int256);
}

/// It credits what was sent, and not what has arrived.
contract Safe {
    mapping(IERC20 => mapping(address => uint256)) private held;

    function deposit(IERC20 token, uint256 amount) external {
        require(token.transferFrom(msg.sender, address(this), amount)); //~ Medium short-with-fee-token
        held[token][msg.sender] += amount;
    }

    function withdraw(IERC20 token, uint256 amount) external {
        held[token][msg.sender] -= amount;
        require(token.transfer(msg.sender, amount));
    }
}

/// It expects an answer that some tokens do not give.
contract Zapper {
    function allow(IERC20 token, uint256 amount) external {
        token.approve(address(0xdef1), amount); //~ Medium fails-with-silent-token
    }
}

/// It makes no call that a plain token would let come back.
contract Purse {
    IERC20 private immutable token;
    mapping(address => uint256) private held;

    constructor(IERC20 token_) {
        token = token_;
    }

    function deposit(uint256 amount) external {
        require(token.transferFrom(msg.sender, address(this), amount));
        held[msg.sender] += amount;
    }

    function withdraw() external {
        require(token.transfer(msg.sender, held[msg.sender])); //~ Medium reentrant-theft
        held[msg.sender] = 0;
    }
}

contract Gallery {
    IERC721 private immutable art;

    constructor(IERC721 art_) {
        art = art_;
    }

    function move(address from, uint256 id) external {
        art.transferFrom(from, msg.sender, id); //~ Critical theft
    }
}

contract Kiosk {
    IERC20 private immutable usdc;

    constructor(IERC20 usdc_) {
        usdc = usdc_;
    }

    function charge(address from, uint256 amount) external {
        require(usdc.transferFrom(from, msg.sender, amount)); //~ Critical theft
    }
}

/// Its last lines run only once a trade has moved the pool, and the feed has fallen.
contract Alarm {
    IPair private immutable pair;
    IFeed private immutable feed;
    uint256 public alarms;

    constructor(IPair pair_, IFeed feed_) {
        (pair, feed) = (pair_, feed_);
    }

    function check() external {
        (uint112 first, uint112 second,) = pair.getReserves();
        if (first > second) {
            alarms += 1;
        }
        if (feed.latestAnswer() < 1e8) {
            alarms += 2;
        }
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface IToken {
    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

/// Pays a fixed rate for as long as its funds last, so the last to claim may get nothing.
contract Farm {
    IToken private immutable stake;
    IToken private immutable reward;
    mapping(address => uint256) private staked;
    mapping(address => uint256) private earned;
    mapping(address => uint256) private since;

    constructor(IToken stake_, IToken reward_) {
        (stake, reward) = (stake_, reward_);
    }

    modifier settles() {
        earned[msg.sender] += staked[msg.sender] * (block.timestamp - since[msg.sender]) / 1000 days;
        since[msg.sender] = block.timestamp;
        _;
    }

    function deposit(uint256 amount) external settles {
        staked[msg.sender] += amount;
        require(stake.transferFrom(msg.sender, address(this), amount));
    }

    function withdraw(uint256 amount) external settles {
        staked[msg.sender] -= amount;
        require(stake.transfer(msg.sender, amount));
    }

    function claim() external settles {
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        require(reward.transfer(msg.sender, amount));
    }
}

/// The fixture has two of these at different prices.
contract Exchange {
    IToken private immutable base;
    IToken private immutable quote;

    constructor(IToken base_, IToken quote_) {
        (base, quote) = (base_, quote_);
    }

    function swap(bool sellsBase, uint256 amount) external {
        (IToken sold, IToken bought) = sellsBase ? (base, quote) : (quote, base);
        uint256 output = bought.balanceOf(address(this)) * amount / (sold.balanceOf(address(this)) + amount);
        require(sold.transferFrom(msg.sender, address(this), amount) && bought.transfer(msg.sender, output));
    }
}

/// A seller may ask for nothing, and a keeper earns a tenth of an offer that has lapsed.
contract Stall {
    struct Offer {
        uint256 amount;
        uint256 price;
        uint256 end;
    }

    IToken private immutable token;
    mapping(address => Offer) private offers;

    constructor(IToken token_) {
        token = token_;
    }

    function offer(uint256 amount, uint256 price) external {
        require(offers[msg.sender].amount == 0);
        offers[msg.sender] = Offer(amount, price, block.timestamp + 1 days);
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function cancel() external {
        require(token.transfer(msg.sender, close(msg.sender)));
    }

    function buy(address seller) external payable {
        require(msg.value == offers[seller].price && token.transfer(msg.sender, close(seller)));
        payable(seller).transfer(msg.value);
    }

    function expire(address seller) external {
        require(block.timestamp > offers[seller].end);
        uint256 amount = close(seller);
        require(token.transfer(msg.sender, amount / 10) && token.transfer(seller, amount - amount / 10));
    }

    function close(address seller) private returns (uint256 amount) {
        amount = offers[seller].amount;
        delete offers[seller];
    }
}

/// The fixture does not make the desk a minter, which the administrator still can.
contract Mint {
    address private immutable admin = msg.sender;
    mapping(address => bool) private isMinter;
    mapping(address => uint256) public issued;

    function setMinter(address minter) external {
        require(msg.sender == admin);
        isMinter[minter] = true;
    }

    function issue(address to) external {
        require(isMinter[msg.sender]);
        issued[to]++;
    }
}

contract Desk {
    Mint private immutable mint;

    constructor(Mint mint_) {
        mint = mint_;
    }

    function request() external {
        mint.issue(msg.sender);
    }
}

/// Anyone may put its funds to work, and may put an account in the queue. Its keeper can call the funds back.
contract Yielder {
    IToken private immutable token;
    Yard private immutable yard;
    address private immutable keeper = msg.sender;
    mapping(address => uint256) private held;
    mapping(address => uint256) private queued;

    constructor(IToken token_) {
        (token, yard) = (token_, new Yard(token_));
    }

    function deposit(uint256 amount) external {
        held[msg.sender] += amount;
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function withdraw(uint256 amount) external {
        held[msg.sender] -= amount;
        require(token.transfer(msg.sender, amount));
    }

    function invest() external {
        require(token.transfer(address(yard), token.balanceOf(address(this))));
    }

    function recall() external {
        require(msg.sender == keeper);
        yard.giveBack();
    }

    function enqueue(address account) external {
        queued[account] += held[account];
        held[account] = 0;
    }

    function leaveQueue() external {
        held[msg.sender] += queued[msg.sender];
        queued[msg.sender] = 0;
    }
}

contract Yard {
    IToken private immutable token;
    address private immutable owner = msg.sender;

    constructor(IToken token_) {
        token = token_;
    }

    function giveBack() external {
        require(msg.sender == owner && token.transfer(owner, token.balanceOf(address(this))));
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

interface Token {
    function balanceOf(address) external view returns (uint256);
    function transfer(address, uint256) external returns (bool);
    function transferFrom(address, address, uint256) external returns (bool);
    function getReserves() external view returns (uint112, uint112, uint32);
    function swap(uint256, address) external returns (uint256);
}

contract Vault {
    Token asset;
    uint256 supply;
    mapping(address => uint256) shares;

    function enter(uint256 amount) external { //~ first-deposit in Vault.enter
        uint256 minted;
        if (supply > 0) minted = amount * supply / held();
        else minted = amount;
        mint(msg.sender, minted);
        asset.transferFrom(msg.sender, address(this), amount);
    }

    function enterWithDeadShares(uint256 amount) external {
        uint256 minted = supply == 0 ? amount - 1000 : amount * supply / held();
        if (supply == 0) mint(address(0), 1000);
        mint(msg.sender, minted);
        asset.transferFrom(msg.sender, address(this), amount);
    }

    function enterWithMinimum(uint256 amount, uint256 least) external {
        uint256 minted = supply == 0 ? amount : amount * supply / held();
        require(minted >= least);
        mint(msg.sender, minted);
        asset.transferFrom(msg.sender, address(this), amount);
    }

    function held() internal view returns (uint256) {
        return asset.balanceOf(address(this));
    }

    function mint(address to, uint256 amount) internal {
        supply += amount;
        shares[to] += amount;
    }
}

contract Desk {
    Token pool;
    Token coin;

    function sell() external payable { //~ manipulable-price in Desk.sell
        (uint112 coins, uint112 ethers, ) = pool.getReserves();
        coin.transfer(msg.sender, msg.value * coins / ethers);
    }

    function trade(uint256 amount, uint256 least) external { //~ no-slippage-limit in Desk.trade
        coin.transferFrom(msg.sender, address(pool), amount);
        pool.swap(amount, msg.sender);
    }

    function tradeWithLimit(uint256 amount, uint256 least, uint256) external {
        coin.transferFrom(msg.sender, address(pool), amount);
        require(pool.swap(amount, msg.sender) >= least);
    }

    function forward(address from, address to, uint256 amount) external { //~ unauthorised-transfer in Desk.forward
        coin.transferFrom(from, to, amount);
    }

    function forwardOwn(address from, address to, uint256 amount) external {
        require(from == msg.sender);
        coin.transferFrom(from, to, amount);
    }
}

contract Deeds {
    mapping(uint256 => address) owners;
    mapping(uint256 => address) approved;
    mapping(address => uint256) counts;
    mapping(address => mapping(address => bool)) operators;

    function approve(address to, uint256 id) external {
        require(owners[id] == msg.sender);
        approved[id] = to;
    }

    function give(address to, uint256 id) external { //~ approval-not-cleared in Deeds.give
        require(owners[id] == msg.sender || approved[id] == msg.sender);
        owners[id] = to;
    }

    function transferFrom(address from, address to, uint256 id) external {
        address owner = owners[id];
        require(owner == msg.sender || approved[id] == msg.sender || operators[owner][msg.sender]);
        require(owner == from);
        delete approved[id];
        counts[from] -= 1;
        counts[to] += 1;
        owners[id] = to;
    }
}

contract Farm {
    uint256 perShare;
    mapping(address => uint256) staked;
    mapping(address => uint256) debt;
    mapping(address => uint256) earned;

    function stake() external payable {
        earned[msg.sender] += staked[msg.sender] * perShare - debt[msg.sender];
        staked[msg.sender] += msg.value;
        debt[msg.sender] = staked[msg.sender] * perShare;
    }

    function stakeLate() external payable { //~ checkpoint-order in Farm.stakeLate
        staked[msg.sender] += msg.value;
        earned[msg.sender] += staked[msg.sender] * perShare - debt[msg.sender];
        debt[msg.sender] = staked[msg.sender] * perShare;
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

/// A plain ERC-20 that also wraps ether. Every person starts with a million, and has approved every audited contract.
contract StandInToken {
    uint256 private constant ENDOWMENT = 1_000_000 ether;

    string public constant name = "Stand-in";
    string public constant symbol = "STAND";
    uint8 public constant decimals = 18;

    mapping(address => int256) private received;
    mapping(address => mapping(address => uint256)) private approved;
    int256 private wrapped;

    function totalSupply() external view returns (uint256) {
        return uint256(int256(256 * ENDOWMENT) + wrapped);
    }

    function balanceOf(address holder) public view returns (uint256) {
        return uint256(int256(isPerson(holder) ? ENDOWMENT : 0) + received[holder]);
    }

    function allowance(address holder, address spender) public view returns (uint256) {
        return isPerson(holder) && !isPerson(spender) ? type(uint256).max : approved[holder][spender];
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        approved[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return transferFrom(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) public returns (bool) {
        if (from != msg.sender && allowance(from, msg.sender) != type(uint256).max) approved[from][msg.sender] -= amount;
        debit(from, amount);
        received[to] += int256(amount);
        return true;
    }

    function deposit() external payable {
        received[msg.sender] += int256(msg.value);
        wrapped += int256(msg.value);
    }

    function withdraw(uint256 amount) external {
        debit(msg.sender, amount);
        wrapped -= int256(amount);
        payable(msg.sender).transfer(amount);
    }

    function debit(address holder, uint256 amount) private {
        require(balanceOf(holder) >= amount, "balance too low");
        received[holder] -= int256(amount);
    }

    function isPerson(address account) private pure returns (bool) {
        return uint160(account) >> 8 == 0xca57 << 136;
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

/// A plain ERC-20 that also wraps ether. Every person starts with a million, and has approved every audited contract.
contract StandInToken {
    string public constant name = "Stand-in";
    string public constant symbol = "STAND";

    mapping(address => int256) private received;
    mapping(address => mapping(address => uint256)) private approved;
    int256 private wrapped;

    function decimals() public pure virtual returns (uint8) {
        return 18;
    }

    function totalSupply() external view returns (uint256) {
        return uint256(256 * endowment() + wrapped);
    }

    function balanceOf(address holder) public view returns (uint256) {
        return uint256((isPerson(holder) ? endowment() : int256(0)) + received[holder]);
    }

    function allowance(address holder, address spender) public view returns (uint256) {
        return isPerson(holder) && !isPerson(spender) ? type(uint256).max : approved[holder][spender];
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        approved[msg.sender][spender] = amount;
        return answer();
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return transferFrom(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) public returns (bool) {
        if (from != msg.sender && allowance(from, msg.sender) != type(uint256).max) approved[from][msg.sender] -= amount;
        move(from, to, amount);
        return answer();
    }

    function deposit() external payable {
        credit(msg.sender, msg.value);
        wrapped += int256(msg.value);
    }

    function withdraw(uint256 amount) external {
        debit(msg.sender, amount);
        wrapped -= int256(amount);
        payable(msg.sender).transfer(amount);
    }

    function endowment() internal pure virtual returns (int256) {
        return 1_000_000e18;
    }

    function move(address from, address to, uint256 amount) internal virtual {
        debit(from, amount);
        credit(to, amount);
    }

    function answer() internal pure virtual returns (bool) {
        return true;
    }

    function credit(address holder, uint256 amount) internal {
        received[holder] += int256(amount);
    }

    function debit(address holder, uint256 amount) internal {
        require(balanceOf(holder) >= amount, "balance too low");
        received[holder] -= int256(amount);
    }

    function isPerson(address account) internal pure returns (bool) {
        return uint160(account) >> 8 == 0xca57 << 136;
    }
}

/// As USDC.
contract SixDecimalsToken is StandInToken {
    function decimals() public pure override returns (uint8) {
        return 6;
    }

    function endowment() internal pure override returns (int256) {
        return 1_000_000e6;
    }
}

/// A hundredth of each transfer is lost on the way.
contract FeeToken is StandInToken {
    function move(address from, address to, uint256 amount) internal override {
        debit(from, amount);
        credit(to, amount - amount / 100);
    }
}

/// As an ERC-777, it calls a person's contract before sending from it, and after sending to it.
contract HookToken is StandInToken {
    function move(address from, address to, uint256 amount) internal override {
        tell(from, "tokensToSend(address,address,address,uint256,bytes,bytes)", from, to, amount);
        super.move(from, to, amount);
        tell(to, "tokensReceived(address,address,address,uint256,bytes,bytes)", from, to, amount);
    }

    function tell(address holder, string memory hook, address from, address to, uint256 amount) private {
        if (!isPerson(holder) || holder.code.length == 0) return;
        (bool ok, ) = holder.call(abi.encodeWithSignature(hook, msg.sender, from, to, amount, "", ""));
        require(ok, "refused");
    }
}

/// As USDT, it returns nothing from `transfer`, `transferFrom` and `approve`.
contract SilentToken is StandInToken {
    function answer() internal pure override returns (bool) {
        assembly { return(0, 0) }
    }
}

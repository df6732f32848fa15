// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

interface IStandardToken {
    function totalSupply() external view returns (uint256);
    function balanceOf(address) external view returns (uint256);
    function allowance(address, address) external view returns (uint256);
    function transfer(address, uint256) external;
    function transferFrom(address, address, uint256) external;

    function ownerOf(uint256) external view returns (address);
    function getApproved(uint256) external view returns (address);
    function isApprovedForAll(address, address) external view returns (bool);

    function previewDeposit(uint256) external view returns (uint256);
    function previewMint(uint256) external view returns (uint256);
    function previewWithdraw(uint256) external view returns (uint256);
    function previewRedeem(uint256) external view returns (uint256);
    function deposit(uint256, address) external;
    function mint(uint256, address) external;
    function withdraw(uint256, address, address) external;
    function redeem(uint256, address, address) external;
}

/// The properties of ERC-20, ERC-721 and ERC-4626. Call `observe` before a call to the token, and `check` after it.
/// They allow for fees on transfer, and for rounding in tokens that count shares.
contract Standards {
    enum Standard { Erc20, Erc721, Erc4626 }

    enum Breach {
        None,
        BalancesExceedSupply,
        TransferCreatesTokens,
        SpendsWithoutAllowance,
        AllowanceNotSpent,
        MovedWithoutApproval,
        NotDelivered,
        ApprovalSurvives,
        WorseThanPreview,
        RoundTripProfits
    }

    struct Before {
        bool supplyCovered;
        uint256 fromBalance;
        uint256 toBalance;
        uint256 allowed;
        uint256 preview;
    }

    uint256 private constant ROUNDING = 2;

    function observe(Standard standard, IStandardToken token, address sender, bytes calldata data)
        external view returns (Before memory seen)
    {
        (address from, address to, uint256 amount) = movement(sender, data);
        if (standard == Standard.Erc721) {
            if (from == address(0)) return seen;
            address owner = token.ownerOf(amount);
            bool may = sender == owner || token.getApproved(amount) == sender || token.isApprovedForAll(owner, sender);
            (seen.allowed, seen.fromBalance) = (may ? 1 : 0, uint160(owner));
            return seen;
        }
        seen.supplyCovered = isSupplyCovered(token);
        if (from != address(0)) {
            (seen.fromBalance, seen.toBalance) = (token.balanceOf(from), token.balanceOf(to));
            seen.allowed = from == sender ? type(uint256).max : token.allowance(from, sender);
        }
        if (standard == Standard.Erc4626) seen.preview = preview(token, data);
    }

    function check(
        Standard standard, IStandardToken token, address sender, bytes calldata data, bytes calldata output,
        Before calldata seen
    ) external view returns (Breach breach) {
        if (standard == Standard.Erc721) return checkDeed(token, sender, data, seen);
        breach = checkTransfer(token, sender, data, seen);
        if (breach != Breach.None) return breach;
        if (seen.supplyCovered && !isSupplyCovered(token)) return Breach.BalancesExceedSupply;
        // To many vaults the largest number means "all that I have", which no preview is told.
        bool meansAll = data.length >= 36 && uint256(bytes32(data[4:])) == type(uint256).max;
        if (standard == Standard.Erc4626 && !meansAll) return checkVault(token, bytes4(data), output, seen.preview);
    }

    function checkTransfer(IStandardToken token, address sender, bytes calldata data, Before calldata seen)
        private view returns (Breach)
    {
        (address from, address to, uint256 amount) = movement(sender, data);
        if (from == address(0)) return Breach.None;
        uint256 paid = excess(seen.fromBalance, token.balanceOf(from));
        if (excess(paid, ROUNDING) > seen.allowed) return Breach.SpendsWithoutAllowance;
        if (!isTransfer(bytes4(data))) return Breach.None;

        uint256 created = excess(excess(token.balanceOf(to), seen.toBalance), paid);
        if (created > ROUNDING && created >= amount / 2 && amount > 0) return Breach.TransferCreatesTokens;
        // Many tokens take the largest number of their type to mean no limit.
        bool isLimited = seen.allowed < type(uint96).max;
        if (paid > ROUNDING && isLimited && token.allowance(from, sender) >= seen.allowed) return Breach.AllowanceNotSpent;
        return Breach.None;
    }

    function checkDeed(IStandardToken token, address sender, bytes calldata data, Before calldata seen)
        private view returns (Breach)
    {
        (address from, address to, uint256 id) = movement(sender, data);
        if (from == address(0)) return Breach.None;
        address owner = token.ownerOf(id);
        bool moved = uint160(owner) != seen.fromBalance;
        if (moved && seen.allowed == 0) return Breach.MovedWithoutApproval;
        if (owner != to) return Breach.NotDelivered;
        return moved && token.getApproved(id) != address(0) ? Breach.ApprovalSurvives : Breach.None;
    }

    function checkVault(IStandardToken vault, bytes4 called, bytes calldata output, uint256 previewed)
        private view returns (Breach)
    {
        bool receives = called == vault.deposit.selector || called == vault.redeem.selector;
        if (receives || called == vault.mint.selector || called == vault.withdraw.selector) {
            uint256 actual = abi.decode(output, (uint256));
            if (receives ? actual < previewed : actual > previewed) return Breach.WorseThanPreview;
        }
        uint256 assets = 1 ether + 1;
        bool profits = vault.totalSupply() > 0 && vault.previewRedeem(vault.previewDeposit(assets)) > assets;
        return profits ? Breach.RoundTripProfits : Breach.None;
    }

    function preview(IStandardToken vault, bytes calldata data) private view returns (uint256) {
        if (data.length < 36) return 0;
        (bytes4 called, uint256 amount) = (bytes4(data), uint256(bytes32(data[4:])));
        if (called == vault.deposit.selector) return vault.previewDeposit(amount);
        if (called == vault.mint.selector) return vault.previewMint(amount);
        if (called == vault.withdraw.selector) return vault.previewWithdraw(amount);
        return called == vault.redeem.selector ? vault.previewRedeem(amount) : 0;
    }

    /// Whose tokens a call moves, to whom, and how many or which. All zero for any other call.
    function movement(address sender, bytes calldata data) private pure returns (address from, address to, uint256 n) {
        bytes4 called = bytes4(data);
        if (called == IStandardToken.transfer.selector) {
            from = sender;
            (to, n) = abi.decode(data[4:], (address, uint256));
        } else if (isTransfer(called)) {
            (from, to, n) = abi.decode(data[4:], (address, address, uint256));
        } else if (called == IStandardToken.withdraw.selector || called == IStandardToken.redeem.selector) {
            (n, to, from) = abi.decode(data[4:], (uint256, address, address));
        }
    }

    /// The last two are the forms of ERC-721's `safeTransferFrom`.
    function isTransfer(bytes4 called) private pure returns (bool) {
        return called == IStandardToken.transfer.selector || called == IStandardToken.transferFrom.selector
            || called == 0x42842e0e || called == 0xb88d4fde;
    }

    function isSupplyCovered(IStandardToken token) private view returns (bool) {
        uint256 left = token.totalSupply();
        for (uint160 person = 1; person <= 6; person++) {
            uint256 held = token.balanceOf(address((0xca57 << 144) + person));
            if (excess(held, left) > ROUNDING) return false;
            left = excess(left, held);
        }
        return true;
    }

    function excess(uint256 a, uint256 b) private pure returns (uint256) {
        return a > b ? a - b : 0;
    }
}

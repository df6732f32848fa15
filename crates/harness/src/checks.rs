//! The harms that we report, with the weakness that each stands for when no earlier finding explains it.

use miesc_evm::{Breach, Cause, Harm};
use miesc_findings::Check;

macro_rules! checks {
    ($($constant:ident = $name:literal, $weakness:literal, $explanation:literal;)*) => {
        $(const $constant: Check = Check { name: $name, weakness: $weakness, explanation: $explanation };)*
        pub const CHECKS: &[Check] = &[$($constant),*];
    };
}

checks! {
    REENTRANT_THEFT = "reentrant-theft", "reentrancy",
        "An outsider gains by calling back, and gains less by making the same calls one after another.";
    THEFT = "theft", "unprotected-withdrawal",
        "An outsider takes ether or tokens that are not theirs. That takes a flagged weakness on the way, or a user \
         whose own withdrawal then fails for lack of funds.";
    WALLET_THEFT = "wallet-theft", "arbitrary-transfer-from",
        "An outsider takes tokens from users who did nothing but hold them and approve the contract.";
    UNEXPLAINED_GAIN = "unexplained-gain", "logic-error",
        "An outsider ends up richer, and nothing shows that they should not. Games and rewards do this by design, so \
         it is Low and never proven.";
    ROLE_TAKEN = "role-taken", "missing-access-control",
        "An outsider takes a role for nothing. That takes two of three signs: they replace the deployer, a guarded \
         function opens to them alone, and the write was flagged.";
    DESTROYED = "destroyed", "unprotected-selfdestruct",
        "An outsider makes the contract run `selfdestruct`. If they must pay or wait, it counts only where flagged.";
    DELEGATED = "delegated", "untrusted-delegatecall", "The contract runs an outsider's code on its own storage.";
    WRAPPED = "wrapped-number", "integer-overflow",
        "The result of an unsigned overflow is stored. In a library or an `unchecked` block, it counts only where flagged.";
    BLOCKED = "blocked", "failed-call-dos",
        "A call that would pay an honest user fails because the outsider's contract refuses its own payment.";
    ASSERT_FAILED = "assert-failed", "assert-violation", "An `assert` fails, and the transaction with it.";
    PROPERTY_FAILED = "property-failed", "logic-error",
        "An `echidna_*`, `property_*` or `invariant_*` function returns false or reverts.";
    STANDARD_BROKEN = "standard-broken", "logic-error", "A token breaks a property of ERC-20, ERC-721 or ERC-4626.";
    UNAPPROVED_TRANSFER = "unapproved-transfer", "missing-access-control",
        "A token lets someone move another's balance without their approval.";
}

pub(crate) fn of(harm: &Harm) -> Check {
    match harm {
        Harm::Theft { cause: Cause::Reentrancy, .. } => REENTRANT_THEFT,
        Harm::Theft { cause: Cause::Wallets, .. } => WALLET_THEFT,
        Harm::Theft { cause: Cause::Unknown, .. } => UNEXPLAINED_GAIN,
        Harm::Theft { .. } => THEFT,
        Harm::Role { .. } => ROLE_TAKEN,
        Harm::Destroyed(_) => DESTROYED,
        Harm::Delegated(_) => DELEGATED,
        Harm::Wrapped(_) => WRAPPED,
        Harm::Blocked => BLOCKED,
        Harm::Assert => ASSERT_FAILED,
        Harm::Property(_) => PROPERTY_FAILED,
        Harm::Breach(Breach::SpendsWithoutAllowance | Breach::MovedWithoutApproval) => UNAPPROVED_TRANSFER,
        Harm::Breach(_) => STANDARD_BROKEN,
    }
}

/// Whether the harm is a loss of funds or control.
pub(crate) fn is_critical(harm: &Harm) -> bool {
    use Breach::{MovedWithoutApproval, SpendsWithoutAllowance, TransferCreatesTokens};
    match harm {
        Harm::Theft { cause, .. } => *cause != Cause::Unknown,
        Harm::Role { .. } | Harm::Destroyed(_) | Harm::Delegated(_) => true,
        Harm::Breach(breach) => matches!(breach, SpendsWithoutAllowance | MovedWithoutApproval | TransferCreatesTokens),
        Harm::Wrapped(_) | Harm::Blocked | Harm::Assert | Harm::Property(_) => false,
    }
}

//! The harms that we report, with the weakness that each stands for when no earlier finding explains it.

use miesc_evm::cast::Oddity;
use miesc_evm::{Breach, Cause, Harm, Reused, Taking, Verdict};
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
    CLAIM_TAKEN = "claim-taken", "missing-access-control",
        "By a call that costs them nothing, an outsider can get out what a user who has just come in no longer can.";
    ROBBED = "robbed", "drainable-funds",
        "By a few calls in a row, an outsider ends with more and a user can get out that much less. No price or deadline \
         has moved against that user, or the books still owe them.";
    DRAINED = "drained", "drainable-funds",
        "An outsider, alone and with no time passed, takes a fifth or more of what a contract holds, and pays less than \
         half of its worth in other assets. They may use a flash loan.";
    UNBACKED = "unbacked-loan", "drainable-funds",
        "With no time passed and no change in price, an outsider's loan can be liquidated, and at the price of that \
         liquidation all their collateral would not repay it.";
    INFLATED = "shares-inflated", "share-inflation",
        "An outsider makes a tiny first deposit and a donation just before a user's deposit, and leaves with a tenth or \
         more of it.";
    SANDWICHED = "sandwiched", "missing-slippage",
        "An outsider trades just before and after a call whose caller can name no limit. The trade that the call makes \
         gets less than four fifths of its price, and the outsider gains.";
    PAID_TWICE = "paid-twice", "signature-replay",
        "A call with another's signature for an amount pays that amount again when it is sent a second time.";
    CLAIMED_TWICE = "claimed-twice", "repeatable-claim",
        "One Merkle proof or one claim is paid again, or an item that is listed twice in a batch is.";
    ROUND_TRIP = "round-trip", "profitable-round-trip",
        "Going in and out with no time passed pays. It pays again when repeated, or another user can get out that much less.";
    UNEXPLAINED_GAIN = "unexplained-gain", "logic-error",
        "An outsider takes a fifth or more of what a contract holds, and that may be luck, arbitrage, a liquidation or \
         their due. It is Low and never proven.";
    STRANDED = "stranded-funds", "insolvency",
        "After an honest call, a withdrawal that the books still allow fails for lack of funds, or panics.";
    LOST = "loss-inflicted", "missing-access-control",
        "By a call that names a victim and costs nothing, an outsider makes the victim pay for nothing, or puts \
         half of what they have just paid in out of their reach.";
    JAMMED = "jammed", "strict-balance",
        "After a gift of one unit of a token, a user's call fails, and no other amount, wait or call makes it work.";
    OBSTRUCTED = "obstructed", "blockable-call",
        "After calls that cost an outsider next to nothing, a call that would have paid a user fails, or a deposit panics. \
         No wait, other amount or other call makes it work.";
    REPLAYED = "signature-replayed", "signature-replay",
        "A user signs a grant and then revokes it, and an outsider restores it by sending the signature again.";
    UNUSABLE = "unusable-function", "unusable-function",
        "A function never succeeds, because it takes a reentrancy guard twice, or calls a function that another audited \
         contract lacks or keeps for a third, or sends ether to one that refuses it, or its own tokens by `transferFrom`. \
         No administrator's call mends that.";
    FEE_TOKEN = "short-with-fee-token", "fee-on-transfer",
        "With a token that takes a fee on each transfer, a user's withdrawal fails for lack of funds.";
    SILENT_TOKEN = "fails-with-silent-token", "incompatible-token",
        "With a token that returns nothing from its transfers and approvals, an honest call fails.";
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

pub(crate) fn of(verdict: &Verdict) -> Check {
    match &verdict.harm {
        Harm::Theft { .. } if !verdict.proven => UNEXPLAINED_GAIN,
        Harm::Theft { cause: Cause::Reentrancy, .. } => REENTRANT_THEFT,
        Harm::Theft { cause: Cause::Wallets, .. } => WALLET_THEFT,
        Harm::Theft { cause: Cause::Taken(_), .. } => CLAIM_TAKEN,
        Harm::Theft { cause: Cause::Robbed(_), .. } => ROBBED,
        Harm::Theft { cause: Cause::Drained(_), .. } => DRAINED,
        Harm::Theft { cause: Cause::RoundTrip, .. } => ROUND_TRIP,
        Harm::Theft { cause: Cause::Inflated(_), .. } => INFLATED,
        Harm::Theft { cause: Cause::Sandwiched, .. } => SANDWICHED,
        Harm::Theft { cause: Cause::Unbacked(_), .. } => UNBACKED,
        Harm::Theft { .. } => THEFT,
        Harm::PaidTwice { reused: Reused::Signature, .. } => PAID_TWICE,
        Harm::PaidTwice { .. } => CLAIMED_TWICE,
        Harm::Role { .. } => ROLE_TAKEN,
        Harm::Destroyed(_) => DESTROYED,
        Harm::Delegated(_) => DELEGATED,
        Harm::Wrapped(_) => WRAPPED,
        Harm::Blocked => BLOCKED,
        Harm::Stranded { .. } => STRANDED,
        Harm::Lost { .. } => LOST,
        Harm::Jammed => JAMMED,
        Harm::Obstructed => OBSTRUCTED,
        Harm::Replayed(_) => REPLAYED,
        Harm::Unusable { .. } => UNUSABLE,
        Harm::Incompatible(Oddity::TakesFee) => FEE_TOKEN,
        Harm::Incompatible(_) => SILENT_TOKEN,
        Harm::Assert => ASSERT_FAILED,
        Harm::Property(_) => PROPERTY_FAILED,
        Harm::Breach(Breach::SpendsWithoutAllowance | Breach::MovedWithoutApproval) => UNAPPROVED_TRANSFER,
        Harm::Breach(_) => STANDARD_BROKEN,
    }
}

pub(crate) fn of_taking(taking: &Taking) -> Check {
    match taking {
        Taking::FromUser { gain, .. } if gain.is_zero() => LOST,
        Taking::FromUser { .. } | Taking::Minted { .. } => THEFT,
        Taking::FromContract { .. } => DRAINED,
        Taking::Role(_) => ROLE_TAKEN,
        Taking::Jammed(_) => JAMMED,
    }
}

/// Whether the harm is a loss of funds or control.
pub(crate) fn is_critical(harm: &Harm) -> bool {
    use Breach::{MovedWithoutApproval, SpendsWithoutAllowance, TransferCreatesTokens};
    match harm {
        Harm::Theft { cause, .. } => !matches!(cause, Cause::Unknown | Cause::RoundTrip | Cause::Sandwiched),
        Harm::Role { .. } | Harm::Destroyed(_) | Harm::Delegated(_) => true,
        Harm::Lost { .. } | Harm::PaidTwice { .. } => true,
        Harm::Breach(breach) => matches!(breach, SpendsWithoutAllowance | MovedWithoutApproval | TransferCreatesTokens),
        Harm::Stranded { .. } | Harm::Jammed | Harm::Obstructed | Harm::Replayed(_) | Harm::Unusable { .. } => false,
        Harm::Incompatible(_) | Harm::Wrapped(_) | Harm::Blocked | Harm::Assert | Harm::Property(_) => false,
    }
}

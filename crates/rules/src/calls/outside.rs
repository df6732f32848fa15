//! Which calls hand control to code that may be hostile.

use miesc_syntax::ast::ContractKind;

use crate::prelude::*;

const LAST_PRECOMPILE: u64 = 0x100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    /// An account that someone trusted chose, and that is sent ether or a token's callback.
    Trusted,
    /// A token that someone trusted chose, which calls the other party if it has hooks.
    TokenHook,
    /// Another of the project's contracts, which calls an account that it is given.
    Relayed,
    /// An account of an outsider's choosing.
    Outsider,
}

pub(crate) fn exposure(facts: &Facts, event: &Event, call: &Call) -> Option<Exposure> {
    if call.kind == CallKind::Create {
        return exposure_of_creation(facts, event, call);
    }
    // Before 0.5 nothing held a `view` function to its word.
    let is_static = call.read_only && !(facts.model.predates(event.loc.file, 5, 0) && facts.is_caller(call.target));
    if !matches!(call.kind, CallKind::Typed | CallKind::Call)
        || is_static
        || facts.is_short_of_gas(call)
        || call.target == TermId::THIS
    {
        return None;
    }
    if facts.is_outsider(call.target, event) {
        return Some(Exposure::Outsider);
    }
    if call.payment().is_none_or(|payment| payment.asset == Asset::Ether) && relays_to_outsider(facts, event, call) {
        return Some(Exposure::Relayed);
    }
    let Some(payment) = call.payment().filter(|payment| payment.asset != Asset::Ether) else {
        return (is_receiver_hook(call) || call.ether().is_some() && !has_known_code(facts, call))
            .then_some(Exposure::Trusted);
    };
    if ![payment.from, payment.to].into_iter().any(|party| facts.is_outsider(party, event)) {
        return None;
    }
    // ERC-721 and ERC-1155 always call the recipient of a safe transfer.
    let calls_recipient =
        call.declaration.is_some() && call.name.as_deref().is_some_and(|name| name.starts_with("safe"));
    if calls_recipient && facts.is_outsider(payment.to, event) {
        Some(Exposure::Relayed)
    } else if has_known_code(facts, call) {
        relays_to_outsider(facts, event, call).then_some(Exposure::Relayed)
    } else {
        Some(Exposure::TokenHook)
    }
}

pub(crate) fn is_receiver_hook(call: &Call) -> bool {
    matches!(call.name.as_deref(), Some("onERC721Received" | "onERC1155Received" | "onERC1155BatchReceived"))
}

/// A constructor runs at once: `create(0, add(code, 32), mload(code))`, or `new Pouch(msg.sender)` if it calls its holder.
fn exposure_of_creation(facts: &Facts, event: &Event, call: &Call) -> Option<Exposure> {
    if call.data.is_some_and(|code| facts.terms.sort(code) == Sort::Sequence && facts.is_outsider(code, event)) {
        return Some(Exposure::Outsider);
    }
    relays_to_outsider(facts, event, call).then_some(Exposure::Relayed)
}

/// `nft.safeMint(msg.sender)`, where the project's own code calls the account that it is given.
fn relays_to_outsider(facts: &Facts, event: &Event, call: &Call) -> bool {
    // A winner whom an administrator has named is still a user.
    let is_user = |account| facts.is_outsider(account, event) || facts.is_caller(account) && facts.is_open(event);
    let is_outsider = |&account: &TermId| facts.terms.sort(account) == Sort::Address && is_user(account);
    call.args.iter().any(is_outsider) && facts.arguments_in(call, |summary| &summary.calls).iter().any(is_outsider)
}

/// Whether the callee is typed as a contract whose code the project has, and not as a mere interface.
pub(crate) fn has_known_code(facts: &Facts, call: &Call) -> bool {
    call.declaration.map(|id| &facts.model[id]).is_some_and(|function| {
        let is_contract = function.site.contract.is_some_and(|id| facts.model[id].ast.kind != ContractKind::Interface);
        is_contract && function.ast.body.is_some()
    })
}

pub(crate) fn is_precompile(facts: &Facts, call: &Call) -> bool {
    facts.terms.constant(call.target).is_some_and(|address| address <= U256::from(LAST_PRECOMPILE))
        && call.ether().is_none()
}

/// Whether the transaction reverts if this call fails.
pub(crate) fn must_succeed(facts: &Facts, event: &Event, call: &Call) -> bool {
    let demands = |success| {
        facts.conditions(event.arm).any(|it| facts.implies(it, true, &|atom, holds| holds && atom == success))
    };
    call.success.is_none_or(demands)
}

/// `balanceOf(this)`, on any token.
pub(crate) fn asks_own_balance(call: &Call) -> bool {
    call.asks_own_balance()
}

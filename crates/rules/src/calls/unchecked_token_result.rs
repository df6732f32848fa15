use super::outside::has_known_code;
use super::tokens;
use crate::markets::is_measured_after;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unchecked-token-result",
    weakness: "unchecked-token-result",
    explanation: "Reports an ERC-20 `transfer` or `transferFrom` whose result is ignored.\n\n\
        A token may answer `false` where others revert. That is Medium when the contract is being paid and gives \
        something in return, and Low when it is paying out. All transfers of one token are one finding.\n\n\
        It lets pass a transfer whose effect is measured with `balanceOf`, and a token that is typed as one of the \
        project's contracts and cannot answer `false`. It is Low for wrapped ether, and for an interface that only \
        such contracts implement.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const MEASURED: Exception = Exception::proved("measured", "the function reads the token's balance after the transfer");
const NEVER_FALSE: Exception =
    Exception::proved("never-false", "the token's code is in the project, and reverts where it fails");
const COMPUTED_ADDRESS: Exception =
    Exception::proved("computed-address", "the token's address is computed from the hash of its code");
const OWN_TOKEN: Exception =
    Exception::assumed("own-token", "the token is the project's own, which reverts where it fails");
const WRAPPED_ETHER: Exception =
    Exception::assumed("wrapped-ether", "the token is wrapped ether, which reverts where it fails");

struct Transfer<'f> {
    event: &'f Event,
    call: &'f Call,
    exception: Option<Exception>,
}

fn check(facts: &Facts, out: &mut Sink) {
    for entry in &facts.entries {
        let mut ignored = Vec::new();
        for (event, call) in facts.calls_in(entry.id).filter(|(_, call)| is_ignored(facts, call)) {
            let exception = exception(facts, event, call);
            if !out.lets_pass(facts, event, exception) {
                ignored.push(Transfer { event, call, exception });
            }
        }
        ignored.sort_by_key(|transfer| (transfer.exception.is_some(), !collects(transfer.call)));
        if let Some((first, others)) = ignored.split_first() {
            report(facts, first, others, out);
        }
    }
}

fn report(facts: &Facts, &Transfer { event, call, exception }: &Transfer, others: &[Transfer], out: &mut Sink) {
    let (function, token) = (facts.name(event.entry), facts.show(call.target));
    let gives_something = facts.writes_in(event.entry).next().is_some()
        || facts.calls_in(event.entry).filter(|(_, call)| !call.read_only).count() > 1;
    let outcome = if collects(call) { "as if it had been paid" } else { "as if it had paid" };
    let report = out.call(facts, event, format!("`{function}` carries on {outcome} when `{token}` answers `false`"));
    report.if_open(facts, event, if collects(call) && gives_something { Medium } else { Low }).lowered_by(exception);
    // A type that is meant for one token names it in every contract.
    let own_type = exception.and_then(|_| tokens::own_type(facts, event, call)).map(|id| facts.model[id].name_loc());
    if let Some(cause) = own_type.or_else(|| tokens::declaration(facts, call)) {
        report.caused_by(cause);
    }
    for other in others {
        report.note(facts, other.event, "this result is ignored too");
    }
}

fn is_ignored(facts: &Facts, call: &Call) -> bool {
    let is_transfer = call.invokes(erc20::TRANSFER) || call.invokes(erc20::TRANSFER_FROM);
    let has_answer = if call.kind == CallKind::Typed {
        matches!(call.returns, Type::Bool | Type::Unknown)
    } else {
        !call.in_assembly
    };
    let is_unchecked_call = call.success.is_some_and(|success| facts.usage(success).is_empty());
    is_transfer
        && has_answer
        && (facts.usage(call.returned) - Usage::LOGGED).is_empty()
        && call.target != TermId::THIS
        && !is_unchecked_call
}

fn exception(facts: &Facts, event: &Event, call: &Call) -> Option<Exception> {
    if is_measured_after(facts, event, call.target) {
        return Some(MEASURED);
    }
    if facts.origin(call.target).contains(Origin::HASHED) {
        return Some(COMPUTED_ADDRESS);
    }
    let ty = tokens::own_type(facts, event, call)?;
    if call.declaration.is_some_and(|function| tokens::never_answers_false(facts.model, ty, function)) {
        Some(if has_known_code(facts, call) { NEVER_FALSE } else { OWN_TOKEN })
    } else {
        tokens::is_wrapped_ether(facts.model, ty).then_some(WRAPPED_ETHER)
    }
}

fn collects(call: &Call) -> bool {
    call.payment().is_some_and(|payment| payment.from != TermId::THIS)
}

use super::outside::has_known_code;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unchecked-token-result",
    weakness: "unchecked-token-result",
    explanation: "Reports an ERC-20 `transfer` or `transferFrom` whose result is ignored.\n\n\
        A token may answer `false` where others revert. That is Medium when the contract is being paid and gives \
        something in return, and Low when it is paying out.\n\n\
        It lets pass a transfer whose effect is measured with `balanceOf`, and a token whose code is in the project.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in &facts.entries {
        let mut ignored: Vec<_> =
            facts.calls_in(entry.id).filter(|(event, call)| is_ignored(facts, event, call)).collect();
        ignored.sort_by_key(|(_, call)| !collects(call));
        let Some(&(event, call)) = ignored.first() else { continue };
        let (function, token) = (facts.name(entry.id), facts.show(call.target));
        let gives = || {
            facts.writes_in(entry.id).next().is_some()
                || facts.calls_in(entry.id).filter(|(_, it)| !it.read_only).count() > 1
        };
        let outcome = if collects(call) { "as if it had been paid" } else { "as if it had paid" };
        let report =
            out.call(facts, event, format!("`{function}` carries on {outcome} when `{token}` answers `false`"));
        report.if_open(facts, event, if collects(call) && gives() { Medium } else { Low });
        for (other, _) in &ignored[1..] {
            report.note(facts, other, "this result is ignored too");
        }
    }
}

fn is_ignored(facts: &Facts, event: &Event, call: &Call) -> bool {
    let is_transfer = call.invokes(erc20::TRANSFER) || call.invokes(erc20::TRANSFER_FROM);
    let answers = if call.kind == CallKind::Typed {
        matches!(call.returns, Type::Bool | Type::Unknown)
    } else {
        !call.in_assembly
    };
    let is_measured = || {
        facts
            .after(event)
            .filter_map(Event::call)
            .any(|look| look.invokes(erc20::BALANCE_OF) && look.target == call.target)
    };
    let is_reported_as_call = call.success.is_some_and(|success| facts.usage(success).is_empty());
    is_transfer
        && answers
        && facts.usage(call.returned).is_empty()
        && call.target != TermId::THIS
        // An address that is computed from a hash of code has that code.
        && !facts.origin(call.target).contains(Origin::HASHED)
        && !(is_reported_as_call || has_known_code(facts, call) || is_measured())
}

fn collects(call: &Call) -> bool {
    call.payment().is_some_and(|payment| payment.from != TermId::THIS)
}

use crate::consistency::{actions, has_keys};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stale-approval",
    weakness: "impossible-call",
    explanation: "Reports a setter that replaces a router or a vault, when only the first one was given an allowance.\n\n\
        The constructor or initializer approves the address and nothing approves a later one, so calls to the new \
        one revert, and the old one can still take the tokens.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let approvals: Vec<_> = facts.calls().filter(|(_, call)| call.invokes(erc20::APPROVE)).collect();
    let is_set_up = |event: &Event| facts[event.entry].kind == EntryKind::Deployment || facts.latch(event).is_some();
    if approvals.is_empty() || !approvals.iter().all(|(event, _)| is_set_up(event)) {
        return;
    }
    for (approval, call) in approvals {
        let mut stored = facts.writes_in(approval.entry).map(|(_, write)| write);
        let Some(spender) = stored.find(|it| it.value == call.args[0] && !has_keys(facts, it.place)) else { continue };
        let mut later = actions(facts).filter(|it| it.id != approval.entry).flat_map(|it| facts.writes_in(it.id));
        let Some((event, _)) = later.find(|(_, it)| it.place == spender.place && facts.is_chosen(it.value)) else {
            continue;
        };
        let (function, spender) = (facts.name(event.entry), facts.show(spender.place));
        out.call(facts, event, format!("`{function}` replaces `{spender}`, and the allowance stays with the old one"))
            .note(facts, approval, "only the first is approved");
    }
}

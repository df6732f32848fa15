use std::collections::BTreeMap;

use super::{actions, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-account-check",
    weakness: "missing-access-control",
    explanation: "Reports a function that acts for any account in another contract, where a sibling checks who is asking.\n\n\
        Both pass an account of the caller's choice in the same place of the same call. One demands that the caller is \
        that account or acts for it, and the other demands nothing.\n\n\
        It lets pass a function whose caller pays, as in a deposit for someone else.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const PAID_FOR: Exception = Exception::proved("paid-for", "the caller pays for what is done in the account's name");

#[derive(Default)]
struct Uses<'f> {
    checked: Option<&'f Event>,
    unchecked: Vec<(&'f Event, TermId)>,
}

fn check(facts: &Facts, out: &mut Sink) {
    // By the function called and the position of the account.
    let mut uses: BTreeMap<(FunctionId, usize), Uses> = BTreeMap::new();
    for (event, call) in actions(facts).flat_map(|entry| facts.calls_in(entry.id)) {
        let Some(callee) = call.declaration.filter(|_| call.kind == CallKind::Typed && call.payment().is_none()) else {
            continue;
        };
        if facts.is_inert(call) || facts.is_chosen(call.target) || call.args.iter().any(|&arg| facts.is_caller(arg)) {
            continue;
        }
        for (position, &account) in call.args.iter().enumerate() {
            if facts.terms.sort(account) != Sort::Address || !facts.is_chosen(account) {
                continue;
            }
            let uses = uses.entry((callee, position)).or_default();
            if facts.conditions(event.arm).any(|condition| ties_to_caller(facts, condition, account)) {
                uses.checked.get_or_insert(event);
            } else if facts.is_unguarded(event) && !is_tested_in_state(facts, event, account) {
                uses.unchecked.push((event, account));
            }
        }
    }
    for ((callee, _), Uses { checked, unchecked }) in uses {
        let Some(example) = checked else { continue };
        for (event, account) in unchecked {
            if out.lets_pass(facts, event, facts.is_paid(event.entry).then_some(PAID_FOR)) {
                continue;
            }
            let (function, sibling) = (facts.name(event.entry), facts.name(example.entry));
            let (account, callee) = (facts.show(account), facts.model[callee].name());
            let message = format!(
                "anyone can have `{function}` call `{callee}` for `{account}`, which `{sibling}` does not allow"
            );
            out.entry(facts, event, message).if_unguarded(facts, event, High).note(
                facts,
                example,
                format!("`{sibling}` checks the caller first"),
            );
        }
    }
}

/// `msg.sender == account || isManager[account][msg.sender]`
fn ties_to_caller(facts: &Facts, condition: TermId, account: TermId) -> bool {
    facts.implies(condition, true, &|atom, holds| {
        holds && facts.terms.mentions(atom, account) && facts.terms.mentions(atom, TermId::SENDER)
    })
}

/// `require(health(account) < 1e18)`: a liquidation is for anyone.
fn is_tested_in_state(facts: &Facts, event: &Event, account: TermId) -> bool {
    let is_about_account = |id| match facts.terms[id] {
        Term::Load(place) => facts.terms.keys(place).any(|key| key == account),
        Term::Returned(query) => facts[query].call().is_some_and(|call| call.args.contains(&account)),
        _ => false,
    };
    tests_in(facts, event.entry).any(|atom| facts.depends_on(atom, is_about_account))
}

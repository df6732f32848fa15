use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "present-voting-power",
    weakness: "borrowed-voting-power",
    explanation: "Reports a tally to which the caller adds their present balance of a token.\n\n\
        The tokens can be borrowed for one transaction, or passed to another account that votes again.\n\n\
        It lets pass a function that moves or locks the tokens, and a weight from a past block.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const LOCKED: Exception =
    Exception::proved("locked", "the function has another contract act, as locking the tokens takes");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        let Some((query, weight)) = facts.calls_in(entry.id).find(|(_, call)| asks_callers_weight(facts, call)) else {
            continue;
        };
        // `proposals[id].votesFor += weight`. A total with no key is a mirror of the token's supply.
        let is_tally = |(event, write): &(&Event, &Write)| {
            let origin = facts.terms.origin(write.place);
            origin.contains(Origin::BY_ARGUMENT)
                && !origin.contains(Origin::BY_SENDER)
                && facts.is_open(event)
                && facts.change(write).is_some_and(|it| it.added.contains(&weight.returned) && it.taken.is_empty())
        };
        let Some((event, tally)) = facts.writes_in(entry.id).find(is_tally) else { continue };
        let is_locked =
            facts.calls_in(entry.id).any(|(_, call)| !facts.is_inert(call) && !asks_callers_weight(facts, call));
        if !out.lets_pass(facts, event, is_locked.then_some(LOCKED)) {
            let (function, tally) = (facts.name(entry.id), naming::variable_name(facts, tally.place));
            out.call(
                facts,
                event,
                format!(
                    "`{function}` adds the caller's present balance to `{tally}`, and the same tokens can count again"
                ),
            )
            .note(facts, query, "the weight is read here");
        }
    }
}

fn asks_callers_weight(facts: &Facts, call: &Call) -> bool {
    (call.invokes(erc20::BALANCE_OF) || call.is("getVotes", 1) || call.is("getCurrentVotes", 1))
        && facts.is_caller(call.args[0])
}

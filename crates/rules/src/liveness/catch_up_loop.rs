use miesc_sema::trace::Loop;

use crate::calls::growing_lists::{few_rounds, loop_limits};
use crate::consistency::{NOW, has_keys};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "catch-up-loop",
    weakness: "unbounded-loop",
    explanation: "Reports a claim that walks through every round since the account's last one, and cannot stop early.\n\n\
        The rounds go on for ever. An account that waits too long, or starts at round zero, can never claim.\n\n\
        It lets pass a loop with a fixed number of rounds, or with an end that the caller chooses.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for repeat in &facts.loops {
        let steps = &facts.events[repeat.events.clone()];
        let Some(test) = steps.iter().find(|it| matches!(it.kind, EventKind::Condition(_, Test::Loop))) else {
            continue;
        };
        let Some((cursor, end)) = cursor_and_end(facts, repeat).filter(|_| facts.is_open(test)) else { continue };
        let is_advanced = facts.writes_in(test.entry).any(|(_, it)| facts.cell(it.place) == facts.cell(cursor));
        if is_advanced && steps.iter().any(|step| step.read().is_some()) && few_rounds(facts, repeat).is_none() {
            let (function, cursor, end) = (facts.name(test.entry), facts.show(cursor), facts.show(end));
            out.step(
                facts,
                test,
                format!("`{function}` goes through every round from `{cursor}` to `{end}`, however many"),
            )
            .severity(Medium);
        }
    }
}

/// `for (uint256 round = claimedUpTo[msg.sender]; round < currentRound; round++)`
fn cursor_and_end(facts: &Facts, repeat: &Loop) -> Option<(TermId, TermId)> {
    let [Some((counter, end))] = loop_limits(facts, repeat)[..] else { return None };
    let Term::Varying(_, start) = facts.terms[counter] else { return None };
    let cursor = facts.sources(start).find(|&place| has_keys(facts, place) && !facts.terms.is_length(place))?;
    // `unbounded-loop` reports a count that outsiders raise.
    let only_rises = |place| {
        let mut writes = facts.updaters(place).peekable();
        writes.peek().is_some()
            && writes.all(|(event, it)| {
                !facts.is_open(event) && facts.change(it).is_some_and(|it| *it.added == [TermId::ONE])
            })
    };
    let is_endless = facts.terms.origin(end).intersects(NOW) && facts.alternatives(end).len() == 1
        || facts.terms.loaded(end).is_some_and(|place| !has_keys(facts, place) && only_rises(place));
    (is_endless && !facts.terms.origin(end).contains(Origin::ARGUMENT)).then_some((cursor, end))
}

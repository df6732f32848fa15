use miesc_sema::facts::Comparison;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{actions, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "overlapping-phases",
    weakness: "overlapping-phases",
    explanation: "Reports a function that is open up to and at a time, when another pays out from that same time on.\n\n\
        In a block with exactly that time both can run, in either order, so a bid can be placed or taken back after \
        the auction is settled.\n\n\
        It lets pass a function that tests something which the payout changes.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const CLOSED: Exception = Exception::proved("closed", "the function tests something that the payout changes");

/// A time that several functions compare the clock with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Moment {
    Stored(TermId),
    Answered(FunctionId),
}

fn check(facts: &Facts, out: &mut Sink) {
    let (mut until, mut payouts) = (Vec::new(), FxHashMap::default());
    let is_clock = |id| matches!(facts.terms[id], Term::Env(Env::Timestamp | Env::Number));
    for entry in actions(facts) {
        for (atom, holds) in facts.literals(entry.root) {
            let Some(Comparison::Order { less, more, is_strict: false }) = facts.comparison_in(atom, holds) else {
                continue;
            };
            if is_clock(less)
                && let Some(end) = moment(facts, more)
            {
                until.extend(test_of(facts, entry.id, atom).map(|test| (end, test)));
            } else if is_clock(more)
                && let Some(start) = moment(facts, less)
                && facts.payments_in(entry.id).any(|(_, it)| it.from == TermId::THIS)
                && let Some(test) = test_of(facts, entry.id, atom)
            {
                payouts.entry(start).or_insert(test);
            }
        }
    }
    for (end, test) in until {
        let Some(&payout) = payouts.get(&end).filter(|it| it.entry != test.entry && facts.is_open(test)) else {
            continue;
        };
        let read: FxHashSet<_> = cells_read(facts, payout.entry).collect();
        let changes_payout = lasting_writes(facts, test.entry).any(|cell| read.contains(&cell));
        if !changes_payout || out.lets_pass(facts, test, is_closed_by(facts, test, payout).then_some(CLOSED)) {
            continue;
        }
        let (function, other) = (facts.name(test.entry), facts.name(payout.entry));
        out.call(facts, test, format!("`{function}` is still open at the very time when `{other}` can pay out"))
            .note(facts, payout, "this allows the same time")
            .caused_by(payout.loc);
    }
}

fn moment(facts: &Facts, time: TermId) -> Option<Moment> {
    match facts.terms[time] {
        Term::Load(place) => Some(Moment::Stored(facts.cell(place))),
        Term::Returned(call) => facts[call].call()?.declaration.map(Moment::Answered),
        _ => None,
    }
}

fn cells_read(facts: &Facts, entry: EntryId) -> impl Iterator<Item = TermId> {
    facts.events_of(entry).iter().filter_map(Event::read).map(|place| facts.cell(place))
}

fn lasting_writes(facts: &Facts, entry: EntryId) -> impl Iterator<Item = TermId> {
    effects::changes(facts, entry).filter_map(Event::write).map(|write| facts.cell(write.place))
}

/// `require(!settled)`
fn is_closed_by(facts: &Facts, test: &Event, payout: &Event) -> bool {
    let changed: Vec<_> = lasting_writes(facts, payout.entry).collect();
    let is_changed =
        |id| facts.terms.loaded(id).is_some_and(|it| changed.iter().any(|&cell| facts.may_alias(cell, it)));
    facts.conditions(facts[test.entry].root).any(|condition| facts.depends_on(condition, is_changed))
}

use miesc_sema::facts::Comparison;

use crate::consistency::{NOW, actions, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "resettable-timer",
    weakness: "resettable-timer",
    explanation: "Reports a waiting time of one account that anyone else can start again.\n\n\
        A deposit of one wei in a victim's name then keeps the victim from withdrawing, as often as the attacker likes.\n\n\
        It lets pass a timer that is set only under a condition on the account's own record, as when it is the first deposit.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const RECORD_TESTED: Exception =
    Exception::proved("record-tested", "the timer is set only if the account's record is empty, or its time is up");

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        if !is_start_or_end(facts, write.value) || !facts.is_unguarded(event) {
            continue;
        }
        let is_anothers = |&key: &TermId| facts.is_chosen(key) && !facts.is_caller_at(key, event.arm);
        let Some(account) = terms.keys(write.place).find(is_anothers) else { continue };
        if terms.keys(write.place).any(|key| facts.is_caller_at(key, event.arm)) || is_tied_to_caller(facts, event) {
            continue;
        }
        let Some(wait) = wait_for(facts, event, write.place) else { continue };
        if out.lets_pass(facts, event, is_record_tested(facts, event, write, account).then_some(RECORD_TESTED)) {
            continue;
        }
        let (function, timer, blocked) = (facts.name(event.entry), facts.show(write.place), facts.name(wait.entry));
        let message =
            format!("anyone can call `{function}` to restart `{timer}`, which keeps its owner from `{blocked}`");
        let report = out.call(facts, event, message).if_unguarded(facts, event, Medium);
        report.note(facts, wait, "the owner has to wait here").caused_by(wait.loc);
    }
}

/// `block.timestamp`, or `block.timestamp + delay`
fn is_start_or_end(facts: &Facts, value: TermId) -> bool {
    let is_clock = |id| matches!(facts.terms[id], Term::Env(Env::Timestamp | Env::Number));
    let is_time =
        |id| is_clock(id) || facts.terms.operands_of(Op::Add, id).is_some_and(|(a, b)| is_clock(a) || is_clock(b));
    facts.terms.origin(value).intersects(NOW) && facts.alternatives(value).into_iter().all(is_time)
}

/// `require(nft.ownerOf(id) == msg.sender)`
fn is_tied_to_caller(facts: &Facts, event: &Event) -> bool {
    let mut equalities = facts.comparisons(event.arm).filter(|it| matches!(it, Comparison::Equal(..)));
    equalities.any(|it| it.other_side(|side| facts.is_caller(side)).is_some())
}

/// `require(block.timestamp >= since[msg.sender] + DELAY)`, in a function for the record's owner.
fn wait_for<'f>(facts: &'f Facts, reset: &Event, timer: TermId) -> Option<&'f Event> {
    let has_clock = |id| facts.terms.origin(id).intersects(NOW);
    facts.readers(timer).filter(|(read, _)| read.entry != reset.entry).find_map(|(read, place)| {
        let is_owners = facts.terms.keys(place).any(|key| facts.is_caller(key))
            || facts.access(read) == Access::Holder
            || is_tied_to_caller(facts, read);
        if !is_owners || !facts.events_of(read.entry).iter().any(Event::acts) {
            return None;
        }
        let has_timer = |id| facts.sources(id).any(|source| source == place);
        let waits = |&(atom, holds): &(TermId, bool)| match facts.comparison_in(atom, holds) {
            Some(Comparison::Order { less, more, .. }) => has_clock(more) && (has_timer(less) || has_timer(more)),
            Some(it @ Comparison::Different(..)) => it.other_side(has_timer).is_some_and(has_clock),
            _ => false,
        };
        let (atom, _) = facts.literals(facts[read.entry].root).into_iter().find(waits)?;
        test_of(facts, read.entry, atom)
    })
}

fn is_record_tested(facts: &Facts, event: &Event, write: &Write, account: TermId) -> bool {
    let terms = &facts.terms;
    let is_record = |id| terms.loaded(id).is_some_and(|place| terms.keys(place).any(|key| key == account));
    facts.comparisons(event.arm).any(|it| matches!(it, Comparison::Equal(value, TermId::ZERO) if is_record(value)))
        || facts.conditions(event.arm).any(|it| facts.depends_on(it, |id| terms.loaded(id) == Some(write.place)))
}

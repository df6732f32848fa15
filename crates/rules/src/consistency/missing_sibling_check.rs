use std::collections::{BTreeMap, BTreeSet};

use miesc_sema::facts::Comparison;
use rustc_hash::FxHashMap;

use super::{Direction, actions, entries_reading, has_keys, is_allowance, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-sibling-check",
    weakness: "inconsistent-check",
    explanation: "Reports a function that lacks a pause, a phase, a time, a limit or a ban that functions with the same effect obey.\n\n\
        Two functions have the same effect if both raise, both lower or both transfer the same balances. An inherited \
        function counts too, such as a batch transfer that was not overridden with the single one.\n\n\
        The check must be in two functions, or in one whose every write the other makes as well. It is Low for a way \
        out, which is often left open on purpose.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const EXIT: Exception = Exception::assumed("exit", "users are meant to be able to leave at any time");

/// What one entry point that is open to users does.
struct Action<'f> {
    /// By the cell of a balance: how it moves, and the first write.
    effects: BTreeMap<TermId, (Direction, &'f Event)>,
    written: BTreeSet<TermId>,
    /// By the cell of a switch, the step that demands its position.
    switches: BTreeMap<TermId, &'f Event>,
}

fn check(facts: &Facts, out: &mut Sink) {
    let mut is_switch = FxHashMap::default();
    let switches: Vec<_> = actions(facts).map(|entry| (entry, switches_of(facts, entry, &mut is_switch))).collect();
    if switches.iter().all(|(_, switches)| switches.is_empty()) {
        return;
    }
    let all: Vec<_> = switches.into_iter().map(|(entry, switches)| action_of(facts, entry.id, switches)).collect();
    let mut siblings: BTreeMap<(TermId, Direction), Vec<&Action>> = BTreeMap::new();
    for action in &all {
        for (&cell, &(direction, _)) in &action.effects {
            siblings.entry((cell, direction)).or_default().push(action);
        }
    }
    let mut readers = FxHashMap::default();
    for ((balance, direction), group) in siblings {
        let switches: BTreeSet<_> = group.iter().flat_map(|action| action.switches.keys().copied()).collect();
        for switch in switches {
            let readers = readers.entry(switch).or_insert_with(|| entries_reading(facts, switch));
            let obeying: Vec<_> = group.iter().filter(|it| it.switches.contains_key(&switch)).collect();
            let odd: Vec<_> = group.iter().filter(|it| !readers.contains(&it.effects[&balance].1.entry)).collect();
            for action in odd.iter().filter(|_| odd.len() <= obeying.len()) {
                let is_common = all.iter().filter(|it| it.switches.contains_key(&switch)).count() >= 2;
                if is_common || obeying[0].written.is_subset(&action.written) {
                    report(facts, action.effects[&balance].1, obeying[0].switches[&switch], switch, direction, out);
                }
            }
        }
    }
}

fn report(facts: &Facts, write: &Event, test: &Event, switch: TermId, direction: Direction, out: &mut Sink) {
    let (function, sibling) = (facts.name(write.entry), facts.name(test.entry));
    let switch = naming::variable_name(facts, switch);
    let header = facts[write.entry].function.map(|id| facts.model[id].header());
    let report = if header.is_some_and(|header| facts.model.file(header.file).in_scope) {
        out.entry(
            facts,
            write,
            format!("`{function}` does not check `{switch}`, as `{sibling}` does for the same change"),
        )
    } else {
        out.call(facts, test, format!("the inherited `{function}` makes the same change without checking `{switch}`"))
    };
    report.severity(Medium).lowered_by((direction == Direction::Down).then_some(EXIT));
    report.note(facts, test, format!("`{sibling}` checks it here"));
}

/// `require(!paused)` or `require(items[id].isTransferable)`, where only a trusted role moves the switch.
fn switches_of<'f>(
    facts: &'f Facts,
    entry: &Entry,
    is_switch: &mut FxHashMap<TermId, bool>,
) -> BTreeMap<TermId, &'f Event> {
    let mut switches = BTreeMap::new();
    for (atom, holds) in facts.literals(entry.root) {
        let Some(place) =
            switch_in(facts, atom, holds).filter(|&place| is_about_changed_record(facts, entry.id, place))
        else {
            continue;
        };
        let cell = facts.cell(place);
        if *is_switch.entry(cell).or_insert_with(|| is_set_by_role(facts, place))
            && facts.guard_of(atom, holds).access == Access::Anyone
            && let Some(test) = test_of(facts, entry.id, atom)
        {
            switches.insert(cell, test);
        }
    }
    switches
}

/// A flag, a phase as in `phase == Phase.Open`, a time as in `block.timestamp < closesAt`, or a limit as in
/// `amount >= minDeposit`.
fn switch_in(facts: &Facts, atom: TermId, holds: bool) -> Option<TermId> {
    let terms = &facts.terms;
    let is_limited = |value| {
        terms[value] == Term::Env(Env::Timestamp) || terms.origin(value).intersects(Origin::ARGUMENT | Origin::VALUE)
    };
    terms.loaded(match facts.comparison_in(atom, holds) {
        None => atom,
        Some(Comparison::Equal(phase, value)) if terms.sort(phase) == Sort::Word && terms.constant(value).is_some() => {
            phase
        }
        Some(Comparison::Order { less, more, .. }) if is_limited(less) => more,
        Some(Comparison::Order { less, more, .. }) if is_limited(more) => less,
        Some(_) => return None,
    })
}

/// A switch of the whole contract, or of an account or an id whose record the function changes.
fn is_about_changed_record(facts: &Facts, entry: EntryId, switch: TermId) -> bool {
    let is_changed = |key| facts.writes_in(entry).any(|(_, it)| facts.terms.keys(it.place).any(|other| other == key));
    facts.terms.keys(switch).all(is_changed)
}

fn is_set_by_role(facts: &Facts, place: TermId) -> bool {
    let mut writes = facts.updaters(place).peekable();
    writes.peek().is_some()
        && writes.all(|(event, it)| !facts.is_open(event) && !effects::is_restored(facts, event, it))
}

fn action_of<'f>(facts: &'f Facts, entry: EntryId, switches: BTreeMap<TermId, &'f Event>) -> Action<'f> {
    let mut action = Action { effects: BTreeMap::new(), written: BTreeSet::new(), switches };
    for (event, write) in facts.writes_in(entry).filter(|(event, _)| facts.is_open(event)) {
        let (cell, is_record) = (facts.cell(write.place), has_keys(facts, write.place));
        action.written.extend(is_record.then_some(cell));
        let counts = if is_record { is_holding(facts, write) } else { is_deposit_total(facts, event, write) };
        if let Some(direction) = Direction::of(facts, write).filter(|_| counts) {
            let known = action.effects.entry(cell).or_insert((direction, event));
            known.0 = known.0.and(direction);
        }
    }
    action
}

/// `totalStaked += received`, for ways in that each make a record of their own.
fn is_deposit_total(facts: &Facts, event: &Event, write: &Write) -> bool {
    let is_deposit = |amount| {
        amount == TermId::VALUE
            || facts.own_balances_in(amount).next().is_some() && facts.terms.operands_of(Op::Sub, amount).is_some()
            || facts.payments_in(event.entry).any(|(_, it)| it.to == TermId::THIS && it.amount == amount)
    };
    facts.change(write).is_some_and(|change| change.added.into_iter().any(is_deposit)) && facts.is_paid(event.entry)
}

/// An amount that the caller chooses, or a count of what an account holds. Nonces and rewards move as a side effect.
fn is_holding(facts: &Facts, write: &Write) -> bool {
    let Some(change) = facts.change(write) else { return false };
    let is_count = || facts.updaters(write.place).any(|(_, it)| Direction::of(facts, it) == Some(Direction::Down));
    !is_allowance(facts, write.place)
        && change.added.iter().chain(&change.taken).any(|&amount| {
            facts.terms.origin(amount).intersects(Origin::ARGUMENT | Origin::VALUE)
                || amount == TermId::ONE && is_count()
        })
}

use std::collections::BTreeMap;

use miesc_sema::facts::Comparison;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Direction, actions, debits, entries_reading, entries_writing, has_keys, is_followed};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stale-total",
    weakness: "inconsistent-total",
    explanation: "Reports a function that changes an account's amount and not the total that follows it elsewhere.\n\n\
        A variable counts as the total of a mapping if other functions raise both by the same amount, and either \
        lower both as well, divide by the variable or hold it to a cap.\n\n\
        It lets pass a transfer between accounts. It is Low if the amount moves to another record, which the total \
        may cover too, or if nothing depends on the total.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const TRANSFER: Exception = Exception::proved("transfer", "what one account loses, another gains");
const MOVED: Exception = Exception::assumed("moved", "the amount moves between records that the total covers");

/// A write of the total for each way in which it follows the mapping.
#[derive(Default)]
struct Evidence<'f> {
    rise: Option<&'f Event>,
    fall: Option<&'f Event>,
}

fn check(facts: &Facts, out: &mut Sink) {
    let mut pairs = BTreeMap::new();
    for entry in actions(facts) {
        collect_pairs(facts, entry.id, &mut pairs);
    }
    if pairs.is_empty() {
        return;
    }
    let divisors = divisors(facts);
    for ((total, part), Evidence { rise, fall }) in pairs {
        let Some(rise) = rise else { continue };
        let only_rises = || facts.updaters(total).all(|(_, it)| Direction::of(facts, it) == Some(Direction::Up));
        if fall.is_some() || (divisors.contains(&total) || is_capped_deposit(facts, rise)) && only_rises() {
            check_writers(facts, total, part, [rise, fall.unwrap_or(rise)], out);
        }
    }
}

/// `stakes[msg.sender] += amount; totalStaked += amount;`, by the cells of the total and of its parts.
fn collect_pairs<'f>(facts: &'f Facts, entry: EntryId, pairs: &mut BTreeMap<(TermId, TermId), Evidence<'f>>) {
    let terms = &facts.terms;
    let mut parts: FxHashMap<(TermId, bool), Vec<TermId>> = FxHashMap::default();
    let mut totals = Vec::new();
    for (event, write) in facts.writes_in(entry) {
        let Some(change) = facts.change(write) else {
            // A new record starts with its amount.
            parts.entry((terms.earlier(write.value), true)).or_default().push(write.place);
            continue;
        };
        let amounts = change.added.iter().map(|&it| (it, true)).chain(change.taken.iter().map(|&it| (it, false)));
        for (amount, rises) in amounts.filter(|&(amount, _)| terms.constant(amount).is_none()) {
            parts.entry((terms.earlier(amount), rises)).or_default().push(write.place);
            totals.push((event, write.place, terms.earlier(amount), rises));
        }
    }
    for (event, total, amount, rises) in totals {
        // `totalStaked -= stakes[id].amount; delete stakes[id];`
        let emptied = terms.loaded(amount).filter(|_| !rises);
        for part in parts[&(amount, rises)].iter().copied().chain(emptied) {
            if is_part_of(facts, part, total) {
                let evidence = pairs.entry((facts.cell(total), facts.cell(part))).or_default();
                if rises { &mut evidence.rise } else { &mut evidence.fall }.get_or_insert(event);
            }
        }
    }
}

/// `stakes[pool][account]` for `totals[pool]`. An account's own total and its allowances are not such a pair.
fn is_part_of(facts: &Facts, part: TermId, total: TermId) -> bool {
    let terms = &facts.terms;
    terms.variable(part).is_some()
        && terms.keys(part).count() == terms.keys(total).count() + 1
        && terms.keys(total).all(|key| key != TermId::SENDER && terms.keys(part).any(|other| other == key))
}

fn divisors(facts: &Facts) -> FxHashSet<TermId> {
    let divisions = facts.events.iter().filter_map(Event::arithmetic).filter(|it| it.op == Op::Div);
    divisions.filter_map(|it| facts.terms.loaded(it.right)).map(|place| facts.cell(place)).collect()
}

/// `require(totalDeposits + amount <= cap)` in a deposit that can be taken back. A sale's cap is for all time.
fn is_capped_deposit(facts: &Facts, rise: &Event) -> bool {
    let Some(write) = rise.write() else { return false };
    let is_refunded = |(event, debit, _): (&Event, &Write, TermId)| {
        let taken = facts.change(debit).map(|change| change.taken).unwrap_or_default();
        facts.payments_in(event.entry).any(|(_, it)| it.from == TermId::THIS && taken.contains(&it.amount))
    };
    facts.comparisons(rise.arm).any(|it| matches!(it, Comparison::Order { less, more, .. } if less == write.value && facts.terms.loaded(more).is_some()))
        && actions(facts).flat_map(|entry| debits(facts, entry.id)).any(is_refunded)
}

fn check_writers(facts: &Facts, total: TermId, part: TermId, [rise, fall]: [&Event; 2], out: &mut Sink) {
    let mut keeping = entries_writing(facts, total);
    if rise.id == fall.id {
        // `pot * points[msg.sender] / allPoints` shares out a fixed pot, so the total must stay.
        keeping.extend(entries_reading(facts, total));
    }
    let mut odd: BTreeMap<EntryId, (&Event, &Write, Direction)> = BTreeMap::new();
    for (event, write) in facts.updaters(part) {
        if !keeping.contains(&event.entry) && is_followed(&facts[event.entry]) {
            let direction = Direction::of(facts, write).unwrap_or(Direction::Both);
            let known = odd.entry(event.entry).or_insert((event, write, direction));
            known.2 = known.2.and(direction);
        }
    }
    let matters = facts.readers(total).any(|(_, place)| {
        let value = facts.terms.find(&Term::Load(place));
        value.is_some_and(|value| facts.usage(value).intersects(Usage::TESTED | Usage::SENT | Usage::RETURNED))
    });
    for (event, write, direction) in odd.into_values() {
        if out.lets_pass(facts, event, (direction == Direction::Both).then_some(TRANSFER)) {
            continue;
        }
        let (verb, example) = if direction == Direction::Up { ("raises", rise) } else { ("lowers", fall) };
        let [part, total_name] = [part, total].map(|cell| naming::variable_name(facts, cell));
        let function = facts.name(event.entry);
        out.call(facts, event, format!("`{function}` {verb} `{part}` and leaves `{total_name}` as it was"))
            .severity(if matters { Medium } else { Low })
            .lowered_by(is_moved(facts, event, write, direction).then_some(MOVED))
            .note(facts, example, format!("`{}` changes both", facts.name(example.entry)))
            .about(facts, total);
    }
}

/// `active[msg.sender] -= amount; queued[msg.sender] += amount;`
fn is_moved(facts: &Facts, event: &Event, write: &Write, direction: Direction) -> bool {
    let amounts = facts.change(write).map_or(vec![write.old], |it| it.added.into_iter().chain(it.taken).collect());
    facts.writes_in(event.entry).any(|(_, other)| {
        facts.cell(other.place) != facts.cell(write.place)
            && has_keys(facts, other.place)
            && Direction::of(facts, other) != Some(direction)
            && amounts.iter().any(|&amount| facts.is_made_from(other.value, |id| is_within(facts, id, amount)))
    })
}

/// Whether a value is an amount, or a field of the record that the amount stands for.
fn is_within(facts: &Facts, value: TermId, amount: TermId) -> bool {
    let places = facts.terms.loaded(value).zip(facts.terms.loaded(amount));
    value == amount || places.is_some_and(|(field, record)| facts.terms.overlap(field, record))
}

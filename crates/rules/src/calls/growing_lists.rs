//! Lists that outsiders can lengthen without limit, and the transactions whose cost grows with them.

use miesc_sema::facts::Comparison;
use miesc_sema::trace::Loop;

use crate::prelude::*;

const OWN_LIST: Exception = Exception::proved("own-list", "each user can lengthen only their own list");
const CAPPED: Exception = Exception::proved("capped", "a condition caps the list's length");
const COUNTED: Exception =
    Exception::assumed("counted", "the capped count that is raised with the list follows its length");
const REPLACED: Exception = Exception::proved("replaced", "the function that fills the list also empties it");
const FILLED_ONCE: Exception =
    Exception::proved("filled-once", "the list is filled only once, with a limited number of entries");
const PROBABLY_FILLED_ONCE: Exception = Exception::assumed(
    "probably-filled-once",
    "the record that is tested and written with the list lets it be filled only once",
);
const ENDS_EARLY: Exception = Exception::proved("ends-early", "the caller or another condition limits the rounds");

/// A loop that is known to stop within this many rounds is short.
const FEW_ROUNDS: u64 = 10_000;

pub(crate) struct GrowingList<'f> {
    pub(crate) size: TermId,
    /// What a message names: the size, or `members.length()` where a library keeps that in a numbered slot.
    shown: TermId,
    growth: Growth<'f>,
    /// The tests of loops over it, and the writes that clear it.
    pub(crate) uses: Vec<&'f Event>,
    /// What the first use does, for a message.
    action: &'static str,
}

/// A write with which an outsider adds a constant to a size.
#[derive(Clone, Copy)]
struct Growth<'f> {
    event: &'f Event,
    exception: Option<Exception>,
}

impl GrowingList<'_> {
    pub(crate) fn report(&self, facts: &Facts, detail: &str, out: &mut Sink) {
        let Self { shown, growth: Growth { event: growth, exception }, ref uses, action, .. } = *self;
        let (function, size, grower) = (facts.name(uses[0].entry), facts.show(shown), facts.name(growth.entry));
        let message = format!(
            "`{function}` {action} `{size}`, which anyone can raise through `{grower}` until it runs out of gas{detail}"
        );
        let report = out.step(facts, uses[0], message).if_open(facts, growth, Medium).lowered_by(exception);
        report.note(facts, growth, "it grows here, with no limit");
        for other in &uses[1..] {
            report.note(facts, other, "the cost of this grows with it too");
        }
    }
}

pub(crate) fn growing_lists<'f>(facts: &'f Facts, out: &mut Sink) -> Vec<GrowingList<'f>> {
    let mut found = Vec::new();
    for repeat in &facts.loops {
        let is_test = |it: &&Event| matches!(it.kind, EventKind::Condition(_, Test::Loop)) && it.frame == repeat.frame;
        let Some(test) = facts.events[repeat.events.clone()].iter().find(is_test) else { continue };
        if let Some((size, growth)) = growing_limit(facts, repeat)
            && facts[test.entry].kind == EntryKind::External
            && facts.events_of(test.entry).iter().any(Event::acts)
        {
            let mut limits = loop_limits(facts, repeat).into_iter().flatten().map(|(_, limit)| limit);
            let shown = if facts.terms.variable(size).is_some() { size } else { limits.next().unwrap_or(size) };
            found.push(GrowingList { size, shown, growth, uses: vec![test], action: "loops up to" });
        }
    }
    for (event, write) in
        facts.writes().filter(|(event, it)| it.clears && facts[event.entry].kind == EntryKind::External)
    {
        if let Some(size) = facts.terms.find(&Term::Part(write.place, TermId::LENGTH))
            && let Some(growth) = growth(facts, size)
        {
            found.push(GrowingList {
                size,
                shown: size,
                growth,
                uses: vec![event],
                action: "clears as many entries as",
            });
        }
    }
    found.retain(|list| !out.lets_pass(facts, list.uses[0], list.growth.exception));
    // One list that grows without limit is one bug, however many functions go through it.
    found.sort_by_key(|list| facts.cell(list.size));
    found.dedup_by(|later, first| {
        let is_same = facts.cell(later.size) == facts.cell(first.size);
        if is_same {
            first.uses.append(&mut later.uses);
        }
        is_same
    });
    found
}

/// Each condition that keeps a loop going, as its counter and its limit if it compares two numbers.
pub(crate) fn loop_limits(facts: &Facts, repeat: &Loop) -> Vec<Option<(TermId, TermId)>> {
    let mut literals = Vec::new();
    facts.terms.literals(repeat.condition, true, &mut literals);
    let limit = |(atom, holds)| match facts.comparison_in(atom, holds)? {
        // `for (uint256 i = list.length; i > 0; i--)`
        Comparison::Order { less: end, more: counter, .. } | Comparison::Different(counter, end)
            if facts.terms.constant(end).is_some()
                && let Term::Varying(_, start) = facts.terms[counter] =>
        {
            Some((counter, if facts.terms.constant(start) == Some(U256::ZERO) { end } else { start }))
        }
        Comparison::Order { less, more, .. } => Some((less, more)),
        Comparison::Different(left, right) if matches!(facts.terms[left], Term::Varying(..)) => Some((left, right)),
        Comparison::Different(left, right) if matches!(facts.terms[right], Term::Varying(..)) => Some((right, left)),
        Comparison::Different(..) | Comparison::Equal(..) => None,
    };
    // `&& !paused` ends no loop that has started.
    let is_setting = |atom| facts.terms.loaded(atom).is_some() && !facts.terms.is_renewed(atom);
    literals.into_iter().filter(|&(atom, _)| !is_setting(atom)).map(limit).collect()
}

/// The most rounds that a loop can take, if they are few.
pub(crate) fn few_rounds(facts: &Facts, repeat: &Loop) -> Option<u64> {
    let bounds = facts.proved_bounds(facts.events[repeat.events.clone()].last()?);
    // `require(i < 8)` in the body limits the rounds too.
    let most = |(counter, limit)| match facts.terms[counter] {
        Term::Varying(..) => bounds.max(limit).min(bounds.max(counter).saturating_add(U256::ONE)),
        _ => bounds.max(limit),
    };
    let most = loop_limits(facts, repeat).into_iter().flatten().map(most).min()?;
    u64::try_from(most).ok().filter(|&most| most <= FEW_ROUNDS)
}

/// Whether each loop around a step has few rounds, or goes through an array of a fixed size.
fn runs_few_times(facts: &Facts, event: &Event) -> bool {
    let terms = &facts.terms;
    let is_fixed =
        |(_, limit)| matches!(terms[limit], Term::Part(array, TermId::LENGTH) if terms.sort(array) == Sort::Aggregate);
    facts.loops_around(event).all(|repeat| {
        few_rounds(facts, repeat).is_some() || loop_limits(facts, repeat).into_iter().flatten().any(is_fixed)
    })
}

/// A stored size that outsiders can raise, and that a loop runs up to.
fn growing_limit<'f>(facts: &'f Facts, repeat: &Loop) -> Option<(TermId, Growth<'f>)> {
    let growing = |(counter, limit): (TermId, TermId)| {
        // A search that halves its range is quick however long the list.
        let is_search = [counter, limit].iter().all(|&side| matches!(facts.terms[side], Term::Varying(..)));
        let is_chosen = (facts.origin(counter) | facts.origin(limit)).contains(Origin::ARGUMENT);
        let (size, mut growth) = facts.sources(limit).find_map(|size| Some((size, growth(facts, size)?)))?;
        if is_search || is_chosen {
            growth.exception = Some(ENDS_EARLY);
        }
        Some((size, growth))
    };
    let limits: Vec<_> = loop_limits(facts, repeat).into_iter().map(|limit| limit.and_then(growing)).collect();
    let (size, mut growth) = limits.iter().flatten().copied().max_by_key(|(_, growth)| certainty(growth.exception))?;
    if limits.iter().any(Option::is_none) {
        growth.exception = Some(ENDS_EARLY);
    }
    Some((size, growth))
}

/// Orders no exception before an assumed one, and that before a proved one.
fn certainty(exception: Option<Exception>) -> Option<bool> {
    exception.map(|exception| exception.is_proved)
}

/// The least limited way for an outsider to raise a size.
fn growth<'f>(facts: &'f Facts, size: TermId) -> Option<Growth<'f>> {
    let raises = |(event, write): &(&Event, &Write)| {
        facts.cell(write.place) == facts.cell(size)
            && facts.is_open(event)
            && facts.access(event) < Access::Signed
            && facts
                .terms
                .operands_of(Op::Add, write.value)
                .is_some_and(|(_, step)| facts.terms.constant(step).is_some())
            && facts.accumulates(write)
    };
    let ways = facts
        .updaters(size)
        .filter(raises)
        .map(|(event, write)| Growth { event, exception: limit(facts, event, write) });
    ways.min_by_key(|growth| (certainty(growth.exception), facts.unseen_guard(growth.event.entry).is_some()))
}

fn limit(facts: &Facts, event: &Event, write: &Write) -> Option<Exception> {
    let empties = |other: &Write| other.value == TermId::ZERO && facts.terms.overlap(other.place, write.place);
    // `require(count < 16); count++; list.push(item);`
    let is_capped_count = |other: &Write| {
        facts.change(other).is_some_and(|change| *change.added == [TermId::ONE])
            && facts.terms.keys(other.place).all(|key| facts.terms.keys(write.place).any(|ours| ours == key))
            && is_capped(facts, event, other.place)
    };
    if facts.terms.keys(write.place).any(|key| is_callers(facts, event, key)) {
        Some(OWN_LIST)
    } else if is_capped(facts, event, write.place) {
        Some(CAPPED)
    } else if accompanying_writes(facts, event).any(empties) {
        Some(REPLACED)
    } else if accompanying_writes(facts, event).any(is_capped_count) {
        Some(COUNTED)
    } else if runs_few_times(facts, event) {
        filled_once(facts, event, write.place)
    } else {
        None
    }
}

/// The writes of every transaction that takes a step.
fn accompanying_writes<'f>(facts: &'f Facts, event: &'f Event) -> impl Iterator<Item = &'f Write> {
    let writes = facts.writes_in(event.entry);
    writes.filter(|(other, _)| facts.arms_around(event.arm).any(|arm| arm == other.arm)).map(|(_, write)| write)
}

/// `require(list.length < MAX)`, but not `require(index < list.length)` or `require(list.length > 3)`.
fn is_capped(facts: &Facts, event: &Event, size: TermId) -> bool {
    let has_size = |term| facts.sources(term).any(|source| source == size);
    let is_cap = |term| {
        term != TermId::ZERO
            && facts.terms.constant(term).is_none_or(|most| most <= U256::from(FEW_ROUNDS))
            && !has_size(term)
            && !facts.terms.origin(term).intersects(Origin::CALLER)
            && !facts.varies_by_round(term)
    };
    let is_amount = |id| matches!(facts.terms[id], Term::Part(_, TermId::LENGTH)) || facts.is_chosen(id);
    // A check of the old length alone does not limit what a loop then adds.
    let is_new_size = |term| {
        has_size(term)
            && (facts.is_made_from(term, is_amount)
                || is_checked_in_loop(facts, event, size)
                || runs_few_times(facts, event))
    };
    facts.comparisons(event.arm).any(|comparison| match comparison {
        Comparison::Order { less, more, .. } => is_new_size(less) && is_cap(more),
        Comparison::Equal(..) | Comparison::Different(..) => comparison.other_side(is_new_size).is_some_and(is_cap),
    })
}

/// Whether a size is tested in the outermost loop around a step, or after it.
fn is_checked_in_loop(facts: &Facts, event: &Event, size: TermId) -> bool {
    let Some(repeat) = facts.loops_around(event).last() else { return false };
    let mut conditions =
        facts.events[repeat.events.start..facts[event.entry].events.end].iter().filter_map(Event::condition);
    conditions.any(|condition| facts.sources(condition).any(|source| source == size))
}

/// `require(!listed[basket]); listed[basket] = true; items[basket].push(item);`
fn filled_once(facts: &Facts, event: &Event, size: TermId) -> Option<Exception> {
    let terms = &facts.terms;
    let is_empty = |it| matches!(it, Comparison::Equal(length, TermId::ZERO) if terms.loaded(length) == Some(size));
    if facts.comparisons(event.arm).any(is_empty) {
        return Some(FILLED_ONCE);
    }
    // `joined[msg.sender]` limits each user, and not the list that they all join.
    let has_same_keys = |place| terms.keys(place).all(|key| terms.keys(size).any(|other| other == key));
    let literals = facts.literals(event.arm);
    let is_taken_with_growth = |flag: &Event| facts.arms_around(event.arm).any(|arm| arm == flag.arm);
    let mut exception = None;
    for (_, flag) in
        facts.writes_in(event.entry).filter(|(flag, it)| is_taken_with_growth(flag) && has_same_keys(it.place))
    {
        let is_unset = |&(atom, holds): &(TermId, bool)| match facts.comparison_in(atom, holds) {
            Some(Comparison::Equal(value, TermId::ZERO)) => facts.sources(value).any(|source| source == flag.place),
            Some(_) => false,
            None => !holds && facts.sources(atom).any(|source| source == flag.place),
        };
        if flag.value == TermId::ZERO || flag.place == size || !literals.iter().any(is_unset) {
            continue;
        }
        let stays_set = |(_, write): (&Event, &Write)| {
            terms.constant(write.value).is_some_and(|value| !value.is_zero()) || write.value == TermId::SENDER
        };
        if facts.updaters(flag.place).all(stays_set) {
            return Some(FILLED_ONCE);
        }
        // With no key, a flag that is cleared again is a lock or a phase.
        if terms.keys(flag.place).next().is_some() {
            exception = Some(PROBABLY_FILLED_ONCE);
        }
    }
    exception
}

/// Whether a key is the caller's address, is tied to it, or is an id that this transaction has just issued.
fn is_callers(facts: &Facts, event: &Event, key: TermId) -> bool {
    let ties_to_caller = |comparison: Comparison| {
        matches!(comparison, Comparison::Equal(..))
            && comparison.other_side(|side| facts.is_caller(side)).is_some_and(|other| facts.terms.mentions(other, key))
    };
    let issues_key =
        |write: &Write| facts.accumulates(write) && facts.sources(key).any(|counter| counter == write.place);
    facts.is_caller_at(key, event.arm)
        || facts.comparisons(event.arm).any(ties_to_caller)
        || facts.writes_in(event.entry).any(|(_, write)| issues_key(write))
}

//! Lists that outsiders can lengthen without limit, and the transactions whose cost grows with them.

use miesc_sema::trace::Loop;

use crate::prelude::*;

pub(crate) struct GrowingList<'f> {
    size: TermId,
    growth: &'f Event,
    /// The tests of loops over it, and the writes that clear it.
    pub(crate) uses: Vec<&'f Event>,
    /// What the first use does, for a message.
    action: &'static str,
}

impl GrowingList<'_> {
    pub(crate) fn report(&self, facts: &Facts, detail: &str, out: &mut Sink) {
        let Self { size, growth, ref uses, action } = *self;
        let (function, size, grower) = (facts.name(uses[0].entry), facts.show(size), facts.name(growth.entry));
        let message = format!(
            "`{function}` {action} `{size}`, which anyone can raise through `{grower}` until it runs out of gas{detail}"
        );
        let report = out.step(facts, uses[0], message);
        report.if_open(facts, growth, Medium).note(facts, growth, "it grows here, with no limit");
        for other in &uses[1..] {
            report.note(facts, other, "the cost of this grows with it too");
        }
    }
}

pub(crate) fn growing_lists<'f>(facts: &'f Facts) -> Vec<GrowingList<'f>> {
    let changes_state =
        |entry: EntryId| facts[entry].kind == EntryKind::External && facts.events_of(entry).iter().any(Event::acts);
    let mut found = Vec::new();
    for repeat in &facts.loops {
        let mut steps = facts.events[repeat.events.clone()].iter();
        let Some(test) =
            steps.find(|it| matches!(it.kind, EventKind::Condition(_, Test::Loop)) && it.frame == repeat.frame)
        else {
            continue;
        };
        if let Some((size, growth)) = growing_limit(facts, repeat).filter(|_| changes_state(test.entry)) {
            found.push((test, "loops up to", size, growth));
        }
    }
    for (event, write) in
        facts.writes().filter(|(event, write)| write.clears && facts[event.entry].kind == EntryKind::External)
    {
        let length = facts.terms.find(&Term::Part(write.place, TermId::LENGTH));
        if let Some((length, growth)) = length.and_then(|length| Some((length, growth(facts, length)?))) {
            found.push((event, "clears as many entries as", length, growth));
        }
    }
    // One list that grows without limit is one bug, however many functions go through it.
    found.sort_by_key(|&(_, _, size, _)| facts.cell(size));
    let mut lists = Vec::new();
    for uses in found.chunk_by(|a, b| facts.cell(a.2) == facts.cell(b.2)) {
        let (_, action, size, growth) = uses[0];
        lists.push(GrowingList { size, growth, action, uses: uses.iter().map(|&(event, ..)| event).collect() });
    }
    lists
}

/// The size that ends a loop, if every condition that can end it is one that outsiders can push away.
fn growing_limit<'f>(facts: &'f Facts, repeat: &Loop) -> Option<(TermId, &'f Event)> {
    let mut literals = Vec::new();
    facts.terms.literals(repeat.condition, true, &mut literals);
    let limit = |&(atom, holds): &(TermId, bool)| {
        let (left, right) = facts.terms.operands_of(Op::Lt, atom)?;
        // A search that halves its range is quick however long the list.
        let is_search = [left, right].iter().all(|&side| matches!(facts.terms[side], Term::Varying(..)));
        let is_chosen = facts.origin(atom).contains(Origin::ARGUMENT);
        facts
            .sources(if holds { right } else { left })
            .filter(|_| !is_search && !is_chosen)
            .find_map(|size| Some((size, growth(facts, size)?)))
    };
    literals.iter().map(limit).collect::<Option<Vec<_>>>()?.pop()
}

fn growth<'f>(facts: &'f Facts, size: TermId) -> Option<&'f Event> {
    let grows = |&(event, write): &(&Event, &Write)| {
        let steps_up = facts.terms.operands_of(Op::Add, write.value).is_some_and(|(_, step)| step == TermId::ONE);
        let is_own = || facts.terms.keys(write.place).any(|key| is_callers(facts, event, key));
        let is_capped = || {
            facts.literals(event.arm).iter().any(|&(atom, _)| {
                matches!(facts.terms[atom], Term::Binary(Op::Lt | Op::Eq, _, limit) if limit != TermId::ZERO)
                    && facts.sources(atom).any(|source| source == write.place)
                    && facts.terms.search(atom, &mut |id| matches!(facts.terms[id], Term::Varying(..))).is_none()
            })
        };
        let is_reset = || {
            facts
                .writes_in(event.entry)
                .any(|(_, other)| other.value == TermId::ZERO && facts.terms.overlap(other.place, write.place))
        };
        facts.cell(write.place) == facts.cell(size)
            && steps_up
            && facts.is_open(event)
            && facts.access(event) < Access::Signed
            && !is_own()
            && !is_capped()
            && !is_reset()
    };
    let is_plain = |(event, _): &(&Event, &Write)| facts.unseen_guard(event.entry).is_none();
    let plain = facts.updaters(size).filter(is_plain).find(grows);
    plain.or_else(|| facts.updaters(size).filter(|it| !is_plain(it)).find(grows)).map(|(event, _)| event)
}

/// Whether a key is the caller's address, is tied to it, or is an id that this transaction has just issued.
fn is_callers(facts: &Facts, event: &Event, key: TermId) -> bool {
    let ties = |&(atom, holds): &(TermId, bool)| {
        holds
            && facts
                .terms
                .operands_of(Op::Eq, atom)
                .is_some_and(|(caller, other)| facts.is_caller(caller) && facts.terms.mentions(other, key))
    };
    let is_fresh = || {
        facts
            .writes_in(event.entry)
            .any(|(_, write)| facts.accumulates(write) && facts.sources(key).any(|counter| counter == write.place))
    };
    facts.is_caller_at(key, event.arm) || facts.literals(event.arm).iter().any(ties) || is_fresh()
}

//! What is tested on the way to a step, and what else is written with it.

use std::collections::BTreeSet;

use itertools::Itertools;
use miesc_sema::facts::Comparison;
use miesc_sema::ir::Env;
use miesc_sema::term::{Op, Term, TermId};
use miesc_sema::trace::{ArmId, Entry, Event, EventKind, Test, Write};
use miesc_sema::{Facts, naming};
use miesc_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Wait, overlap};

const MAX_CHECK_BYTES: usize = 240;

/// A check that can revert the transaction, as it is written, with the modifier or helper that holds it.
pub(super) fn check_text(facts: &Facts, event: &Event) -> Option<String> {
    let EventKind::Condition(_, Test::Require | Test::Assert) = event.kind else { return None };
    let (source, span) = (&facts.model.file(event.loc.file).source, event.loc.span);
    // The place of an `if` is only its condition, and its lines show which way that goes.
    let lines = Span::new(source.line_start(source.line(span.start)), source.line_span(source.line(span.end)).end);
    let text = source.slice(if lines.range().len() <= MAX_CHECK_BYTES { lines } else { span });
    let cut = text.floor_char_boundary(MAX_CHECK_BYTES);
    let text = on_one_line(&text[..cut]) + if cut < text.len() { "…" } else { "" };
    Some(match facts[event.frame].function.filter(|&holder| Some(holder) != facts[event.entry].function) {
        Some(holder) => format!("in {}: {text}", facts.model[holder].name()),
        None => text,
    })
}

pub(crate) fn on_one_line(code: &str) -> String {
    code.split_whitespace().join(" ").replace("( ", "(").replace(" )", ")")
}

/// The stored times that must have passed.
pub(super) fn waits(facts: &Facts, entry: &Entry) -> Vec<Wait> {
    let mut waits = Vec::new();
    for event in facts.events_of(entry.id) {
        let EventKind::Condition(condition, Test::Require) = event.kind else { continue };
        for (atom, holds) in facts.terms.atoms(condition, true) {
            let Some(Comparison::Order { less, more, .. }) = facts.comparison_in(atom, holds) else { continue };
            // `block.timestamp >= validAt`, `block.timestamp >= queuedAt + delay`, `block.timestamp - queuedAt >= delay`
            let times = match (facts.terms.operands_of(Op::Sub, more), facts.terms.operands_of(Op::Add, less)) {
                (Some((now, since)), _) if is_clock(facts, now) => vec![since],
                _ if !is_clock(facts, more) => continue,
                (_, Some((left, right))) => vec![left, right],
                _ => vec![less],
            };
            let is_time = |write: &Write| is_clock(facts, write.value) || lies_ahead(facts, write.value);
            let mut places =
                times.into_iter().flat_map(|it| facts.alternatives(it)).filter_map(|it| facts.terms.loaded(it));
            let Some(place) = places.find(|&place| facts.writers(place).any(|(_, write)| is_time(write))) else {
                continue;
            };
            let is_certain = facts.literals(entry.root).contains(&(atom, holds));
            waits.push(Wait { variable: naming::variable_name(facts, place), is_certain });
        }
    }
    waits.into_iter().unique().collect()
}

fn is_clock(facts: &Facts, value: TermId) -> bool {
    facts.alternatives(value).into_iter().any(|it| matches!(facts.terms[it], Term::Env(Env::Timestamp | Env::Number)))
}

/// `block.timestamp + delay`
pub(super) fn lies_ahead(facts: &Facts, value: TermId) -> bool {
    let mut sums = facts.alternatives(value).into_iter().filter_map(|it| facts.terms.operands_of(Op::Add, it));
    sums.any(|(left, right)| is_clock(facts, left) || is_clock(facts, right))
}

/// Finds the variables and views that a transaction cannot get to a step without testing.
#[derive(Default)]
pub(super) struct Tested(FxHashMap<(TermId, bool), BTreeSet<String>>);

impl Tested {
    pub(super) fn on_the_way_to(&mut self, facts: &Facts, arm: ArmId) -> Vec<String> {
        let mut names = BTreeSet::new();
        for arm in facts.arms_around(arm).map(|arm| &facts[arm]) {
            arm.checks.iter().chain([&arm.condition]).for_each(|&it| names.append(&mut self.by(facts, it, true)));
        }
        names.into_iter().collect()
    }

    fn by(&mut self, facts: &Facts, condition: TermId, holds: bool) -> BTreeSet<String> {
        if let Some(known) = self.0.get(&(condition, holds)) {
            return known.clone();
        }
        let names = match (&facts.terms[condition], holds) {
            (&Term::Not(inner), _) => self.by(facts, inner, !holds),
            (&Term::Opaque(inner), _) => self.by(facts, inner, holds),
            (&Term::Binary(Op::And, left, right), true) | (&Term::Binary(Op::Or, left, right), false) => {
                &self.by(facts, left, holds) | &self.by(facts, right, holds)
            }
            (&Term::Binary(Op::And | Op::Or, left, right), _) => {
                &self.by(facts, left, holds) & &self.by(facts, right, holds)
            }
            _ => names_in(facts, condition, holds),
        };
        self.0.insert((condition, holds), names.clone());
        names
    }
}

fn names_in(facts: &Facts, atom: TermId, holds: bool) -> BTreeSet<String> {
    let name = |id| match facts.terms[id] {
        Term::Load(place) => Some(naming::variable_name(facts, place)),
        Term::Returned(event) => Some(facts[event].call()?.name.as_deref()?.to_owned()),
        _ => None,
    };
    let denied = match facts.terms.operands_of(Op::Eq, atom) {
        Some((subject, TermId::ZERO)) if holds => Some(subject),
        _ => (!holds).then_some(atom),
    };
    let denied = denied.and_then(name).map(|name| format!("!{name}"));
    facts.terms.ingredients(atom).into_iter().filter_map(name).chain(denied).collect()
}

/// For one entry point and one variable: the arms in which every transaction writes it.
pub(super) struct Written<'v> {
    pub variable: &'v String,
    arms: FxHashSet<ArmId>,
}

impl<'v> Written<'v> {
    pub(super) fn of(facts: &Facts, entry: &Entry, variable: &'v String) -> Self {
        let writes = facts.writes_in(entry.id);
        let writes = writes.filter(|(_, write)| overlap(variable, &naming::variable_name(facts, write.place)));
        let mut pending: Vec<_> = writes.map(|(event, _)| event.arm).collect();
        let mut arms = FxHashSet::default();
        while let Some(arm) = pending.pop() {
            if !arms.insert(arm) {
                continue;
            }
            let is_other_side = |&other: &ArmId| {
                facts[other].parent == facts[arm].parent
                    && facts.terms.are_opposite(facts[other].condition, facts[arm].condition)
            };
            // `for (…) held[to[i]] += amounts[i]; total += sum;` keeps the two together.
            if arms.iter().any(is_other_side) || facts.loops.iter().any(|repeat| repeat.arm == arm) {
                pending.extend(facts[arm].parent);
            }
        }
        Self { variable, arms }
    }

    /// Whether every transaction that takes an arm writes the variable, before or after.
    pub(super) fn follows_from(&self, facts: &Facts, arm: ArmId) -> bool {
        let known = facts.literals(arm);
        let is_taken = |writer: ArmId| {
            let mut needed = Vec::new();
            facts.arms_around(writer).for_each(|it| facts.terms.literals(facts[it].condition, true, &mut needed));
            needed.iter().all(|literal| literal.0 == TermId::ONE || known.contains(literal))
        };
        self.arms.iter().any(|&writer| is_taken(writer))
    }
}

//! The size at which a list makes a function too costly to call.

use miesc_sema::trace::Loop;
use rustc_hash::{FxHashMap, FxHashSet};

use super::price::*;
use crate::calls::growing_lists::{GrowingList, few_rounds, growing_lists, loop_limits};
use crate::calls::unbounded_loop;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "loop-gas-limit",
    weakness: "unbounded-loop",
    explanation: "Estimates, for each list that outsiders can lengthen, the size at which a function that goes \
        through it no longer fits in a transaction.\n\n\
        A loop within a loop counts with all of its rounds.",
    confidence: unbounded_loop::RULE.confidence,
    query: Query::Behaviour(check),
};

/// EIP-7825
const TRANSACTION_LIMIT: u64 = 1 << 24;
/// Loops over the list that nest deeper than this count as this deep.
const MAX_NESTING: usize = 3;
const ONCE: Count = Count { factor: 1.0, power: 0 };
/// The test and the jumps of one round.
const ROUND: u64 = 100;
/// Hashing a key or checking an index, besides the price of the slot.
const LOOK_UP: u64 = 100;
const OPERATION: u64 = 60;
const LOG: u64 = 1_500;
/// 9,000 less the stipend that comes back.
const ETHER: u64 = 6_700;
/// What another contract is taken to do: change one slot.
const CALLEE: u64 = COLD_READ + REWRITE + LOG;

/// Gas as a polynomial in the list's length: the terms for its powers from zero up.
#[derive(Default)]
struct Cost {
    terms: [f64; MAX_NESTING + 1],
    /// A loop on the way whose number of rounds is not known, and that counts as one round.
    unknown_loop: Option<Loc>,
}

/// How often something runs: `factor * length ** power` times.
#[derive(Clone, Copy)]
struct Count {
    factor: f64,
    power: usize,
}

impl Cost {
    fn add(&mut self, gas: u64, count: Count) {
        self.terms[count.power.min(MAX_NESTING)] += gas as f64 * count.factor;
    }

    /// The longest list that fits in a transaction.
    fn capacity(&self) -> u64 {
        let gas = |length: u64| self.terms.iter().rev().fold(0.0, |sum, term| sum * length as f64 + term);
        let (mut fitting, mut failing) = (1, TRANSACTION_LIMIT);
        while fitting + 1 < failing {
            let middle = fitting.midpoint(failing);
            *if gas(middle) <= TRANSACTION_LIMIT as f64 { &mut fitting } else { &mut failing } = middle;
        }
        fitting
    }
}

fn check(facts: &Facts, out: &mut Sink) {
    for list in growing_lists(facts, out) {
        let cost = cost(facts, &list);
        let entries = cost.capacity();
        let mut estimate = format!(": at about {} entries", rounded(entries));
        if cost.terms[2..].iter().any(|&term| term > 0.0) {
            estimate += ", since it goes through the list again for each entry";
        } else {
            estimate += &format!(", of {} gas each", rounded(TRANSACTION_LIMIT / entries));
        }
        if let Some(loc) = cost.unknown_loop {
            estimate += &format!(", or sooner if {} takes more than one round", quote(facts.model, loc));
        }
        list.report(facts, &estimate, out);
    }
}

/// Of the loops over a list in the first function that uses it, if each round takes every branch.
fn cost(facts: &Facts, list: &GrowingList) -> Cost {
    let (first, mut cost) = (list.uses[0], Cost::default());
    if first.condition().is_none() {
        cost.add(COLD_READ + REWRITE + OPERATION, Count { factor: 1.0, power: 1 });
        return cost;
    }
    let uses = list.uses.iter().filter(|step| step.entry == first.entry && facts.compatible(step.arm, first.arm));
    let mut outermost: Vec<_> = uses.filter_map(|step| facts.loops_around(step).last()).collect();
    outermost.dedup_by_key(|repeat| repeat.events.start);
    let mut rounds = FxHashMap::default();
    let mut warm = FxHashSet::default();
    for event in outermost.into_iter().flat_map(|repeat| &facts.events[repeat.events.clone()]) {
        let mut loops = Vec::new();
        for repeat in facts.loops_around(event) {
            let count =
                *rounds.entry((repeat.events.start, repeat.loc)).or_insert_with(|| rounds_of(facts, repeat, list.size));
            if count.is_none() {
                cost.unknown_loop.get_or_insert(loop_test(facts, repeat));
            }
            loops.push((counter(facts, repeat), count.unwrap_or(ONCE)));
        }
        cost.add(price(event), product(loops.iter().map(|&(_, count)| count)));
        // A slot or an account is cold once for each value of the counters that pick it.
        let Some((term, cold)) = cold_access(event) else { continue };
        let picking = loops.iter().filter(|(counter, _)| counter.is_some_and(|counter| picks(facts, counter, term)));
        let distinct = product(picking.map(|&(_, count)| count));
        let distinct =
            if distinct.power > 0 { Count { factor: distinct.factor.max(1.0), ..distinct } } else { distinct };
        if warm.insert((facts.cell(term), distinct.power)) {
            cost.add(cold - WARM_READ, distinct);
        }
        if let Some(write) = event.write() {
            cost.add(change_price(facts, event, write), distinct);
        }
    }
    cost
}

fn product(counts: impl Iterator<Item = Count>) -> Count {
    counts.fold(ONCE, |all, count| Count { factor: all.factor * count.factor, power: all.power + count.power })
}

fn rounds_of(facts: &Facts, repeat: &Loop, size: TermId) -> Option<Count> {
    let is_outer_counter = |term| facts.is_made_from(term, |id| matches!(facts.terms[id], Term::Varying(..)));
    for (counter, limit) in loop_limits(facts, repeat).into_iter().flatten() {
        let is_over_list = facts.sources(limit).any(|place| facts.cell(place) == facts.cell(size));
        // `for (uint256 j = i + 1; j < list.length; j++)` and `for (uint256 j; j < i; j++)` take half on average.
        let starts_at_outer = matches!(facts.terms[counter], Term::Varying(_, start) if is_outer_counter(start));
        let ends_at_outer = repeat.parent.is_some_and(|outer| self::counter(facts, &facts[outer]) == Some(limit));
        if is_over_list || ends_at_outer {
            return Some(Count { factor: if starts_at_outer || ends_at_outer { 0.5 } else { 1.0 }, power: 1 });
        }
    }
    few_rounds(facts, repeat).map(|rounds| Count { factor: rounds as f64, power: 0 })
}

/// The loop's own variable is the newest in its condition.
fn counter(facts: &Facts, repeat: &Loop) -> Option<TermId> {
    facts.terms.collect(repeat.condition, |id| matches!(facts.terms[id], Term::Varying(..))).into_iter().max()
}

/// `list[j]` is not picked by `i` merely because `j` starts at `i + 1`.
fn picks(facts: &Facts, counter: TermId, term: TermId) -> bool {
    term == counter
        || !matches!(facts.terms[term], Term::Varying(..) | Term::Opaque(_))
            && facts.terms[term].operands().any(|operand| picks(facts, counter, operand))
}

fn loop_test(facts: &Facts, repeat: &Loop) -> Loc {
    let mut steps = facts.events[repeat.events.clone()].iter();
    steps.find(|step| matches!(step.kind, EventKind::Condition(_, Test::Loop))).map_or(repeat.loc, |test| test.loc)
}

/// What a step costs each time, once its slot or account is warm.
fn price(event: &Event) -> u64 {
    match &event.kind {
        EventKind::Read(_) | EventKind::Write(_) => LOOK_UP + WARM_READ,
        EventKind::Call(call) => LOOK_UP + WARM_READ + callee(call),
        EventKind::Emit(_) => LOG,
        EventKind::Condition(_, Test::Loop) => ROUND,
        EventKind::Arithmetic(_) | EventKind::Condition(..) => OPERATION,
        _ => 0,
    }
}

fn cold_access(event: &Event) -> Option<(TermId, u64)> {
    match &event.kind {
        EventKind::Read(place) | EventKind::Write(Write { place, .. }) => Some((*place, COLD_READ)),
        EventKind::Call(call) => Some((call.target, COLD_ACCOUNT)),
        _ => None,
    }
}

fn change_price(facts: &Facts, event: &Event, write: &Write) -> u64 {
    let is_filled =
        facts.writers(write.place).any(|(other, it)| other.entry != event.entry && it.value != TermId::ZERO);
    if write.value == TermId::ZERO || is_filled { REWRITE } else { FIRST_WRITE }
}

fn callee(call: &Call) -> u64 {
    match call.payment() {
        Some(payment) if payment.asset == Asset::Ether => ETHER,
        // A recipient's balance may or may not be zero.
        Some(_) => CALLEE + FIRST_WRITE / 3,
        None if call.read_only => COLD_READ + LOOK_UP,
        None => CALLEE,
    }
}

/// To two significant digits.
fn rounded(number: u64) -> u64 {
    let unit = 10_u64.pow(number.max(1).ilog10().saturating_sub(1));
    (number + unit / 2) / unit * unit
}

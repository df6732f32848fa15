//! The size at which a list makes a function too costly to call.

use miesc_sema::trace::Loop;
use rustc_hash::FxHashSet;

use super::price::*;
use crate::calls::growing_lists::growing_lists;
use crate::calls::unbounded_loop;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "loop-gas-limit",
    weakness: "unbounded-loop",
    explanation: "Estimates, for each list that outsiders can lengthen, the size at which a function that goes through it no longer fits in a transaction.",
    confidence: unbounded_loop::RULE.confidence,
    query: Query::Behaviour(check),
};

/// EIP-7825
const TRANSACTION_LIMIT: u64 = 1 << 24;
/// The counter, the test and the jumps of one round.
const ROUND: u64 = 200;
/// Hashing a key or checking an index, besides the price of the slot.
const LOOK_UP: u64 = 100;
const OPERATION: u64 = 60;
const LOG: u64 = 1_500;
/// 9,000 less the stipend that comes back.
const ETHER: u64 = 6_700;
/// What another contract is taken to do: change one slot.
const CALLEE: u64 = COLD_READ + REWRITE + LOG;

fn check(facts: &Facts, out: &mut Sink) {
    for list in growing_lists(facts) {
        let step = list.uses[0];
        let each = match step.repeat {
            Some(repeat) if step.condition().is_some() => round(facts, &facts[repeat]),
            _ => COLD_READ + REWRITE + OPERATION,
        };
        let estimate =
            format!(": at about {} entries, of {} gas each", rounded(TRANSACTION_LIMIT / each), rounded(each));
        list.report(facts, &estimate, out);
    }
}

/// The gas of a round that takes every branch. A slot or an account is cold if it differs from round to round.
fn round(facts: &Facts, repeat: &Loop) -> u64 {
    let varies = |term| facts.terms.search(term, &mut |id| matches!(facts.terms[id], Term::Varying(..))).is_some();
    let mut warm = FxHashSet::default();
    let mut access = |term, cold| LOOK_UP + if varies(term) && warm.insert(term) { cold } else { WARM_READ };
    let price = |event: &Event| match &event.kind {
        EventKind::Read(place) => access(*place, COLD_READ),
        EventKind::Write(write) => {
            let is_filled =
                facts.writers(write.place).any(|(other, it)| other.entry != event.entry && it.value != TermId::ZERO);
            let change = if write.value == TermId::ZERO || is_filled { REWRITE } else { FIRST_WRITE };
            access(write.place, COLD_READ) + if varies(write.place) { change } else { 0 }
        }
        EventKind::Call(call) => access(call.target, COLD_ACCOUNT) + callee(call),
        EventKind::Emit(_) => LOG,
        EventKind::Arithmetic(_) | EventKind::Condition(..) => OPERATION,
        _ => 0,
    };
    ROUND + facts.events[repeat.events.clone()].iter().map(price).sum::<u64>()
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

use miesc_sema::facts::Comparison;
use miesc_sema::model::Int;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unsafe-cast",
    weakness: "unsafe-cast",
    explanation: "Reports a conversion that can cut a number short, or change its sign, before it is stored or paid.\n\n\
        No compiler checks conversions. It is Medium when the caller picks the number and the whole one is used as \
        well, so that the two can disagree. It is also Medium when an amount of ether or tokens goes into a type too \
        small for it: a `uint64` holds only 18.4 ether.\n\n\
        It lets pass a number that is bounded first, by a comparison, a shift or a mask, or that is compared with its \
        conversion. One that fits only if amounts in storage and in tokens stay below 2^112 is Low.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const FITS: Exception = Exception::proved("fits", "types and conditions keep the number within the smaller type");
const COMPARED: Exception = Exception::proved("compared", "the result is checked against the number or its sign");
const MODERATE: Exception = Exception::assumed("moderate-amounts", "amounts in storage and in tokens stay below 2^112");

/// Below this width a conversion takes a byte or a flag out of a word.
const MIN_BITS: u16 = 32;
/// From this width on a type holds all the ether there is.
pub(super) const BITS_FOR_FUNDS: u16 = 88;
const ADDRESS_BITS: u16 = 160;

struct Cast<'f> {
    event: &'f Event,
    value: TermId,
    result: TermId,
    from: Int,
    to: Int,
}

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let mut lossy = Vec::new();
        for cast in facts.events_of(entry.id).iter().filter_map(|event| cast_of_amount(facts, event)) {
            let is_funds = cast.to.bits < BITS_FOR_FUNDS && facts.is_funds(cast.value);
            if !is_funds && !is_chosen(facts, &cast)
                || !kept_values(facts, entry.id).any(|it| facts.flows_into(cast.result, it))
            {
                continue;
            }
            let severity = if is_funds || is_whole_used(facts, &cast) { Medium } else { Low };
            let exception = exception(facts, &cast);
            if !out.lets_pass(facts, cast.event, exception) && (exception.is_none() || severity == Medium) {
                lossy.push((cast, is_funds, severity, exception));
            }
        }
        // A function that converts one amount for several records has one bug. It is plainest where the input itself is.
        lossy.sort_by_key(|(cast, _, severity, exception)| {
            let is_input = facts.chosen_inputs(cast.value).contains(&cast.value);
            (exception.is_some(), *severity != Medium, !is_input)
        });
        let Some((cast, is_funds, severity, exception)) = lossy.into_iter().next() else { continue };
        let (function, written) = (facts.name(entry.id), quote(facts.model, cast.event.loc));
        let message = if is_funds {
            format!("{written} drops the high bits of an amount in `{function}` once that reaches 2^{}", cast.to.bits)
        } else {
            format!("a caller of `{function}` can pass a number that {written} does not preserve")
        };
        let report = out.step(facts, cast.event, message).if_open(facts, cast.event, severity).lowered_by(exception);
        // An honest administrator loses what users have paid in just the same.
        if is_funds && !facts.origin(cast.value).contains(Origin::ARGUMENT) {
            report.severity(severity);
        }
    }
}

fn cast_of_amount<'f>(facts: &Facts, event: &'f Event) -> Option<Cast<'f>> {
    let EventKind::Narrowing { value, from, to } = event.kind else { return None };
    let is_amount = !facts.terms.origin(value).intersects(Origin::HASHED | Origin::TIMESTAMP)
        && !from.signed
        && (MIN_BITS..256).contains(&to.bits)
        && to.bits != ADDRESS_BITS;
    let result = facts.terms.find(&Term::Narrow(to, value)).unwrap_or(value);
    is_amount.then_some(Cast { event, value, result, from, to })
}

fn is_chosen(facts: &Facts, cast: &Cast) -> bool {
    facts.is_open(cast.event) && facts.is_chosen(cast.value)
}

fn exception(facts: &Facts, cast: &Cast) -> Option<Exception> {
    let fits = |most: U256| most.min(cast.from.max()) <= cast.to.max();
    if fits(facts.proved_bounds(cast.event).max(cast.value)) {
        Some(FITS)
    } else if is_compared(facts, cast) {
        Some(COMPARED)
    } else {
        fits(facts.bounds(cast.event).max(cast.value)).then_some(MODERATE)
    }
}

/// `require(uint96(amount) == amount)` or `require(int128(amount) >= 0)`
fn is_compared(facts: &Facts, cast: &Cast) -> bool {
    let terms = &facts.terms;
    let is_round_trip = |comparison| match comparison {
        Comparison::Equal(left, right) => {
            let sides = [left, right].map(|side| terms.unfolded(side));
            sides.contains(&terms.unfolded(cast.value)) && sides.contains(&cast.result)
        }
        _ => false,
    };
    let is_checked = |step: &Event| {
        let atoms = facts.conditions(step.arm).flat_map(|condition| terms.atoms(condition, true));
        atoms.filter_map(|(atom, holds)| facts.comparison_in(atom, holds)).any(is_round_trip)
    };
    let keeps_result = |step: &&Event| {
        let kept = step.write().map(|write| write.value).or_else(|| Some(step.call()?.payment()?.amount));
        kept.is_some_and(|kept| facts.flows_into(cast.result, kept))
    };
    // A check of the sign does not notice bits that are cut off.
    let not_negative = Comparison::Order { less: TermId::ZERO, more: cast.result, is_strict: false };
    let changes_only_sign = cast.result == cast.value;
    if changes_only_sign {
        facts.comparisons(cast.event.arm).any(|comparison| comparison == not_negative)
    } else {
        is_checked(cast.event) || facts.after(cast.event).filter(keeps_result).all(is_checked)
    }
}

/// What a function stores or pays.
pub(super) fn kept_values(facts: &Facts, entry: EntryId) -> impl Iterator<Item = TermId> {
    let stored = facts.writes_in(entry).map(|(_, write)| write.value);
    stored.chain(facts.payments_in(entry).map(|(_, payment)| payment.amount))
}

/// `debt += uint96(amount); credit += amount;`
fn is_whole_used(facts: &Facts, cast: &Cast) -> bool {
    let inputs = facts.chosen_inputs(cast.value);
    let is_whole = |kept| facts.involves(kept, &inputs) && !facts.depends_on(kept, |id| id == cast.result);
    cast.result == cast.value || kept_values(facts, cast.event.entry).any(is_whole)
}

use miesc_sema::facts::{Ratio, Rounding};
use rustc_hash::FxHashSet;

use crate::places::place_in_contract;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "precision-loss",
    weakness: "precision-loss",
    explanation: "Reports a quotient that is multiplied, which multiplies what the division rounded away.\n\n\
        It is Medium when the divisor is large and the product is paid, sent or credited: another amount with no \
        scaling, a whole token, or a duration. So is a quotient that is kept as a reward for each share. Otherwise it \
        is Low.\n\n\
        It lets pass rounding to a multiple, as in `x / n * n`, a count of whole periods, and a numerator that was \
        scaled up first.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const ROUNDS_TO_MULTIPLE: Exception =
    Exception::proved("rounds-to-multiple", "the quotient is multiplied by its own divisor");
const SCALED_FIRST: Exception = Exception::proved("scaled-first", "the numerator is multiplied before the division");
const WHOLE_PERIODS: Exception = Exception::proved("whole-periods", "the quotient counts whole periods of time");
const SCALED_DOWN: Exception =
    Exception::proved("scaled-down", "what uses the rate divides it again, so it is a fixed-point number");

const WHOLE_TOKEN: u64 = 10_u64.pow(18);

fn check(facts: &Facts, out: &mut Sink) {
    check_products(facts, out);
    check_rates(facts, out);
}

fn operations<'f>(facts: &'f Facts) -> impl Iterator<Item = (&'f Event, &'f Arithmetic)> {
    facts.events.iter().filter_map(|event| Some((event, event.arithmetic()?)))
}

/// `held / total * pot`
fn check_products(facts: &Facts, out: &mut Sink) {
    for (event, product) in operations(facts).filter(|(_, operation)| operation.op == Op::Mul) {
        if !facts.usage(product.result).intersects(Usage::STORED | Usage::SENT | Usage::RETURNED) {
            continue;
        }
        for (quotient, factor) in [(product.left, product.right), (product.right, product.left)] {
            let Some(ratio) = facts.ratio(quotient) else { continue };
            let Some(division) = division_of(facts, event, &ratio) else { continue };
            if is_bit_twiddling(facts, event, division, factor) {
                continue;
            }
            // `require(used <= term); used / term` is zero or one, however both are scaled.
            let is_fraction =
                division.arithmetic().is_some_and(|it| facts.proved_bounds(division).at_most(it.left, it.right));
            if out.lets_pass(facts, event, product_exception(facts, &ratio, factor, is_fraction)) {
                continue;
            }
            let is_coarse = is_fraction || has_large_divisor(facts, &ratio, factor);
            let cause = place_in_contract(facts, division);
            let rounded = if ratio.rounding == Rounding::Down { "rounded down" } else { "rounded" };
            out.call(facts, event, format!("{} is {rounded} before it is multiplied", quote(facts.model, cause)))
                .caused_by(cause)
                .severity(if is_coarse && is_settled_on(facts, event, product.result) { Medium } else { Low })
                .note(facts, division, "the remainder is lost here");
        }
    }
}

/// `held / totalHeld`, `amount / 1e18`, or `reward / duration` for each second. Basis points lose only dust.
fn has_large_divisor(facts: &Facts, ratio: &Ratio, factor: TermId) -> bool {
    let terms = &facts.terms;
    let is_variable = |value| terms.constant(value).is_none();
    // A product of two fixed-point numbers has a scale too many, which the division only takes off.
    let is_product = |id| terms.operands_of(Op::Mul, id).is_some_and(|(a, b)| is_variable(a) && is_variable(b));
    let is_whole_token = terms.constant(ratio.divisor).is_some_and(|it| it == U256::from(WHOLE_TOKEN))
        && !facts.is_made_from(ratio.factors[0], is_product);
    let is_elapsed = |id| terms.operands_of(Op::Sub, id).is_some() && terms.origin(id).contains(Origin::TIMESTAMP);
    let is_supply = facts.answers_in(ratio.divisor).any(|(_, call)| call.is("totalSupply", 0));
    // `(reward * 1e18 + carried) / total`
    let is_scaling = |id| terms.operands_of(Op::Mul, id).is_some_and(|(a, b)| !is_variable(a) || !is_variable(b));
    let is_large = is_running_total(facts, ratio.divisor) || is_supply;
    let is_rate = facts.alternatives(factor).into_iter().any(is_elapsed) && !facts.flows_into(ratio.divisor, factor);
    is_whole_token || (is_large || is_rate) && !facts.is_made_from(ratio.factors[0], is_scaling)
}

fn is_settled_on(facts: &Facts, event: &Event, value: TermId) -> bool {
    facts.after(event).any(|step| match &step.kind {
        EventKind::Call(call) if !call.read_only => {
            call.args.iter().chain(&call.value).any(|&arg| facts.flows_into(value, arg))
        }
        EventKind::Write(write) => facts.accumulates(write) && facts.flows_into(value, write.value),
        _ => false,
    })
}

fn division_of<'f>(facts: &'f Facts, product: &'f Event, ratio: &Ratio) -> Option<&'f Event> {
    facts.before(product).rfind(|earlier| earlier.arithmetic().is_some_and(|it| it.result == ratio.quotient))
}

/// A library's assembly divides and multiplies to shift bits and to find inverses, and `x * toUint(flag)` is a branch.
fn is_bit_twiddling(facts: &Facts, product: &Event, division: &Event, factor: TermId) -> bool {
    let in_assembly = division.arithmetic().is_some_and(|it| it.in_assembly);
    facts.terms.sort(factor) == Sort::Bool
        || in_assembly && facts.in_library(product) && division.frame == product.frame
}

fn product_exception(facts: &Facts, ratio: &Ratio, factor: TermId, is_fraction: bool) -> Option<Exception> {
    let is_time = facts.origin(ratio.factors[0]).intersects(Origin::BLOCK | Origin::STORED_TIME);
    if facts.terms.unfolded(factor) == ratio.divisor {
        Some(ROUNDS_TO_MULTIPLE)
    } else if ratio.is_scaled() && !is_fraction {
        Some(SCALED_FIRST)
    } else {
        (is_time && !facts.origin(factor).contains(Origin::BY_SENDER)).then_some(WHOLE_PERIODS)
    }
}

/// `perShare += reward / total`, which holdings multiply. If it were scaled up, they would divide too.
fn check_rates(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let mut judged = FxHashSet::default();
    for (event, write) in facts.writes().filter(|(event, _)| facts[event.entry].kind == EntryKind::External) {
        let added = facts.change(write).map(|change| change.added).unwrap_or_default();
        let mut ratios = added.into_iter().flat_map(|added| facts.ratios(added));
        let Some(rate) = ratios.find(|rate| is_running_total(facts, rate.divisor)) else { continue };
        if !judged.insert(facts.cell(write.place)) {
            continue;
        }
        let is_rate = |term| facts.sources(term).any(|place| facts.may_alias(place, write.place));
        let is_holding = |term| terms.loaded(term).is_some() && terms.origin(term).intersects(Origin::LOOKED_UP);
        let applies_rate = |(_, it): &(&Event, &Arithmetic)| {
            it.op == Op::Mul && (is_rate(it.left) && is_holding(it.right) || is_holding(it.left) && is_rate(it.right))
        };
        let Some((product, _)) = operations(facts).find(applies_rate) else { continue };
        let exception = if rate.is_scaled() && terms.constant(rate.factors[1]).is_some() {
            Some(SCALED_FIRST)
        } else {
            operations(facts)
                .any(|(_, it)| matches!(it.op, Op::Div | Op::Shr) && is_rate(it.left))
                .then_some(SCALED_DOWN)
        };
        if !out.lets_pass(facts, event, exception) {
            let message = format!(
                "`{}` grows by a quotient that is not scaled up, and so is often zero",
                facts.show(write.place)
            );
            out.call(facts, event, message).severity(Medium).note(facts, product, "holdings multiply it here");
        }
    }
}

fn is_running_total(facts: &Facts, term: TermId) -> bool {
    facts.sources(term).any(|place| facts.updaters(place).any(|(_, write)| facts.accumulates(write)))
}

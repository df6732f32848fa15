use rustc_hash::FxHashSet;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "precision-loss",
    weakness: "precision-loss",
    explanation: "Reports a quotient that is multiplied, which multiplies what the division rounded away.\n\n\
        It is Medium when two amounts are divided with no scaling and the product is paid out, or the quotient \
        is kept as a reward for each share. Otherwise it is Low.\n\n\
        It lets pass rounding to a multiple, as in `x / n * n`, and a numerator that was scaled up first.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    check_products(facts, out);
    check_rates(facts, out);
}

fn check_products(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, product) in
        facts.events.iter().filter_map(|event| Some((event, event.arithmetic().filter(|it| it.op == Op::Mul)?)))
    {
        for (quotient, factor) in [(product.left, product.right), (product.right, product.left)] {
            let Some((numerator, divisor)) = terms.operands_of(Op::Div, quotient) else { continue };
            let is_scaled = terms.operands_of(Op::Mul, numerator).is_some();
            let counts_periods = facts.origin(numerator).intersects(Origin::BLOCK | Origin::STORED_TIME)
                && !facts.origin(factor).contains(Origin::BY_SENDER);
            if factor == divisor
                || is_scaled
                || counts_periods
                || !facts.usage(product.result).intersects(Usage::STORED | Usage::SENT | Usage::RETURNED)
            {
                continue;
            }
            let Some(division) =
                facts.before(event).rfind(|it| it.arithmetic().is_some_and(|it| it.result == quotient))
            else {
                continue;
            };
            // A maths library's assembly drops remainders on purpose, as in `div(year, 400)` or the steps of `mulDiv`.
            let in_assembly = division.arithmetic().is_some_and(|it| it.in_assembly);
            if in_assembly && facts.in_library(division) && division.frame == event.frame {
                continue;
            }
            let is_fraction = || facts.bounds(division).at_most(numerator, divisor);
            let is_paid = facts
                .payments_in(event.entry)
                .any(|(_, payment)| terms.ingredients(payment.amount).contains(&product.result));
            let written = quote(facts.model, crate::places::place_in_contract(facts, division));
            out.call(facts, event, format!("{written} is rounded down before it is multiplied"))
                .severity(if is_paid && (varies(facts, divisor) || is_fraction()) { Medium } else { Low })
                .note(facts, division, "the remainder is lost here");
        }
    }
}

/// A reward for each share adds up in storage, and holdings multiply it. If it were scaled up, they would divide too.
fn check_rates(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let mut judged = FxHashSet::default();
    for (event, write) in facts.writes().filter(|(event, _)| facts[event.entry].kind == EntryKind::External) {
        let Some((a, b)) = terms.operands_of(Op::Add, write.value).filter(|it| it.0 == write.old || it.1 == write.old)
        else {
            continue;
        };
        let Some((reward, shares)) = terms.operands_of(Op::Div, if a == write.old { b } else { a }) else { continue };
        if terms.operands_of(Op::Mul, reward).is_some_and(|(_, factor)| terms.constant(factor).is_some())
            || !judged.insert(facts.cell(write.place))
        {
            continue;
        }
        let is_rate = |term| facts.sources(term).any(|place| facts.may_alias(place, write.place));
        let is_holding = |term| terms.loaded(term).is_some() && terms.origin(term).intersects(Origin::LOOKED_UP);
        let operations = || facts.events.iter().filter_map(|step| Some((step, step.arithmetic()?)));
        let applies = |(_, it): &(&Event, &Arithmetic)| {
            it.op == Op::Mul && (is_rate(it.left) && is_holding(it.right) || is_holding(it.left) && is_rate(it.right))
        };
        let scales_down = |(_, it): (&Event, &Arithmetic)| matches!(it.op, Op::Div | Op::Shr) && is_rate(it.left);
        if varies(facts, shares)
            && let Some((product, _)) = operations().find(applies)
            && !operations().any(scales_down)
        {
            let message = format!(
                "`{}` grows by a quotient that is not scaled up, and so is often zero",
                facts.show(write.place)
            );
            out.call(facts, event, message).severity(Medium).note(facts, product, "holdings multiply it here");
        }
    }
}

fn varies(facts: &Facts, term: TermId) -> bool {
    facts.sources(term).any(|place| facts.updaters(place).any(|(_, write)| facts.accumulates(write)))
}

use crate::prelude::*;
use crate::sink::quote;

pub(crate) const RULE: Rule = Rule {
    name: "precision-loss",
    weakness: "precision-loss",
    explanation: "Reports a quotient that is multiplied, which multiplies what the division rounded away.\n\n\
        It is Medium when two amounts are divided with no scaling and the product is paid out, and Low otherwise.\n\n\
        It lets pass rounding to a multiple, as in `x / n * n`, and a numerator that was scaled up first.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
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
            let varies = |term| {
                facts.sources(term).any(|place| facts.updaters(place).any(|(_, write)| facts.accumulates(write)))
            };
            let is_paid = facts
                .payments_in(event.entry)
                .any(|(_, payment)| terms.ingredients(payment.amount).contains(&product.result));
            let written = quote(facts.model, crate::sink::place_in_contract(facts, division));
            out.call(facts, event, format!("{written} is rounded down before it is multiplied"))
                .severity(if is_paid && varies(divisor) { Medium } else { Low })
                .note(facts, division, "the remainder is lost here");
        }
    }
}

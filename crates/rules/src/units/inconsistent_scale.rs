use std::collections::BTreeMap;

use super::power_of_ten;
use crate::consistency::is_setting;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "inconsistent-scale",
    weakness: "unit-mismatch",
    explanation: "Reports a rate that is divided by one power of ten in one place, and by another elsewhere.\n\n\
        A fee of 50 is half a percent over 10,000 and a half over 100, so one of the two is wrong.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

/// Larger scales belong to prices, which are rightly converted to the decimals of different tokens.
const MAX_RATE_DIGITS: usize = 6;

fn check(facts: &Facts, out: &mut Sink) {
    // By the cell of a rate and the digits of its scale, the places that use it so.
    let mut uses: BTreeMap<TermId, BTreeMap<usize, BTreeMap<Loc, &Event>>> = BTreeMap::new();
    for event in &facts.events {
        let Some(division) = event.arithmetic().filter(|it| it.op == Op::Div) else { continue };
        if let Some((digits, rate)) =
            power_of_ten(facts, division.right).and_then(|it| Some((it, rate_in(facts, division.left)?)))
        {
            uses.entry(facts.cell(rate)).or_default().entry(digits).or_default().entry(event.loc).or_insert(event);
        }
    }
    for (rate, scales) in uses.into_iter().filter(|(_, it)| it.len() > 1 && it.keys().any(|&it| it <= MAX_RATE_DIGITS))
    {
        let mut scales: Vec<_> = scales
            .into_iter()
            .filter_map(|(digits, places)| Some((places.len(), digits, places.into_values().next()?)))
            .collect();
        scales.sort_by_key(|&(count, digits, _)| (count, digits));
        let [(_, odd_digits, odd), .., (_, digits, example)] = scales[..] else { continue };
        let rate = naming::variable_name(facts, rate);
        out.call(facts, odd, format!("`{rate}` is divided by 1e{odd_digits} here, and by 1e{digits} elsewhere")).note(
            facts,
            example,
            format!("this divides it by 1e{digits}"),
        );
    }
}

/// The one setting in `amount * feeRate`.
fn rate_in(facts: &Facts, product: TermId) -> Option<TermId> {
    let (left, right) = facts.terms.operands_of(Op::Mul, product)?;
    let setting = |value| facts.terms.loaded(value).filter(|&place| is_setting(facts, place));
    // A constant or a further factor brings a scale of its own.
    let is_amount = |value| facts.terms.constant(value).is_none() && facts.terms.operands_of(Op::Mul, value).is_none();
    match (setting(left), setting(right)) {
        (Some(rate), None) if is_amount(right) => Some(rate),
        (None, Some(rate)) if is_amount(left) => Some(rate),
        _ => None,
    }
}

//! Numbers whose decimals, scales or units do not fit together.

pub(crate) mod assumed_decimals;
pub(crate) mod inconsistent_scale;
pub(crate) mod misused_decimals;
pub(crate) mod mixed_clocks;

use crate::prelude::*;

/// The exponent of a constant that is a power of ten, from ten on.
fn power_of_ten(facts: &Facts, value: TermId) -> Option<usize> {
    let number = facts.terms.constant(value)?;
    let exponent = number.checked_log10().filter(|&it| it > 0)?;
    (U256::from(10).pow(U256::from(exponent)) == number).then_some(exponent)
}

/// Whether the contract ever asks for decimals, or raises ten to a power that it is told.
fn allows_for_decimals(facts: &Facts) -> bool {
    facts.events.iter().any(|event| {
        event.call().is_some_and(|call| call.is("decimals", 0))
            || event.arithmetic().is_some_and(|it| it.op == Op::Pow && facts.terms.constant(it.right).is_none())
    })
}

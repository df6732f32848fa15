use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "squared-price",
    weakness: "integer-overflow",
    explanation: "Reports a Uniswap v3 pool's `sqrtPriceX96` that is squared within 256 bits.\n\n\
        It has 160 bits, so the product reverts for prices that real pools have.\n\n\
        It lets pass a price that is known to fit in 128 bits, and a `mulDiv` that works with 512.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const FITS: Exception = Exception::proved("fits", "the price is below 2^128 here");

fn check(facts: &Facts, out: &mut Sink) {
    for (reading, call) in facts.calls().filter(|(_, call)| call.is("slot0", 0)) {
        let Some(price) = facts.terms.find(&Term::Part(call.returned, TermId::ZERO)) else { continue };
        let is_price = |value| facts.alternatives(value)[..] == [price];
        for event in facts.after(reading) {
            let Some(step) = event.arithmetic().filter(|it| !it.deliberate && is_price(it.left)) else { continue };
            let is_square = step.op == Op::Mul && is_price(step.right)
                || step.op == Op::Pow && facts.terms.constant(step.right) == Some(U256::from(2));
            if is_square
                && !out.lets_pass(
                    facts,
                    event,
                    (facts.proved_bounds(event).max(price).bit_len() <= 128).then_some(FITS),
                )
            {
                let message = format!("the square of the price from `{}` can need 320 bits", facts.show(call.target));
                out.call(facts, event, message).severity(Medium).caused_by(reading.loc);
            }
        }
    }
}

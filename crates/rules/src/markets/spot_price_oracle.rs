use crate::prelude::*;
use miesc_sema::interfaces::exchanges::{is_spot_quote, trade};

pub(crate) const RULE: Rule = Rule {
    name: "spot-price-oracle",
    weakness: "spot-price-oracle",
    explanation: "Reports a pool's reserves, balances or current price taken as the value of something.\n\n\
        A flash loan moves these within one transaction. It is High when the price decides what the caller is paid or \
        credited, and Medium when a view hands it on.\n\n\
        It lets pass a quote for a trade on that pool, a time-weighted average, and a price that is held to a feed's.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let is_average = |call: &Call| {
            call.is("observe", 1) || call.is("price0CumulativeLast", 0) || call.is("price1CumulativeLast", 0)
        };
        let is_quoted = |pool| facts.calls_in(entry.id).any(|(_, quote)| is_spot_quote(quote) && quote.target == pool);
        let trades = |call: &Call| match call.name.as_deref() {
            Some("swap") => true,
            Some("mint" | "burn") => is_quoted(call.target),
            _ => trade(facts, call).is_some(),
        };
        let quotes = || facts.events_of(entry.id).iter().filter_map(|event| spot_price(facts, event));
        if quotes().next().is_none() || facts.calls_in(entry.id).any(|(_, call)| is_average(call) || trades(call)) {
            continue;
        }
        for (quote, price) in quotes().filter(|(quote, _)| !is_held_to_feed(facts, quote)) {
            let has = |term| facts.terms.ingredients(term).contains(&price);
            let settles = |step: &&Event| {
                step.write().is_some_and(|write| has(write.value))
                    || step
                        .call()
                        .is_some_and(|call| !call.read_only && call.args.iter().chain(&call.value).any(|&it| has(it)))
            };
            let function = facts.name(entry.id);
            if let Some(effect) = facts.after(quote).find(settles) {
                out.call(
                    facts,
                    quote,
                    format!(
                        "`{function}` settles at a pool's current price, which the caller can move with a flash loan"
                    ),
                )
                .if_open(facts, effect, High)
                .note(facts, effect, "the price takes effect here");
            } else if has(entry.returned)
                && quote.call().is_some_and(|call| {
                    !facts.terms.origin(call.target).contains(Origin::HASHED) && call.args.is_empty()
                })
            {
                out.call(
                    facts,
                    quote,
                    format!("`{function}` returns a pool's current price, which anyone can move with a flash loan"),
                )
                .severity(Medium)
                .doubt(0.7);
            }
        }
    }
}

/// Whether the price, before any amount is valued at it, has to be near or below a feed's.
fn is_held_to_feed(facts: &Facts, quote: &Event) -> bool {
    let terms = &facts.terms;
    let from_pool = |term| facts.answers_in(term).any(|(look, _)| look.id == quote.id);
    let from_feed = |term| facts.answers_in(term).any(|(_, call)| call.is("latestRoundData", 0));
    let caps = |(atom, holds)| match (&terms[atom], holds) {
        (&Term::Binary(Op::Lt, less, more), true) | (&Term::Binary(Op::Lt, more, less), false) => {
            from_pool(less) && from_feed(more) && !terms.origin(atom).intersects(Origin::CALLER | Origin::LOOKED_UP)
        }
        _ => false,
    };
    facts.after(quote).any(|step| {
        matches!(step.kind, EventKind::Condition(condition, Test::Require) if terms.atoms(condition, true).any(caps))
    })
}

/// The call that reads a pool, and the price that a step makes of it.
fn spot_price<'f>(facts: &'f Facts, event: &'f Event) -> Option<(&'f Event, TermId)> {
    if let Some(call) = event.call() {
        return (is_spot_quote(call) && !call.args.is_empty()).then_some((event, call.returned));
    }
    let operation = event.arithmetic().filter(|it| matches!(it.op, Op::Div | Op::Mul))?;
    let quote = facts.answers_in(operation.result).find(|(_, call)| is_spot_quote(call) && call.args.is_empty());
    let holder = |term| {
        facts
            .answers_in(term)
            .find(|(_, call)| call.invokes(erc20::BALANCE_OF) && facts.terms.loaded(call.args[0]).is_some())
    };
    let ratio = holder(operation.left)
        .zip(holder(operation.right))
        .filter(|((_, a), (_, b))| operation.op == Op::Div && a.args == b.args && a.target != b.target);
    quote.or(ratio.map(|(first, _)| first)).map(|(quote, _)| (quote, operation.result))
}

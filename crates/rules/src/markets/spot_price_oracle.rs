use miesc_sema::facts::Comparison;
use miesc_sema::interfaces::exchanges::{is_average, is_simulation, is_spot_quote, trade};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "spot-price-oracle",
    weakness: "spot-price-oracle",
    explanation: "Reports a pool's reserves, balances or current price taken as the value of something.\n\n\
        A flash loan moves these within one transaction. It is High when the price decides what the caller is paid or \
        credited, and Medium when a view hands it on.\n\n\
        It lets pass a quote for a trade that the function makes, a quote that only goes into another quote, a \
        time-weighted average, and a price that is held to a feed's or to an average.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const QUOTES_OWN_TRADE: Exception = Exception::proved("quotes-own-trade", "the function trades at this quote");
const ONLY_QUOTES: Exception = Exception::proved("only-quotes", "the quote only goes into a simulated trade");
const PREVIEWS_TRADE: Exception =
    Exception::proved("previews-trade", "the function only tells what a trade of the caller's amount would give");
const AVERAGED: Exception = Exception::proved("averaged", "the price only extends a time-weighted average");
const HELD_TO_REFERENCE: Exception =
    Exception::proved("held-to-reference", "the price may not rise far above a feed's or an average");
const CALLEE_ONLY_QUOTES: Exception = Exception::assumed(
    "callee-only-quotes",
    "the call only gives a quote, since the function just returns its answer and names no account",
);

/// The call that reads a pool, and a price that is made of its answer.
#[derive(Clone, Copy)]
struct Spot<'f> {
    event: &'f Event,
    call: &'f Call,
    price: TermId,
}

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        if !facts.calls_in(entry.id).any(|(_, call)| reads_pool(call)) {
            continue;
        }
        let mut settled = Vec::new();
        for spot in facts.events_of(entry.id).iter().filter_map(|event| spot_price(facts, event)) {
            if !settled.contains(&spot.event.id) && examine(facts, entry, spot, out) {
                settled.push(spot.event.id);
            }
        }
    }
}

fn reads_pool(call: &Call) -> bool {
    is_spot_quote(call) || is_simulation(call) || call.invokes(erc20::BALANCE_OF)
}

/// Tells whether the price takes effect, so that nothing else made of the same answer needs a look.
fn examine(facts: &Facts, entry: &Entry, spot: Spot, out: &mut Sink) -> bool {
    let mut effects: Vec<_> = facts.after(spot.event).filter(|step| takes_effect(facts, step, spot.price)).collect();
    effects.sort_by_key(|effect| effect_exception(facts, entry, effect).map(|it| it.is_proved));
    let effect = effects.first().copied();
    let is_returned = facts.flows_into(spot.price, entry.returned)
        // A quote for an amount, or from a pool whose address is computed, is a router's service to front ends.
        && spot.call.args.is_empty()
        && !facts.terms.origin(spot.call.target).contains(Origin::HASHED);
    if effect.is_none() && !is_returned {
        return false;
    }
    let exception = exception(facts, entry, spot).or_else(|| match effect {
        Some(effect) => effect_exception(facts, entry, effect),
        None => previews_trade(facts, spot).then_some(PREVIEWS_TRADE),
    });
    if out.lets_pass(facts, spot.event, exception) {
        return effect.is_some();
    }
    let function = facts.name(entry.id);
    let Some(effect) = effect else {
        let message = format!("`{function}` returns a pool's current price, which anyone can move with a flash loan");
        out.call(facts, spot.event, message).severity(Medium).doubt(0.7);
        return false;
    };
    let message =
        format!("`{function}` settles at a pool's current price, which the caller can move with a flash loan");
    let report = out.call(facts, spot.event, message).if_open(facts, effect, High).lowered_by(exception);
    report.note(facts, effect, "the price takes effect here");
    true
}

/// `return amount * reserveOut / (reserveIn + amount);` A valuation has no amount in its divisor.
fn previews_trade(facts: &Facts, spot: Spot) -> bool {
    let mut divisions = facts.after(spot.event).filter_map(Event::arithmetic).filter(|it| it.op == Op::Div);
    divisions.any(|division| {
        facts.flows_into(spot.call.returned, division.right)
            && facts.inputs_of(division.right).iter().any(|&input| matches!(facts.terms.sort(input), Sort::Int(_)))
    })
}

fn takes_effect(facts: &Facts, step: &Event, price: TermId) -> bool {
    match &step.kind {
        EventKind::Write(write) => facts.flows_into(price, write.value),
        EventKind::Call(call) if !call.read_only => {
            call.args.iter().chain(&call.value).any(|&arg| facts.flows_into(price, arg))
        }
        _ => false,
    }
}

/// `return quoter.quoteExactInput(path, pool.get_dy(0, 1, amount));`
fn effect_exception(facts: &Facts, entry: &Entry, effect: &Event) -> Option<Exception> {
    let call = effect.call().filter(|call| call.payment().is_none())?;
    if is_simulation(call) {
        return Some(ONLY_QUOTES);
    }
    let names_account = call.args.iter().any(|&arg| arg == TermId::THIS || facts.is_caller(arg));
    let does_nothing_else = facts.writes_in(entry.id).next().is_none() && facts.payments_in(entry.id).next().is_none();
    (does_nothing_else && !names_account && facts.flows_into(call.returned, entry.returned))
        .then_some(CALLEE_ONLY_QUOTES)
}

fn exception(facts: &Facts, entry: &Entry, spot: Spot) -> Option<Exception> {
    if facts.calls_in(entry.id).any(|(_, call)| trades_at(facts, call, spot) && !pays_apart_from(facts, call, spot)) {
        Some(QUOTES_OWN_TRADE)
    } else if is_held_to_reference(facts, spot) {
        Some(HELD_TO_REFERENCE)
    } else {
        extends_average(facts, entry, spot).then_some(AVERAGED)
    }
}

/// `pair.swap(0, amountOut, to, "")` on the quoted pool, or a router's trade for an amount made of the quote.
fn trades_at(facts: &Facts, call: &Call, spot: Spot) -> bool {
    let terms = &facts.terms;
    let pool = if spot.call.invokes(erc20::BALANCE_OF) { spot.call.args[0] } else { spot.call.target };
    let is_pool = |account| terms.earlier(account) == terms.earlier(pool);
    let is_quoted =
        |amount| facts.flows_into(spot.price, amount) || facts.depends_on(amount, |id| id == spot.call.returned);
    let uses_quote = call.args.iter().chain(&call.value).any(|&arg| is_quoted(arg));
    match call.name.as_deref() {
        Some("swap") if uses_quote => true,
        // `pairFor(a, b).mint(to)`, after `pairFor(a, b).getReserves()`. Each look-up is a value of its own.
        Some("mint") if !is_pool(call.target) && is_same_type(facts, call, spot.call) => {
            facts.payments_in(spot.event.entry).any(|(_, it)| it.to == call.target && is_quoted(it.amount))
        }
        // A pair is paid first: `token.transfer(pair, amountIn); pair.mint(to);`
        Some("swap" | "mint" | "burn") if is_pool(call.target) => {
            uses_quote || facts.payments_in(spot.event.entry).any(|(_, it)| is_pool(it.to) && is_quoted(it.amount))
        }
        _ => uses_quote && trade(facts, call).is_some(),
    }
}

fn is_same_type(facts: &Facts, left: &Call, right: &Call) -> bool {
    let contract = |call: &Call| facts.model[call.declaration?].site.contract;
    contract(left).is_some() && contract(left) == contract(right)
}

/// Whether the caller is paid or credited an amount at the price that the trade does not deliver.
fn pays_apart_from(facts: &Facts, trade: &Call, spot: Spot) -> bool {
    let is_quoted = |amount| facts.flows_into(spot.call.returned, amount);
    // `msg.value - cost`
    let is_change = |amount| facts.terms.operands_of(Op::Sub, amount).is_some_and(|(whole, _)| !is_quoted(whole));
    let is_delivered = |amount| {
        trade.args.contains(&TermId::THIS) && trade.args.iter().any(|&arg| facts.alternatives(arg).contains(&amount))
    };
    let entry = spot.event.entry;
    let paid = facts.payments_in(entry).filter(|(_, it)| it.from == TermId::THIS && facts.is_caller(it.to));
    let own_records =
        facts.writes_in(entry).filter(|(_, it)| facts.terms.keys(it.place).any(|key| facts.is_caller(key)));
    let credited = own_records.filter_map(|(_, write)| facts.change(write)).flat_map(|change| change.added);
    let mut amounts = paid.map(|(_, payment)| payment.amount).chain(credited);
    amounts.any(|amount| is_quoted(amount) && !is_change(amount) && !is_delivered(amount))
}

/// `require(price <= feedPrice * 101 / 100)`, before any amount is valued at the price.
fn is_held_to_reference(facts: &Facts, spot: Spot) -> bool {
    let from_pool = |term| facts.depends_on(term, |id| id == spot.call.returned);
    let from_average = |term| facts.depends_on_answer(term, |_, call| is_average(call));
    let from_feed = |term| facts.answers_in(term).any(|(_, call)| call.is("latestRoundData", 0));
    let caps_price = |(atom, holds)| match facts.comparison_in(atom, holds) {
        Some(Comparison::Order { less, more, .. }) => {
            from_pool(atom) && from_average(atom)
                || from_pool(less)
                    && (from_feed(more) || from_feed(less))
                    && !facts.terms.origin(atom).intersects(Origin::CALLER | Origin::LOOKED_UP)
        }
        _ => false,
    };
    facts.events_of(spot.event.entry).iter().any(|step| {
        matches!(step.kind, EventKind::Condition(condition, Test::Require) if facts.terms.atoms(condition, true).any(caps_price))
    })
}

/// `cumulative = pair.price0CumulativeLast() + reserve1 / reserve0 * elapsed`
fn extends_average(facts: &Facts, entry: &Entry, spot: Spot) -> bool {
    let is_averaged =
        |value| facts.flows_into(spot.price, value) && facts.depends_on_answer(value, |_, call| is_average(call));
    facts.calls_in(entry.id).any(|(_, call)| is_average(call))
        && facts.events_of(entry.id).iter().filter_map(Event::arithmetic).any(|it| is_averaged(it.result))
}

fn spot_price<'f>(facts: &'f Facts, event: &'f Event) -> Option<Spot<'f>> {
    // `router.getAmountsOut(amount, path)`
    if let Some(call) = event.call() {
        let quotes_amount = is_spot_quote(call) && !call.args.is_empty() || is_simulation(call);
        return quotes_amount.then_some(Spot { event, call, price: call.returned });
    }
    let operation = event.arithmetic().filter(|it| matches!(it.op, Op::Div | Op::Mul))?;
    if !facts.terms.origin(operation.result).contains(Origin::RETURNED) {
        return None;
    }
    let reserves = facts.answers_in(operation.result).find(|(_, call)| is_spot_quote(call) && call.args.is_empty());
    let (event, call) = reserves.or_else(|| ratio_of_balances(facts, operation))?;
    Some(Spot { event, call, price: operation.result })
}

/// `usdc.balanceOf(pool) * 1e18 / weth.balanceOf(pool)`
fn ratio_of_balances<'f>(facts: &'f Facts, operation: &Arithmetic) -> Option<(&'f Event, &'f Call)> {
    let terms = &facts.terms;
    let balance_in = |term| {
        facts.answers_in(term).find(|(_, call)| call.invokes(erc20::BALANCE_OF) && terms.loaded(call.args[0]).is_some())
    };
    let ((event, first), (_, second)) = balance_in(operation.left).zip(balance_in(operation.right))?;
    let is_one_pool = terms.earlier(first.args[0]) == terms.earlier(second.args[0]);
    let is_one_token = terms.earlier(first.target) == terms.earlier(second.target);
    (operation.op == Op::Div && is_one_pool && !is_one_token).then_some((event, first))
}

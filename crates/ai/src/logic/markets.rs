//! Bugs in shares, prices and trades.

use miesc_findings::Check;
use miesc_sema::Facts;
use miesc_sema::interfaces::erc20;
use miesc_sema::interfaces::exchanges::{is_spot_quote, trade};
use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
use miesc_sema::trace::{Call, Event};

use super::Bug;
use super::case::{Case, Confirmed, Named, payment};

pub(super) const FIRST_DEPOSIT: Bug = Bug {
    check: Check {
        name: "first-deposit",
        weakness: "share-inflation",
        explanation: "A model finds a function that mints shares. It is confirmed if the supply is compared with zero, \
            the deposit is divided by a balance that anyone can add to, and no shares are locked, virtual or required.",
    },
    filter: |facts, step| facts.is_open(step) && step.arithmetic().is_some_and(|it| it.op == Op::Div),
    scenario: "it mints shares for a deposit",
    property: "When there are no shares yet, the depositor gets as many as they pay in, and can then raise the price \
        of a share so far that later deposits get none.",
    roles: [
        ("supply", "the variable or call that gives the total of all shares"),
        ("deposit", "the variable that holds the amount paid in"),
    ],
    confirm: first_deposit,
};

fn first_deposit<'f>(case: &Case<'f>, [supply, deposit]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    let (terms, tests) = (&case.terms, case.tests());
    let zero_test = |&atom: &TermId| terms.operands_of(Op::Eq, atom).filter(|&(_, other)| other == TermId::ZERO);
    let (total, _) = tests.iter().filter_map(zero_test).find(|&(total, _)| {
        terms.loaded(total).is_some_and(|place| terms.keys(place).next().is_none()) && case.carries(supply, total)
    })?;
    let has_offset = |term| terms.operands_of(Op::Add, term).is_some_and(|(_, it)| terms.constant(it).is_some());
    let (step, shares) = case.steps().iter().find_map(|step| {
        let division = step.arithmetic().filter(|it| it.op == Op::Div && case.is_open(step))?;
        let is_priced = case.carries(deposit, division.left) && case.flows(total, division.left);
        (is_priced && case.is_holding(division.right) && !has_offset(division.right)).then_some((step, division.result))
    })?;
    let (mint, _) = case.writes().find(|(_, write)| {
        Some(write.place) == terms.loaded(total) && case.change(Op::Add, write).is_some_and(|it| case.flows(shares, it))
    })?;

    let is_fixed = |term| !terms.origin(term).intersects(Origin::CALLER | Origin::RETURNED | Origin::BALANCE);
    let locks_some = case.writes().any(|(_, write)| case.change(Op::Add, write).is_some_and(is_fixed));
    let mut comparisons = tests.iter().filter_map(|&atom| terms.operands_of(Op::Lt, atom));
    let has_minimum = comparisons.any(|(less, more)| terms.mentions(less, shares) && more != TermId::ZERO);
    let function = case.function();
    (!locks_some && !has_minimum).then(|| Confirmed {
        step,
        message: format!("the first depositor can raise the price of a share until `{function}` gives others none"),
        also: Some((mint, "the rounded shares are minted here")),
    })
}

pub(super) const MANIPULABLE_PRICE: Bug = Bug {
    check: Check {
        name: "manipulable-price",
        weakness: "spot-price-oracle",
        explanation: "A model finds a function that values a token. It is confirmed if the price is computed from a \
            pool's present reserves, balances or quote, and is stored or paid out, with no trade on that pool.",
    },
    filter: |facts, step| step.call().is_some_and(|call| reads_pool(facts, call)),
    scenario: "it works out the price or value of a token, or of a share in a pool",
    property: "The price comes from a pool's present reserves, balances or quote, which a flash loan can move.",
    roles: [("source", "the call that reads the pool"), ("price", "the variable or expression that holds the price")],
    confirm: manipulable_price,
};

fn reads_pool(facts: &Facts, call: &Call) -> bool {
    let is_pool = |holder| facts.terms.loaded(holder).is_some() && !facts.origin(holder).intersects(Origin::LOOKED_UP);
    is_spot_quote(call) || call.invokes(erc20::BALANCE_OF) && is_pool(call.args[0])
}

fn manipulable_price<'f>(case: &Case<'f>, [source, price]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    let is_average = |call: &Call| call.is("observe", 1) || call.is("price0CumulativeLast", 0);
    let is_quoted = |pool| case.calls().any(|(_, quote)| is_spot_quote(quote) && quote.target == pool);
    let trades = |call: &Call| is_trade(case, call) || !call.read_only && is_quoted(call.target);
    if case.calls().any(|(_, call)| is_average(call) || trades(call)) {
        return None;
    }
    source.calls().filter(|(_, call)| reads_pool(case, call)).find_map(|(step, quote)| {
        // One balance is an amount. It takes a ratio of two answers to make a price.
        let is_ratio = |term| {
            let sides = case.terms.operands_of(Op::Div, term).filter(|_| case.flows(quote.returned, term));
            sides.is_some_and(|(above, below)| [above, below].iter().all(|&it| case.answers_in(it).next().is_some()))
        };
        let is_price = |part| is_ratio(part) || part == quote.returned && is_spot_quote(quote);
        let is_priced = |term| case.carries(price, term) && case.terms.ingredients(term).into_iter().any(is_price);
        let settles = |later: &&Event| {
            let amount = payment(later).map(|payment| payment.amount).or(later.write().map(|write| write.value));
            case.is_open(later) && amount.is_some_and(is_priced)
        };
        Some(Confirmed {
            step,
            message: format!("`{}` settles at a pool's present price, which a flash loan can move", case.function()),
            also: Some((case.facts.after(step).find(settles)?, "the price takes effect here")),
        })
    })
}

/// A call to a known exchange, or one that is named like it.
fn is_trade(facts: &Facts, call: &Call) -> bool {
    let name = call.name.as_deref().unwrap_or_default().to_ascii_lowercase();
    let is_named = ["swap", "exchange", "liquidity"].iter().any(|word| name.contains(word));
    trade(facts, call).is_some() || !call.read_only && is_named
}

pub(super) const FORCED_PURCHASE: Bug = Bug {
    check: Check {
        name: "forced-purchase",
        weakness: "missing-slippage",
        explanation: "A model finds a function that buys tokens on an exchange. It is confirmed if anyone can call it, \
            it spends the contract's own funds, and the minimum is the caller's choice or no real one.",
    },
    filter: |facts, step| facts.is_unguarded(step) && step.call().is_some_and(|call| trade(facts, call).is_some()),
    scenario: "it buys tokens on an exchange with the contract's own funds",
    property: "Anyone can start the purchase, after moving the price against it.",
    roles: [
        ("purchase", "the call to the exchange"),
        ("funds", "the variable or expression that holds the amount spent"),
    ],
    confirm: forced_purchase,
};

fn forced_purchase<'f>(case: &Case<'f>, [purchase, funds]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    let is_callers_money = case.steps().iter().any(|step| {
        payment(step).is_some_and(|it| it.from != TermId::THIS || case.flows(TermId::VALUE, it.amount))
            || step.write().is_some_and(|write| case.is_callers(write.place))
    });
    purchase.calls().filter(|(step, _)| case.is_unguarded(step) && !is_callers_money).find_map(|(step, call)| {
        let minimum = trade(case, call)?.minimum;
        let spent = call.ether().or(call.args.first().copied()).filter(|&spent| case.carries(funds, spent))?;
        let is_unchecked = || case.tests().into_iter().all(|atom| !case.terms.mentions(atom, minimum));
        let is_open = is_void(case, minimum) || matches!(case.terms[minimum], Term::Param(..)) && is_unchecked();
        let (function, spent) = (case.function(), case.show(spent));
        let message = format!("anyone can call `{function}` to spend `{spent}` at a price that they have moved");
        (is_open && !checks_proceeds(case, step)).then_some(Confirmed { step, message, also: None })
    })
}

fn is_void(case: &Case, minimum: TermId) -> bool {
    matches!(minimum, TermId::ZERO | TermId::ONE) || case.answers_in(minimum).any(|(_, quote)| is_spot_quote(quote))
}

/// Whether what the trade returns, or a balance that is read after it, is compared with anything.
fn checks_proceeds(case: &Case, trade: &Event) -> bool {
    let is_proceeds = |side| {
        case.answers_in(side).any(|(answer, _)| answer.id >= trade.id) || case.origin(side).contains(Origin::BALANCE)
    };
    let mut comparisons = case.tests().into_iter().filter_map(|atom| case.terms.operands_of(Op::Lt, atom));
    comparisons.any(|(left, right)| is_proceeds(left) || is_proceeds(right))
}

pub(super) const NO_SLIPPAGE_LIMIT: Bug = Bug {
    check: Check {
        name: "no-slippage-limit",
        weakness: "missing-slippage",
        explanation: "A model finds a function that swaps or adds liquidity. It is confirmed if the proceeds are not \
            checked, and the minimum is no real one or is a parameter that reaches no call and no condition.",
    },
    filter: |facts, step| step.call().is_some_and(|call| is_trade(facts, call)),
    scenario: "it swaps tokens, or adds or removes liquidity",
    property: "Nothing sets the least that the trade must return, so it accepts any price.",
    roles: [
        ("trade", "the call to the exchange"),
        ("limit", "the variable or number that should be the least it returns"),
    ],
    confirm: no_slippage_limit,
};

fn no_slippage_limit<'f>(case: &Case<'f>, [swap, limit]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    let is_ignored = |&value: &TermId| {
        matches!((&case.terms[value], case.terms.sort(value)), (Term::Param(..), Sort::Int(_)))
            && case.usage(value).is_empty()
    };
    let (step, call) = swap.calls().find(|(step, call)| {
        let has_no_limit = match trade(case, call) {
            Some(trade) => is_void(case, trade.minimum),
            None => is_trade(case, call) && limit.values.iter().any(is_ignored),
        };
        has_no_limit && !checks_proceeds(case, step)
    })?;
    let (function, callee) = (case.function(), call.name.as_deref()?);
    let message = format!("`{function}` calls `{callee}` with no real minimum, so others can take most of its value");
    Some(Confirmed { step, message, also: None })
}

use miesc_sema::facts::{Comparison, Ratio};
use miesc_sema::interfaces::exchanges::{is_simulation, is_spot_quote, trade};
use miesc_sema::trace::ArmId;

use crate::calls::outside::asks_own_balance;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-slippage",
    weakness: "missing-slippage",
    explanation: "Reports a trade that accepts any price.\n\n\
        The contract calls an exchange with a minimum of zero, with one taken from the same pool in the same \
        transaction, or with one that anyone may choose for the contract's own funds; or it is an exchange, and \
        gives its users no minimum. Others can then trade just before and after.\n\n\
        It lets pass a trade whose proceeds are checked afterwards, or go into a later trade that has a minimum.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

const PROCEEDS_CHECKED: Exception = Exception::proved("proceeds-checked", "the proceeds must reach a minimum");
const MINIMUM_ON_LAST_HOP: Exception =
    Exception::proved("minimum-on-last-hop", "the proceeds go into a later trade, whose minimum bounds the route");
const BALANCE_TRADED_ON: Exception =
    Exception::assumed("balance-traded-on", "the balance that a later trade sells, with a minimum, is these proceeds");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in &facts.entries {
        let mut blind = Vec::new();
        for (event, call) in facts.calls_in(entry.id).filter(|(event, call)| has_void_minimum(facts, event, call)) {
            let exception = exception(facts, event, call);
            if !out.lets_pass(facts, event, exception) {
                blind.push((event, call, exception));
            }
        }
        blind.sort_by_key(|(.., exception)| exception.is_some());
        let Some((&(event, call, exception), others)) = blind.split_first() else {
            check_own_curve(facts, entry, out);
            continue;
        };
        let (function, exchange) = (facts.name(entry.id), call.name.as_deref().unwrap_or_default());
        let message =
            format!("`{function}` calls `{exchange}` with no real minimum, so others can take most of its value");
        let report = out.call(facts, event, message).severity(Medium).lowered_by(exception);
        for (other, ..) in others {
            report.note(facts, other, "this has no minimum either");
        }
    }
}

fn has_void_minimum(facts: &Facts, event: &Event, call: &Call) -> bool {
    let Some(minimum) = trade(facts, call).map(|trade| trade.minimum) else { return false };
    matches!(minimum, TermId::ZERO | TermId::ONE)
        || matches!(facts.terms[minimum], Term::Apply(Builtin::Allocate, _))
        || facts.terms.origin(minimum) == Origin::ARGUMENT && is_for_others(facts, event, call)
        || facts.answers_in(minimum).any(|(_, quote)| is_spot_quote(quote) || is_simulation(quote))
}

/// Whether anyone can have the contract trade its own holdings, with nothing of theirs at stake.
fn is_for_others(facts: &Facts, event: &Event, call: &Call) -> bool {
    let is_own_balance = |&arg: &TermId| facts.answers_in(arg).any(|(_, query)| asks_own_balance(query));
    let is_theirs = |account| facts.terms.origin(account).intersects(Origin::CALLER);
    facts.is_unguarded(event)
        && call.args.iter().any(is_own_balance)
        && !facts.events_of(event.entry).iter().any(|step| matches!(step.kind, EventKind::Compute(TermId::VALUE)))
        && !call.args.iter().any(|&arg| facts.terms.sort(arg) == Sort::Address && is_theirs(arg))
        && !facts.payments_in(event.entry).any(|(_, payment)| payment.from != TermId::THIS || is_theirs(payment.to))
}

fn exception(facts: &Facts, event: &Event, call: &Call) -> Option<Exception> {
    // The trade's own answer, or a balance that is read after it.
    let is_payee = |account| {
        account == TermId::THIS
            || call.args.iter().any(|&arg| facts.flows_into(account, arg))
            || facts.payments_in(event.entry).any(|(_, payment)| payment.to == account)
    };
    let is_bystanders = |query: &Call| query.invokes(erc20::BALANCE_OF) && !is_payee(query.args[0]);
    let is_proceeds = |term| facts.answers_in(term).any(|(step, query)| step.id >= event.id && !is_bystanders(query));
    if has_minimum(facts, event, &is_proceeds) {
        return Some(PROCEEDS_CHECKED);
    }
    // `second.exchange(0, 1, first.exchange(0, 1, amount, 0), minOut)`
    let (mut proceeds, mut last_hops, mut balance_hops) = (vec![call.returned], Vec::new(), Vec::new());
    for later in facts.after(event) {
        let Some(hop) = later.call().filter(|hop| trade(facts, hop).is_some()) else { continue };
        let takes = |amount| hop.args.iter().chain(&hop.value).any(|&arg| facts.flows_into(amount, arg));
        let takes_proceeds = proceeds.iter().copied().any(takes);
        let mut answers = hop.args.iter().flat_map(|&arg| facts.answers_in(arg));
        if has_void_minimum(facts, later, hop) {
            proceeds.extend(takes_proceeds.then_some(hop.returned));
        } else if takes_proceeds {
            last_hops.push(later.arm);
        } else if answers.any(|(query, it)| query.id > event.id && asks_own_balance(it)) {
            balance_hops.push(later.arm);
        }
    }
    if always_takes_one(facts, event, last_hops) {
        Some(MINIMUM_ON_LAST_HOP)
    } else {
        always_takes_one(facts, event, balance_hops).then_some(BALANCE_TRADED_ON)
    }
}

/// Whether each transaction that takes a step also takes one of these arms, as it does one side of `if … else`.
fn always_takes_one(facts: &Facts, event: &Event, mut arms: Vec<ArmId>) -> bool {
    while let Some(arm) = arms.pop() {
        if facts.arms_around(event.arm).any(|around| around == arm) {
            return true;
        }
        let parent = facts[arm].parent;
        if arms.iter().any(|&other| facts[other].parent == parent && !facts.compatible(arm, other)) {
            arms.extend(parent);
        }
    }
    false
}

/// `require(proceeds >= least)`
fn has_minimum(facts: &Facts, event: &Event, is_proceeds: &dyn Fn(TermId) -> bool) -> bool {
    facts.comparisons(event.arm).any(|comparison| {
        matches!(comparison, Comparison::Order { less, more, .. }
            if is_proceeds(more) && facts.origin(less).intersects(Origin::ARGUMENT | Origin::STATE | Origin::GIVEN))
    })
}

/// `token.transfer(msg.sender, amount * reserveOut / (reserveIn + amount))`
fn check_own_curve(facts: &Facts, entry: &Entry, out: &mut Sink) {
    for event in facts.events_of(entry.id) {
        let Some(division) = event.arithmetic().filter(|it| it.op == Op::Div && facts.is_open(event)) else { continue };
        if !facts.terms.origin(division.right).intersects(Origin::ARGUMENT | Origin::VALUE) {
            continue;
        }
        let Some(amount) = facts.ratio(division.result).and_then(|price| traded_amount(facts, entry, &price)) else {
            continue;
        };
        let is_proceeds = |term| facts.flows_into(division.result, term);
        let mut given = facts.calls_in(entry.id).filter(|(_, call)| !call.read_only);
        if !given.any(|(_, call)| call.args.iter().chain(&call.value).any(|&it| is_proceeds(it))) {
            continue;
        }
        let is_limited = has_minimum(facts, event, &is_proceeds);
        if out.lets_pass(facts, event, is_limited.then_some(PROCEEDS_CHECKED)) {
            continue;
        }
        let (function, amount) = (facts.name(entry.id), facts.show(amount));
        let message =
            format!("`{function}` trades `{amount}` at the pool's current price, and the caller can set no minimum");
        out.call(facts, event, message).if_open(facts, event, Medium).doubt(0.7);
        return;
    }
}

/// What is paid in, if it is in the numerator and is added to a reserve in the divisor.
fn traded_amount(facts: &Facts, entry: &Entry, price: &Ratio) -> Option<TermId> {
    let terms = &facts.terms;
    let tokens = facts.payments_in(entry.id).filter(|(_, it)| it.to == TermId::THIS).map(|(_, it)| it.amount);
    tokens.chain([TermId::VALUE]).find(|&amount| {
        let adds_amount = |id| terms.operands_of(Op::Add, id).is_some_and(|(a, b)| a == amount || b == amount);
        facts.is_made_from(price.divisor, adds_amount) && price.factors.iter().any(|&it| facts.flows_into(amount, it))
    })
}

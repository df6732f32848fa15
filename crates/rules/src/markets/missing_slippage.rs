use crate::calls::outside::asks_own_balance;
use crate::prelude::*;
use miesc_sema::interfaces::exchanges::{is_spot_quote, trade};

pub(crate) const RULE: Rule = Rule {
    name: "missing-slippage",
    weakness: "missing-slippage",
    explanation: "Reports a trade that accepts any price.\n\n\
        The contract calls an exchange with a minimum of zero, with one taken from the same pool in the same \
        transaction, or with one that anyone may choose for the contract's own funds; or it is an exchange, and \
        gives its users no minimum. Others can then trade just before and after.\n\n\
        It lets pass a trade whose proceeds are checked afterwards.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in &facts.entries {
        let mut blind = facts.calls_in(entry.id).filter(|(event, call)| accepts_any_price(facts, event, call));
        if let Some((event, call)) = blind.next() {
            let message = format!(
                "`{}` calls `{}` with no real minimum, so others can take most of its value",
                facts.name(entry.id),
                call.name.as_deref().unwrap_or_default()
            );
            let report = out.call(facts, event, message).severity(Medium);
            for (other, _) in blind {
                report.note(facts, other, "this has no minimum either");
            }
        } else if let Some((event, price)) =
            facts.events_of(entry.id).iter().find_map(|event| Some((event, unlimited_quote(facts, event)?)))
        {
            out.call(
                facts,
                event,
                format!(
                    "`{}` trades `{}` at the pool's current price, and the caller can set no minimum",
                    facts.name(entry.id),
                    facts.show(price)
                ),
            )
            .if_open(facts, event, Medium)
            .doubt(0.7);
        }
    }
}

fn accepts_any_price(facts: &Facts, event: &Event, call: &Call) -> bool {
    let is_void = |minimum| {
        matches!(minimum, TermId::ZERO | TermId::ONE)
            || matches!(facts.terms[minimum], Term::Apply(Builtin::Allocate, _))
            || facts.terms.origin(minimum) == Origin::ARGUMENT && is_for_others(facts, event, call)
            || facts.answers_in(minimum).any(|(_, quote)| is_spot_quote(quote))
    };
    trade(facts, call).is_some_and(|trade| is_void(trade.minimum))
        && !has_minimum(facts, event, &|term| facts.answers_in(term).any(|(look, _)| look.id >= event.id))
}

/// Whether anyone can have the contract trade its own holdings, with nothing of theirs at stake.
fn is_for_others(facts: &Facts, event: &Event, call: &Call) -> bool {
    let is_own_balance = |&arg: &TermId| facts.answers_in(arg).any(|(_, look)| asks_own_balance(look));
    let is_theirs = |account| facts.terms.origin(account).intersects(Origin::CALLER);
    facts.is_unguarded(event)
        && call.args.iter().any(is_own_balance)
        && !facts.costs_caller(event.entry)
        && !call.args.iter().any(|&arg| facts.terms.sort(arg) == Sort::Address && is_theirs(arg))
        && !facts.payments_in(event.entry).any(|(_, payment)| is_theirs(payment.to))
}

/// The amount that a step prices on a curve, as in `amount * reserveOut / (reserveIn + amount)`.
fn unlimited_quote(facts: &Facts, event: &Event) -> Option<TermId> {
    let terms = &facts.terms;
    let division = event.arithmetic().filter(|it| {
        it.op == Op::Div && facts.is_open(event) && terms.origin(it.right).intersects(Origin::ARGUMENT | Origin::VALUE)
    })?;
    let mut paid_in = facts
        .payments_in(event.entry)
        .filter(|(_, it)| it.to == TermId::THIS)
        .map(|(_, it)| it.amount)
        .chain([TermId::VALUE]);
    let is_added = |amount| {
        terms
            .ingredients(division.right)
            .into_iter()
            .any(|id| terms.operands_of(Op::Add, id).is_some_and(|(a, b)| a == amount || b == amount))
    };
    let amount = paid_in.find(|&amount| is_added(amount) && terms.ingredients(division.left).contains(&amount))?;
    let is_given = facts.events_of(event.entry).iter().filter_map(Event::call).any(|call| {
        !call.read_only && call.args.iter().chain(&call.value).any(|&it| terms.mentions(it, division.result))
    });
    (is_given && !has_minimum(facts, event, &|term| terms.mentions(term, division.result))).then_some(amount)
}

fn has_minimum(facts: &Facts, event: &Event, is_proceeds: &dyn Fn(TermId) -> bool) -> bool {
    facts.literals(event.arm).into_iter().any(|(atom, holds)| match (&facts.terms[atom], holds) {
        (&Term::Binary(Op::Lt, least, proceeds), true) | (&Term::Binary(Op::Lt, proceeds, least), false) => {
            is_proceeds(proceeds) && facts.origin(least).intersects(Origin::ARGUMENT | Origin::STATE | Origin::GIVEN)
        }
        _ => false,
    })
}

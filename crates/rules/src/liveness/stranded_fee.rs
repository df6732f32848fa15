use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stranded-fee",
    weakness: "stranded-funds",
    explanation: "Reports a fee that a contract keeps back, and that no function can ever pay out.\n\n\
        The fee is taken off a payout or a deposit. It is not sent on, no payment depends on a record of it, and nothing \
        pays by the contract's balance or lets an administrator withdraw.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const PASSED_ON: Exception = Exception::proved("passed-on", "the fee is sent on, or recorded where a payment reads it");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts).filter(|entry| facts.payments_in(entry.id).next().is_some()) {
        for event in facts.events_of(entry.id) {
            let Some(net) = event.arithmetic().filter(|it| it.op == Op::Sub && is_fee_on(facts, it.right, it.left))
            else {
                continue;
            };
            if !is_kept_back(facts, event, net) || has_way_out(facts) {
                continue;
            }
            if !out.lets_pass(facts, event, is_passed_on(facts, event, net).then_some(PASSED_ON)) {
                let (function, fee) = (facts.name(entry.id), facts.show(net.right));
                out.call(facts, event, format!("`{function}` keeps `{fee}` back, and nothing can ever pay that out"));
            }
        }
    }
}

/// `amount * rate / 10_000`
fn is_fee_on(facts: &Facts, fee: TermId, amount: TermId) -> bool {
    let Some((product, divisor)) = facts.terms.operands_of(Op::Div, fee) else { return false };
    facts.terms.constant(divisor).is_some()
        && facts.terms.operands_of(Op::Mul, product).is_some_and(|(a, b)| a == amount || b == amount)
}

/// The contract pays out the rest, or takes in the whole and records the rest.
fn is_kept_back(facts: &Facts, event: &Event, net: &Arithmetic) -> bool {
    let payments = || facts.payments_in(event.entry).map(|(_, payment)| payment);
    let takes_whole = net.left == TermId::VALUE || payments().any(|it| it.to == TermId::THIS && it.amount == net.left);
    payments().any(|it| it.from == TermId::THIS && it.amount == net.result)
        || takes_whole && facts.usage(net.result).contains(Usage::STORED)
}

fn is_passed_on(facts: &Facts, event: &Event, net: &Arithmetic) -> bool {
    let has_fee =
        |value| value != net.result && facts.flows_into(net.right, value) && !facts.flows_into(net.result, value);
    let is_rest =
        |value| facts.terms.operands_of(Op::Sub, value).is_some_and(|(_, it)| facts.flows_into(net.result, it));
    let is_used = |place| {
        let mut reads = facts.readers(place).filter_map(|(_, read)| facts.terms.find(&Term::Load(read)));
        reads.any(|value| facts.usage(value).contains(Usage::SENT))
    };
    facts.events_of(event.entry).iter().any(|step| match &step.kind {
        EventKind::Call(call) => call.args.iter().chain(&call.value).any(|&it| has_fee(it) || is_rest(it)),
        EventKind::Write(write) => {
            let is_debited_net = facts.change(write).is_some_and(|it| it.taken.contains(&net.result));
            is_debited_net || has_fee(write.value) && (is_used(write.place) || effects::moves_balance(facts, write))
        }
        _ => false,
    })
}

/// A look at its own balance, an approval, any call of a role's choosing, or a payment of an amount that a role names.
fn has_way_out(facts: &Facts) -> bool {
    let is_way_out = |step: &Event| {
        facts.balance_read_by(step).is_some()
            || step.call().is_some_and(|call| match call.payment() {
                Some(payment) => {
                    payment.from == TermId::THIS && facts.is_chosen(payment.amount) && !facts.is_open(step)
                }
                None => call.invokes(erc20::APPROVE) || call.kind == CallKind::Call && call.name.is_none(),
            })
    };
    facts.complete_contract().is_none() || facts.events.iter().any(is_way_out)
}

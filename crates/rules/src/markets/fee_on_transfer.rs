use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "fee-on-transfer",
    weakness: "fee-on-transfer",
    explanation: "Reports a deposit of a token of the caller's choice that is credited as asked, not as received.\n\n\
        A token that takes a fee delivers less, and the last to withdraw find the contract short.\n\n\
        It lets pass a deposit that is measured with `balanceOf`, and tokens that someone trusted picks.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const MEASURED: Exception = Exception::proved("measured", "the function reads the token's balance after the transfer");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.invokes(erc20::TRANSFER_FROM)) {
        // ERC-721's `transferFrom` returns nothing.
        let is_fungible = call.kind != CallKind::Typed || !call.returns.is_void();
        let Some(payment) = call.payment().filter(|payment| payment.to == TermId::THIS && is_fungible) else {
            continue;
        };
        if !facts.is_outsider(call.target, event)
            || out.lets_pass(facts, event, super::is_measured_after(facts, event, call.target).then_some(MEASURED))
        {
            continue;
        }
        let mut writes = facts.writes_in(event.entry);
        let Some((credit, write)) = writes.find(|(_, write)| credits(facts, write, payment.amount)) else { continue };
        let (function, amount, token) = (facts.name(event.entry), facts.show(payment.amount), facts.show(call.target));
        out.call(facts, event, format!("`{function}` credits `{amount}` in full, although `{token}` may deliver less"))
            .if_open(facts, event, Medium)
            .note(facts, credit, format!("`{}` is credited here", facts.show(write.place)));
    }
}

/// `deposits[id] = amount`, `credit[msg.sender] += amount` or `credit[msg.sender] += amount * 1e12`
fn credits(facts: &Facts, write: &Write, amount: TermId) -> bool {
    let terms = &facts.terms;
    let is_amount = |value: TermId| {
        facts.alternatives(value).contains(&amount)
            || value == amount
            || terms
                .operands_of(Op::Mul, value)
                .is_some_and(|(scaled, by)| scaled == amount && terms.constant(by).is_some())
    };
    let is_sum_with_amount = terms.operands_of(Op::Add, write.value).is_some_and(|(a, b)| a == amount || b == amount);
    is_amount(write.value)
        || is_sum_with_amount
        || facts.change(write).is_some_and(|change| change.added.into_iter().any(is_amount))
}

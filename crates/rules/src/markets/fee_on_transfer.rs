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

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.invokes(erc20::TRANSFER_FROM)) {
        let is_fungible = call.kind != CallKind::Typed || !call.returns.is_void();
        let Some(payment) =
            call.payment().filter(|it| it.to == TermId::THIS && is_fungible && facts.is_outsider(call.target, event))
        else {
            continue;
        };
        let is_measured =
            facts.calls_in(event.entry).any(|(_, look)| look.invokes(erc20::BALANCE_OF) && look.target == call.target);
        let credits = |write: &Write| {
            write.value == payment.amount
                || facts
                    .terms
                    .operands_of(Op::Add, write.value)
                    .is_some_and(|(a, b)| a == payment.amount || b == payment.amount)
        };
        if let Some((credit, write)) =
            facts.writes_in(event.entry).find(|(_, write)| credits(write)).filter(|_| !is_measured)
        {
            let (function, amount, token) =
                (facts.name(event.entry), facts.show(payment.amount), facts.show(call.target));
            out.call(
                facts,
                event,
                format!("`{function}` credits `{amount}` in full, although `{token}` may deliver less"),
            )
            .if_open(facts, event, Medium)
            .note(facts, credit, format!("`{}` is credited here", facts.show(write.place)));
        }
    }
}

use crate::calls::outside::asks_own_balance;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "share-inflation",
    weakness: "share-inflation",
    explanation: "Reports a vault whose first depositor can make later deposits round down to no shares.\n\n\
        Shares are the deposit times the supply over the contract's balance, which anyone can raise by a plain \
        transfer.\n\n\
        It lets pass virtual shares or assets, shares that are locked at the first deposit, and a minimum that the \
        depositor sets.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, division) in
        facts.events.iter().filter_map(|event| Some((event, event.arithmetic().filter(|it| it.op == Op::Div)?)))
    {
        let Some((left, right)) = terms.operands_of(Op::Mul, division.left).filter(|_| facts.is_open(event)) else {
            continue;
        };
        let is_donatable = facts.origin(division.right).contains(Origin::BALANCE)
            || facts.answers_in(division.right).any(|(_, call)| asks_own_balance(call));
        let is_offset =
            terms.operands_of(Op::Add, division.right).is_some_and(|(_, offset)| terms.constant(offset).is_some());
        let mints = |write: &Write| {
            [left, right].map(|factor| terms.earlier(factor)).contains(&terms.earlier(write.old))
                && terms.operands_of(Op::Add, write.value).is_some()
                && terms.mentions(write.value, division.result)
        };
        let Some((mint, write)) =
            facts.writes_in(event.entry).find(|(_, write)| mints(write)).filter(|_| is_donatable && !is_offset)
        else {
            continue;
        };
        let locks_some = facts
            .writes_in(event.entry)
            .filter(|(_, other)| other.place == write.place)
            .any(|(_, other)| other.value != write.value && !terms.mentions(other.value, division.result));
        let is_minimum = |atom| {
            terms
                .operands_of(Op::Lt, atom)
                .is_some_and(|(shares, least)| terms.mentions(shares, division.result) && least != TermId::ZERO)
        };
        let has_minimum = facts
            .conditions(event.arm)
            .any(|condition| terms.search(condition, &mut |atom| is_minimum(atom)).is_some());
        if !locks_some && !has_minimum {
            out.call(
                facts,
                event,
                format!(
                    "the first depositor can raise `{}` by a transfer, until `{}` gives others no shares",
                    facts.show(division.right),
                    facts.name(event.entry)
                ),
            )
            .if_open(facts, event, Medium)
            .note(facts, mint, "the rounded shares are minted here");
        }
    }
}

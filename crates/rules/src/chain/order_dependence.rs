use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "order-dependence",
    weakness: "order-dependence",
    explanation: "Reports a reward that goes to whoever gets their transaction in first.\n\n\
        The caller proves a secret that anyone can copy from the pending transaction, or claims an amount that \
        another account can swap just before the claim.\n\n\
        It lets pass a secret that is bound to the caller or pays a fixed account.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, payment) in
        facts.payments().filter(|(event, payment)| facts.is_caller(payment.to) && facts.is_open(event))
    {
        let function = facts.name(event.entry);
        if let Some(test) = facts
            .before(event)
            .find(|earlier| earlier.condition().is_some_and(|it| tests_copyable_secret(facts, it, event)))
        {
            out.step(
                facts,
                test,
                format!("anyone who sees a pending call to `{function}` can copy its secret and be paid first"),
            )
            .if_open(facts, event, Medium)
            .note(facts, event, "the caller is paid here");
        } else if let Some(swap) = swap_of_reward(facts, event, payment) {
            let report = out.call(
                facts,
                event,
                format!("a call to `{}` that gets in first changes what `{function}` pays", facts.name(swap.entry)),
            );
            report.if_open(facts, event, Medium).note(facts, swap, "the amount is replaced here").doubt(0.7);
        }
    }
}

fn tests_copyable_secret(facts: &Facts, condition: TermId, payment: &Event) -> bool {
    let origin = facts.origin(condition);
    let is_bound = |condition| {
        facts.origin(condition).intersects(Origin::SENDER | Origin::BY_SENDER | Origin::SIGNER | Origin::TX_ORIGIN)
    };
    origin.contains(Origin::HASHED | Origin::ARGUMENT)
        && facts.guard_of(condition, true).access == Access::Signed
        && !facts.conditions(payment.arm).any(is_bound)
}

fn swap_of_reward<'f>(facts: &'f Facts, event: &Event, payment: Payment) -> Option<&'f Event> {
    let place = facts.terms.loaded(payment.amount).filter(|&place| facts.terms.keys(place).next().is_none())?;
    let replaces = |(other, write): &(&Event, &Write)| other.entry != event.entry && write.value == TermId::VALUE;
    facts.updaters(place).find(replaces).map(|(other, _)| other).filter(|_| facts.access(event) == Access::Anyone)
}

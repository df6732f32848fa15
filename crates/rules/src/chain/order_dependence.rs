use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "order-dependence",
    weakness: "order-dependence",
    explanation: "Reports a reward or a price that turns on who gets their transaction in first.\n\n\
        The caller proves a secret that anyone can copy from the pending transaction, claims an amount that \
        another account can swap just before the claim, or pays whatever a seller has just set.\n\n\
        It lets pass a secret that is bound to the caller or pays a fixed account, and a price that the buyer limits.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    check_rewards(facts, out);
    check_prices(facts, out);
}

fn check_rewards(facts: &Facts, out: &mut Sink) {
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
        && facts.access(payment) == Access::Signed
        && [true, false].into_iter().any(|holds| facts.guard_of(condition, holds).access == Access::Signed)
        && !facts.conditions(payment.arm).any(is_bound)
}

fn swap_of_reward<'f>(facts: &'f Facts, event: &Event, payment: Payment) -> Option<&'f Event> {
    let place = facts.terms.loaded(payment.amount).filter(|&place| facts.terms.keys(place).next().is_none())?;
    let replaces = |(other, write): &(&Event, &Write)| other.entry != event.entry && write.value == TermId::VALUE;
    facts.updaters(place).find(replaces).map(|(other, _)| other).filter(|_| facts.access(event) == Access::Anyone)
}

fn check_prices(facts: &Facts, out: &mut Sink) {
    for event in facts.events.iter().filter(|event| facts.is_open(event)) {
        let Some(amount) = charge(facts, event) else { continue };
        if let Some((price, change)) = facts.sources(amount).find_map(|it| Some((it, repricing(facts, event, it)?))) {
            let (function, setter) = (facts.name(event.entry), facts.name(change.entry));
            let message =
                format!("a call to `{setter}` that gets in first raises what `{function}` charges, with no limit");
            let report = out.call(facts, event, message).if_open(facts, event, Medium).about(facts, price);
            report.note(facts, change, "the price is replaced here").doubt(0.7);
        }
    }
}

/// What a step takes from the caller's tokens or credit.
fn charge(facts: &Facts, event: &Event) -> Option<TermId> {
    match &event.kind {
        EventKind::Call(call) if call.invokes(erc20::TRANSFER_FROM) => {
            call.payment().filter(|payment| facts.is_caller(payment.from)).map(|payment| payment.amount)
        }
        EventKind::Write(write) if facts.terms.keys(write.place).eq([TermId::SENDER]) => {
            facts.terms.operands_of(Op::Sub, write.value).map(|(_, amount)| amount)
        }
        _ => None,
    }
}

/// Where another's record gets any price that its owner likes, unless the buyer states the price or a limit.
fn repricing<'f>(facts: &'f Facts, purchase: &Event, price: TermId) -> Option<&'f Event> {
    let terms = &facts.terms;
    let is_anothers = terms.origin(price) & Origin::LOOKED_UP == Origin::BY_ARGUMENT;
    let replaces = |(event, write): &(&Event, &Write)| {
        matches!(terms[write.value], Term::Param(..))
            && terms.origin(write.place).contains(Origin::BY_ARGUMENT)
            && event.entry != purchase.entry
            && facts.is_open(event)
            && facts.guard(event.arm).cell.is_some_and(|owner| terms.root(owner) == terms.root(price))
            && !facts.bounds(event).at_most(write.value, write.old)
    };
    let limits = |atom| {
        terms.origin(atom).intersects(Origin::ARGUMENT | Origin::VALUE) && facts.sources(atom).any(|it| it == price)
    };
    let (change, _) = facts.updaters(price).filter(|_| is_anothers).find(replaces)?;
    (!facts.literals(purchase.arm).into_iter().any(|(atom, _)| limits(atom))).then_some(change)
}

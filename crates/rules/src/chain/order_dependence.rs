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

const BOUND_TO_CALLER: Exception = Exception::proved("bound-to-caller", "a condition ties the claim to the caller");
const BUYER_LIMITS_PRICE: Exception = Exception::proved("buyer-limits-price", "the buyer states the price or a limit");
const ONLY_LOWERS_PRICE: Exception = Exception::proved("only-lowers-price", "the seller can only lower the price");

fn check(facts: &Facts, out: &mut Sink) {
    check_rewards(facts, out);
    check_prices(facts, out);
}

fn check_rewards(facts: &Facts, out: &mut Sink) {
    for (event, payment) in facts.payments().filter(|(event, it)| facts.is_caller(it.to) && facts.is_open(event)) {
        let function = facts.name(event.entry);
        if let Some(test) = facts.before(event).find(|earlier| tests_secret(facts, earlier, event))
            && !out.lets_pass(facts, test, is_bound_to_caller(facts, event).then_some(BOUND_TO_CALLER))
        {
            let message =
                format!("anyone who sees a pending call to `{function}` can copy its secret and be paid first");
            out.step(facts, test, message).if_open(facts, event, Medium).note(facts, event, "the caller is paid here");
        } else if let Some(swap) = swap_of_reward(facts, event, payment) {
            let message =
                format!("a call to `{}` that gets in first changes what `{function}` pays", facts.name(swap.entry));
            let report = out.call(facts, event, message).if_open(facts, event, Medium);
            report.note(facts, swap, "the amount is replaced here").doubt(0.7);
        }
    }
}

/// `require(keccak256(guess) == answer)`
fn tests_secret(facts: &Facts, step: &Event, payment: &Event) -> bool {
    step.condition().is_some_and(|condition| {
        facts.origin(condition).contains(Origin::HASHED | Origin::ARGUMENT)
            && [true, false].into_iter().any(|holds| facts.guard_of(condition, holds).access == Access::Signed)
    }) && facts.access(payment) == Access::Signed
}

/// `require(promised[msg.sender] == keccak256(abi.encode(guess, msg.sender)))`
fn is_bound_to_caller(facts: &Facts, payment: &Event) -> bool {
    let identity = Origin::SENDER | Origin::BY_SENDER | Origin::SIGNER | Origin::TX_ORIGIN;
    facts.conditions(payment.arm).any(|condition| facts.origin(condition).intersects(identity))
}

/// `reward = msg.value`, in another function.
fn swap_of_reward<'f>(facts: &'f Facts, event: &Event, payment: Payment) -> Option<&'f Event> {
    let place = facts.terms.loaded(payment.amount).filter(|&place| facts.terms.keys(place).next().is_none())?;
    let replaces = |(other, write): &(&Event, &Write)| other.entry != event.entry && write.value == TermId::VALUE;
    facts.updaters(place).find(replaces).map(|(other, _)| other).filter(|_| facts.access(event) == Access::Anyone)
}

fn check_prices(facts: &Facts, out: &mut Sink) {
    for event in facts.events.iter().filter(|event| facts.is_open(event)) {
        let Some(amount) = charge(facts, event) else { continue };
        let changes = facts.sources(amount).flat_map(|price| repricings(facts, event, price));
        let judged = changes.map(|(change, write)| (change, write, price_exception(facts, event, change, write)));
        let Some((change, write, exception)) = judged.min_by_key(|(.., exception)| exception.is_some()) else {
            continue;
        };
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let (function, setter) = (facts.name(event.entry), facts.name(change.entry));
        let message =
            format!("a call to `{setter}` that gets in first raises what `{function}` charges, with no limit");
        let report = out.call(facts, event, message).if_open(facts, event, Medium).about(facts, write.place);
        report.note(facts, change, "the price is replaced here").doubt(0.7);
    }
}

/// What a step takes from the caller's tokens or credit.
fn charge(facts: &Facts, event: &Event) -> Option<TermId> {
    match &event.kind {
        EventKind::Call(call) if call.invokes(erc20::TRANSFER_FROM) => {
            call.payment().filter(|payment| facts.is_caller(payment.from)).map(|payment| payment.amount)
        }
        EventKind::Write(write) if facts.terms.keys(write.place).eq([TermId::SENDER]) => {
            facts.change(write)?.taken.first().copied()
        }
        _ => None,
    }
}

/// `require(stalls[id].seller == msg.sender); stalls[id].price = price;`
fn repricings<'f>(
    facts: &'f Facts,
    purchase: &'f Event,
    price: TermId,
) -> impl Iterator<Item = (&'f Event, &'f Write)> {
    let terms = &facts.terms;
    let is_anothers = terms.origin(price) & Origin::LOOKED_UP == Origin::BY_ARGUMENT;
    facts.updaters(price).filter(move |(event, write)| {
        is_anothers
            && event.entry != purchase.entry
            && terms.origin(write.place).contains(Origin::BY_ARGUMENT)
            && facts.is_open(event)
            && facts.guard(event.arm).cell.is_some_and(|owner| terms.root(owner) == terms.root(price))
            && facts.is_chosen(write.value)
            && !facts.accumulates(write)
    })
}

fn price_exception(facts: &Facts, purchase: &Event, change: &Event, write: &Write) -> Option<Exception> {
    let limits_price = |(atom, _)| {
        facts.terms.origin(atom).intersects(Origin::ARGUMENT | Origin::VALUE)
            && facts.sources(atom).any(|place| facts.may_alias(place, write.place))
    };
    if facts.bounds(change).at_most(write.value, write.old) {
        Some(ONLY_LOWERS_PRICE)
    } else {
        facts.literals(purchase.arm).into_iter().any(limits_price).then_some(BUYER_LIMITS_PRICE)
    }
}

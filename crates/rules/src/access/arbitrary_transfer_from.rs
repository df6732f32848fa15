use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-transfer-from",
    weakness: "arbitrary-transfer-from",
    explanation: "Reports a `transferFrom` out of an account that the caller names.\n\n\
        Anyone can then spend what others have approved for the contract. It is Low when the account itself is \
        credited and nobody else gains.\n\n\
        It lets pass an account that is the caller, has signed, or has authorised the caller.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in &facts.entries {
        let Some((event, payment)) =
            spendings(facts, entry.id).find(|&(event, payment)| is_anyones(facts, event, payment))
        else {
            continue;
        };
        let is_other = |account| {
            account != payment.from
                && facts.terms.sort(account) == Sort::Address
                && facts.terms.origin(account).intersects(Origin::CALLER)
                && payment.asset != Asset::Token(account)
        };
        let credits = |test: &dyn Fn(TermId) -> bool| {
            let mut others = facts.calls_in(entry.id).filter(|(other, call)| other.id != event.id && !call.read_only);
            facts.writes_in(entry.id).any(|(_, write)| facts.terms.keys(write.place).any(test))
                || others.any(|(_, call)| call.is("mint", 2) && test(call.args[0]))
        };
        let pays_other = facts.payments_in(entry.id).any(|(_, other)| is_other(other.to));
        let is_harmless = !pays_other && credits(&|key| key == payment.from) && !credits(&is_other);
        let (function, account) = (facts.name(entry.id), facts.show(payment.from));
        out.call(
            facts,
            event,
            format!("anyone can call `{function}` to spend the tokens that `{account}` has approved for this contract"),
        )
        .if_open(facts, event, if is_harmless { Low } else { High });
    }
}

/// The entry point's own payments, and those that it has another of the project's contracts make.
fn spendings<'f>(facts: &'f Facts, entry: EntryId) -> impl Iterator<Item = (&'f Event, Payment)> {
    facts.calls_in(entry).filter_map(|(event, call)| {
        let relayed = |from| Payment { asset: Asset::Token(call.target), from, to: call.target, amount: TermId::ZERO };
        Some((
            event,
            call.payment().or_else(|| facts.arguments_in(call, |summary| &summary.spends).pop().map(relayed))?,
        ))
    })
}

fn is_anyones(facts: &Facts, event: &Event, payment: Payment) -> bool {
    let is_named =
        facts.terms.origin(payment.from) & (Origin::CALLER | Origin::HASHED | Origin::STATE) == Origin::ARGUMENT;
    let is_authorised = |condition| {
        facts.origin(condition).intersects(Origin::BY_SENDER | Origin::SENDER)
            && facts.terms.mentions(condition, payment.from)
            && facts.guard_of(condition, true).access > Access::Anyone
    };
    // A flash loan is paid back by the borrower that has just accepted it.
    let has_agreed = || {
        facts.before(event).filter_map(Event::call).any(|call| {
            call.target == payment.from || call.name.as_deref() == Some("permit") && facts.origin(payment.to).is_empty()
        })
    };
    is_named
        && facts.is_open(event)
        && facts.access(event) < Access::Signed
        && payment.asset != Asset::Token(TermId::THIS)
        && !(facts.is_caller_at(payment.from, event.arm)
            || facts.conditions(event.arm).any(is_authorised)
            || has_agreed()
            || facts.checks_signature(event.entry))
}

//! Whether a contract holds other people's funds, and whether a payment from them is owed.

use crate::calls::outside::asks_own_balance;
use crate::prelude::*;

/// Whether an asset stays in the contract between transactions. A router only passes it on.
pub(crate) fn keeps(facts: &Facts, asset: Asset) -> bool {
    facts.entries.iter().filter(|entry| entry.kind != EntryKind::Internal && !entry.always_reverts).any(|entry| {
        let passes_on = || facts.calls_in(entry.id).any(|(_, call)| call.ether().is_some());
        let records = || facts.writes_in(entry.id).any(|(_, write)| facts.terms.constant(write.value).is_none());
        match asset {
            Asset::Ether => {
                let is_payable = entry.function.is_some_and(|id| facts.model[id].is_payable());
                let is_plain =
                    facts.calls_in(entry.id).next().is_none() && facts.guard(entry.root).access < Access::Role;
                is_payable && (is_plain || records() && !passes_on())
            }
            Asset::Token(token) => {
                let may_be_it = |other| other == token || facts.origin(token).contains(Origin::ARGUMENT);
                let takes = |payment: Payment| {
                    payment.to == TermId::THIS && matches!(payment.asset, Asset::Token(other) if may_be_it(other))
                };
                facts.payments_in(entry.id).any(|(_, payment)| takes(payment)) && records()
            }
        }
    })
}

/// Why nothing entitles the recipient to a payment, if that is so.
pub(crate) fn unearned(facts: &Facts, event: &Event, payment: Payment) -> Option<&'static str> {
    let terms = &facts.terms;
    let amount = payment.amount;
    let is_balance = match terms[amount] {
        Term::Apply(Builtin::Balance, ref account) => **account == [TermId::THIS],
        Term::Returned(look) => facts[look].call().is_some_and(asks_own_balance),
        _ => false,
    };
    if is_balance {
        let is_earned = |condition| {
            facts.origin(condition).intersects(Origin::CALLER | Origin::LOOKED_UP | Origin::BLOCK | Origin::STATE)
                && !terms.mentions(condition, amount)
                && !is_sanity_check(facts, condition)
        };
        let is_earned = facts.conditions(event.arm).any(is_earned) || facts.costs_caller(event.entry);
        return (!is_earned).then_some("its whole balance");
    }
    if matches!(terms[amount], Term::Param(..)) {
        return (!is_accounted_for(facts, event, amount)).then_some("any amount");
    }
    // A record that is paid out and never changed can be paid out again.
    let record = terms.loaded(amount).filter(|&place| terms.keys(place).any(|key| key == payment.to))?;
    let is_deposit = facts.updaters(record).any(|(_, write)| facts.accumulates(write));
    let leaves_mark = facts.writes_in(event.entry).next().is_some()
        || facts.calls_in(event.entry).filter(|(_, call)| !call.read_only).count() > 1;
    (is_deposit && !leaves_mark).then_some("the same deposit again and again")
}

fn is_sanity_check(facts: &Facts, condition: TermId) -> bool {
    let mut atoms = Vec::new();
    facts.terms.atoms(condition, true, &mut atoms);
    atoms.iter().all(|&(atom, _)| matches!(facts.terms[atom], Term::Success(_)) || matches!(facts.terms.operands_of(Op::Eq, atom), Some((subject, TermId::ZERO)) if facts.terms.loaded(subject).is_none()))
}

/// Whether an amount that the caller names is limited by, taken from, or paid for with something else.
pub(crate) fn is_accounted_for(facts: &Facts, event: &Event, amount: TermId) -> bool {
    let terms = &facts.terms;
    let has = |term| terms.mentions(term, amount) || matches!(terms[term], Term::Opaque(_));
    let is_own_balance = |limit| {
        facts.origin(limit) - Origin::THIS == Origin::BALANCE
            || facts.answers_in(limit).any(|(_, call)| asks_own_balance(call))
                && !facts.origin(limit).contains(Origin::STATE)
    };
    let limits = |condition| {
        let mut atoms = Vec::new();
        terms.atoms(condition, true, &mut atoms);
        atoms.into_iter().any(|(atom, holds)| match (&terms[atom], holds) {
            (&Term::Binary(Op::Lt, less, more), true) | (&Term::Binary(Op::Lt, more, less), false) => {
                has(less) && !(is_own_balance(more) && less == amount)
            }
            (&Term::Binary(Op::Eq, left, right), true) => has(left) || has(right),
            (Term::Opaque(_), _) => true,
            _ => false,
        })
    };
    facts.conditions(event.arm).any(limits)
        || facts.events_of(event.entry).iter().filter(|other| other.id != event.id).any(|other| match &other.kind {
            EventKind::Arithmetic(operation) => operation.op == Op::Sub && !operation.wraps && has(operation.right),
            EventKind::Call(call) => {
                !call.read_only
                    && call.args.iter().any(|&arg| has(arg))
                    && call.payment().is_none_or(|it| it.from != TermId::THIS)
            }
            EventKind::Compute(term) => matches!(terms[*term], Term::Unknown(..)) && has(*term),
            _ => false,
        })
}

/// Payments that anyone can direct to themselves for nothing, each with what they get.
pub(crate) fn giveaways<'f>(facts: &'f Facts) -> impl Iterator<Item = (&'f Event, Payment, &'static str)> {
    facts.payments().filter_map(|(event, payment)| {
        let is_theirs = payment.from == TermId::THIS
            && facts.terms.origin(payment.to).intersects(Origin::CALLER)
            && facts.is_outsider(payment.to, event);
        let is_open = facts.is_open(event) && facts.access(event) == Access::Anyone;
        let gain = (is_theirs && is_open).then(|| unearned(facts, event, payment)).flatten()?;
        keeps(facts, payment.asset).then_some((event, payment, gain))
    })
}

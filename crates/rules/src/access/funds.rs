//! Whether a contract holds other people's funds, and whether a payment from them is owed.

use miesc_sema::facts::Guard;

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
                // Treasuries, and vesting and reward contracts, are funded by a plain transfer, and show it only in what they pay.
                let owes = |payment: Payment| {
                    let is_fixed = matches!(payment.asset, Asset::Token(other) if may_be_it(other) && facts.terms.loaded(other).is_some());
                    let is_recorded = facts.origin(payment.amount).contains(Origin::STATE) || facts.guard(entry.root).access == Access::Signed;
                    let is_named = matches!(facts.terms[payment.amount], Term::Param(..))
                        && payment.asset == asset
                        && facts.calls_in(entry.id).filter(|(_, call)| !call.read_only).count() == 1;
                    payment.from == TermId::THIS && is_fixed && (is_recorded || is_named)
                };
                facts.payments_in(entry.id).any(|(_, payment)| takes(payment) && records() || owes(payment))
            }
        }
    })
}

/// Why nothing entitles the recipient to a payment, if that is so.
pub(crate) fn unearned(facts: &Facts, event: &Event, payment: Payment) -> Option<&'static str> {
    match facts.terms[payment.amount] {
        _ if is_whole_balance(facts, payment.amount) => {
            let mut atoms = facts.conditions(event.arm).flat_map(|condition| facts.terms.atoms(condition, true));
            let is_role = |guard: Guard| matches!(guard.access, Access::Claimed | Access::Role);
            let is_earned =
                atoms.any(|(atom, holds)| !is_role(facts.guard_of(atom, holds)) && may_entitle(facts, event, atom));
            (!is_earned && !facts.costs_caller(event.entry)).then_some("the whole balance")
        }
        Term::Param(..) if !is_accounted_for(facts, event, payment.amount) => Some("whatever they name"),
        _ => None,
    }
}

fn is_whole_balance(facts: &Facts, amount: TermId) -> bool {
    match facts.terms[amount] {
        Term::Apply(Builtin::Balance, ref account) => **account == [TermId::THIS],
        Term::Returned(look) => facts[look].call().is_some_and(asks_own_balance),
        _ => false,
    }
}

/// A win, a deadline or a share may entitle a caller. A lock, a pause or the payment's own success does not.
fn may_entitle(facts: &Facts, payment: &Event, atom: TermId) -> bool {
    let origin = facts.origin(atom);
    let is_flag = |place| {
        facts.terms.keys(place).next().is_none() && facts.writers(place).all(|(_, write)| !facts.accumulates(write))
    };
    let is_asked_before = |(look, call): (&Event, &Call)| look.id < payment.id && !asks_own_balance(call);
    origin.intersects(Origin::BLOCK | Origin::VALUE | Origin::HASHED)
        || origin.contains(Origin::ARGUMENT | Origin::STATE)
        || !facts.sources(atom).all(is_flag)
        || facts.answers_in(atom).any(is_asked_before)
}

/// A payment that is owed, but that changes nothing and so is owed again.
fn is_repeatable(facts: &Facts, event: &Event, payment: Payment) -> bool {
    let terms = &facts.terms;
    let is_deposit = |place| {
        terms.keys(place).any(|key| key == payment.to)
            && facts.updaters(place).any(|(_, write)| facts.accumulates(write))
    };
    let rests_on_record = match facts.guard(event.arm) {
        // A replayed signature has its own rule.
        Guard { access: Access::Signed, .. } => {
            let proves_amount = |condition| {
                facts.guard_of(condition, true).access == Access::Signed && terms.mentions(condition, payment.amount)
            };
            terms.origin(payment.amount) == Origin::ARGUMENT
                && !facts.checks_signature(event.entry)
                && facts.conditions(event.arm).any(proves_amount)
        }
        _ if terms.loaded(payment.amount).is_some_and(is_deposit) => true,
        _ => facts.bounds(event).limits(payment.amount).filter_map(|limit| terms.loaded(limit)).any(is_deposit),
    };
    let has_other_calls = facts.calls_in(event.entry).any(|(other, call)| other.id != event.id && !call.read_only);
    rests_on_record && !leaves_mark(facts, event.entry) && !has_other_calls && !facts.costs_caller(event.entry)
}

/// Whether an entry point writes anything but a lock, which it sets and resets.
fn leaves_mark(facts: &Facts, entry: EntryId) -> bool {
    let times_written = |place| facts.writes_in(entry).filter(|(_, other)| other.place == place).count();
    facts
        .writes_in(entry)
        .any(|(_, write)| facts.terms.constant(write.value).is_none() || times_written(write.place) == 1)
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
        terms.atoms(condition, true).any(|(atom, holds)| match (&terms[atom], holds) {
            (&Term::Binary(Op::Lt, less, more), true) | (&Term::Binary(Op::Lt, more, less), false) => {
                has(less) && !(is_own_balance(more) && less == amount)
            }
            (&Term::Binary(Op::Eq, left, right), true) => has(left) || has(right),
            (Term::Opaque(_), _) => true,
            _ => false,
        })
    };
    // A flash loan.
    let is_repaid = facts.after(event).any(|step| measures_repayment(facts, step, event));
    is_repaid
        || facts.conditions(event.arm).any(limits)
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

/// Whether a write adds what the caller names, and does not pay for, to a balance that can be spent.
pub(crate) fn credits_any_amount(facts: &Facts, event: &Event, write: &Write) -> bool {
    let terms = &facts.terms;
    let added =
        terms.operands_of(Op::Add, write.value).filter(|&(left, right)| left == write.old || right == write.old);
    let named =
        added.and_then(|(left, right)| [left, right].into_iter().find(|&it| matches!(terms[it], Term::Param(..))));
    let Some(amount) = named else { return false };
    let keys = || terms.keys(write.place);
    let taken = |other: &Write| terms.operands_of(Op::Sub, other.value).map(|(_, taken)| taken);
    let is_spendable = facts.updaters(write.place).any(|(_, other)| taken(other).is_some());
    let is_moved =
        facts.writes_in(event.entry).filter_map(|(_, other)| taken(other)).any(|it| terms.mentions(it, amount));
    let is_own_grant = keys().count() > 1 && keys().any(|key| facts.is_caller(key));
    keys().any(|key| terms.sort(key) == Sort::Address)
        && is_spendable
        && !is_moved
        && !is_own_grant
        && !is_accounted_for(facts, event, amount)
}

/// Payments that anyone can direct to themselves for nothing, each with what they get.
pub(crate) fn giveaways<'f>(facts: &'f Facts) -> impl Iterator<Item = (&'f Event, Payment, &'static str)> {
    let is_theirs = |(event, payment): &(&Event, Payment)| {
        let is_chosen =
            facts.terms.origin(payment.to).intersects(Origin::CALLER) && facts.is_outsider(payment.to, event);
        payment.from == TermId::THIS && is_chosen && facts.is_open(event)
    };
    facts.payments().filter(is_theirs).filter_map(|(event, payment)| {
        let gain = unearned(facts, event, payment).filter(|_| {
            facts.is_unguarded(event) && !facts.conditions(event.arm).any(|it| is_role_until_waived(facts, it))
        });
        let gain =
            gain.or_else(|| is_repeatable(facts, event, payment).then_some("what they are owed, again and again"))?;
        keeps(facts, payment.asset).then_some((event, payment, gain))
    })
}

/// A check of a role with no way past it but a switch, which starts off and only a role can throw.
fn is_role_until_waived(facts: &Facts, condition: TermId) -> bool {
    let is_role = |atom, holds| facts.guard_of(atom, holds).access == Access::Role;
    let is_by_role = |(event, _): (&Event, &Write)| {
        facts[event.entry].kind != EntryKind::Deployment && facts.access(event) == Access::Role
    };
    let is_switch = |atom| facts.terms.loaded(atom).is_some_and(|place| facts.writers(place).all(is_by_role));
    facts.terms.atoms(condition, true).any(|(atom, holds)| is_role(atom, holds))
        && facts.implies(condition, true, &|atom, holds| is_role(atom, holds) || holds && is_switch(atom))
}

/// Whether a step looks at the contract's own balance for a condition.
fn measures_repayment(facts: &Facts, step: &Event, loan: &Event) -> bool {
    match &step.kind {
        EventKind::Call(call) => {
            asks_own_balance(call) && facts.conditions(loan.arm).any(|it| facts.terms.mentions(it, call.returned))
        }
        EventKind::Compute(term) => is_whole_balance(facts, *term),
        _ => false,
    }
}

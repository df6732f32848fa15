//! Payments that anyone can direct to themselves for nothing.
//!
//! A payment is a giveaway if all of these hold:
//!
//! 1. The caller chooses the recipient, and needs no role.
//! 2. They gain. They choose the amount, or it is the whole balance, and they have no [`Entitlement`] to it. Or they
//!    are owed it, but nothing records that it was paid.
//! 3. The contract keeps that asset, so it is someone else's.

use miesc_sema::facts::{Assumption, Entitlement, Gain, Payout};

use super::exceptions::{
    HOLDER, KEEPS_NOTHING, VETTED, calls_after_deployment, entitled, guarded, guarded_against_holders, privileged,
};
use crate::prelude::*;

const OWED: Exception = Exception::proved("owed", "the caller does not choose the amount, and is paid it once");
const ROLE_UNTIL_WAIVED: Exception =
    Exception::proved("role-until-waived", "it needs a role, unless a role has turned that check off");

struct Giveaway {
    /// What the caller gets, for a message.
    gain: &'static str,
    assumption: Option<Assumption>,
}

/// For ether, or else for tokens.
pub(super) fn report_giveaways(facts: &Facts, of_ether: bool, out: &mut Sink) {
    for (event, call) in calls_after_deployment(facts).filter(|(_, call)| !call.read_only) {
        match call.payment() {
            Some(payment) if (payment.asset == Asset::Ether) == of_ether => report_payment(facts, event, payment, out),
            Some(_) => {}
            None => report_relayed_payouts(facts, event, call, of_ether, out),
        }
    }
}

fn report_payment(facts: &Facts, event: &Event, payment: Payment, out: &mut Sink) {
    if payment.from != TermId::THIS || !facts.terms.origin(payment.to).intersects(Origin::CALLER) {
        return;
    }
    let Giveaway { gain, assumption } = match judge(facts, event, payment) {
        Ok(giveaway) => giveaway,
        Err(exception) => return out.let_pass(facts, event, exception),
    };
    let asset = match payment.asset {
        Asset::Ether => String::new(),
        Asset::Token(token) => format!(" in `{}`", facts.show(token)),
    };
    let function = facts.name(event.entry);
    out.call(facts, event, format!("anyone can call `{function}` and make the contract send them {gain}{asset}"))
        .if_unguarded(facts, event, High)
        .assuming(facts, assumption);
}

fn judge(facts: &Facts, event: &Event, payment: Payment) -> Result<Giveaway, Exception> {
    if !facts.may_be_open(event) {
        return Err(guarded(facts, event).unwrap_or(OWED));
    }
    if !facts.may_be_outsider(payment.to, event) {
        return Err(VETTED);
    }
    let giveaway =
        unearned(facts, event, payment).or_else(|exception| repeatable(facts, event, payment).ok_or(exception))?;
    if facts.keeps(payment.asset) { Ok(giveaway) } else { Err(KEEPS_NOTHING) }
}

fn unearned(facts: &Facts, event: &Event, payment: Payment) -> Result<Giveaway, Exception> {
    let (gain, entitlement) = facts.gain(event, payment).ok_or(OWED)?;
    // After `require(deposits[msg.sender] > 0)`, anyone who deposits a wei can still name any amount.
    let is_easily_joined =
        gain == Gain::ChosenAmount && facts.guard(event.arm).cell.is_some_and(|cell| facts.is_claimable(cell));
    let guard = guarded_against_holders(facts, event).filter(|&guard| guard != HOLDER || !is_easily_joined);
    if let Some(exception) = entitled(entitlement).or(guard) {
        return Err(exception);
    }
    if facts.conditions(event.arm).any(|condition| is_role_until_waived(facts, condition)) {
        return Err(ROLE_UNTIL_WAIVED);
    }
    Ok(Giveaway { gain: describe(gain), assumption: entitlement.and_then(Entitlement::assumption) })
}

fn describe(gain: Gain) -> &'static str {
    match gain {
        Gain::WholeBalance => "the whole balance",
        Gain::ChosenAmount => "whatever they name",
    }
}

/// `payable(msg.sender).transfer(deposits[msg.sender]);` with no write after it.
fn repeatable(facts: &Facts, event: &Event, payment: Payment) -> Option<Giveaway> {
    let acts_elsewhere = |(other, call): (&Event, &Call)| other.id != event.id && !facts.is_inert(call);
    let is_repeatable = !leaves_mark(facts, event.entry)
        && !facts.calls_in(event.entry).any(acts_elsewhere)
        && !facts.is_paid(event.entry)
        && rests_on_record(facts, event, payment);
    is_repeatable.then_some(Giveaway { gain: "what they are owed, again and again", assumption: None })
}

/// Whether a deposit, or a proof of an amount, is what a payment is owed for. A replayed signature has its own rule.
fn rests_on_record(facts: &Facts, event: &Event, payment: Payment) -> bool {
    if facts.access(event) == Access::Signed {
        let inputs = facts.chosen_inputs(payment.amount);
        let proves_amount = |condition| {
            facts.guard_of(condition, true).access == Access::Signed
                && inputs.iter().any(|&it| facts.terms.mentions(condition, it))
        };
        return !facts.checks_signature(event.entry) && facts.conditions(event.arm).any(proves_amount);
    }
    let is_deposit = |place| {
        facts.terms.keys(place).any(|key| key == payment.to)
            && facts.updaters(place).any(|(_, write)| facts.accumulates(write))
    };
    let bounds = facts.bounds(event);
    let limits = facts
        .chosen_inputs(payment.amount)
        .into_iter()
        .chain([payment.amount])
        .flat_map(|it| bounds.limits(it).collect::<Vec<_>>());
    limits.chain([payment.amount]).any(|amount| facts.sources(amount).any(is_deposit))
}

/// Whether an entry point writes anything but a reentrancy guard, which it sets and resets.
fn leaves_mark(facts: &Facts, entry: EntryId) -> bool {
    facts.writes_in(entry).any(|(event, write)| !effects::is_restored(facts, event, write))
}

/// `require(isPublic || msg.sender == owner)`, where `isPublic` starts off and only a role can set it.
fn is_role_until_waived(facts: &Facts, condition: TermId) -> bool {
    let is_role = |atom, holds| facts.guard_of(atom, holds).access == Access::Role;
    let is_by_role = |(event, _): (&Event, &Write)| {
        facts[event.entry].kind != EntryKind::Deployment && facts.access(event) == Access::Role
    };
    let is_switch = |atom| facts.terms.loaded(atom).is_some_and(|place| facts.writers(place).all(is_by_role));
    facts.terms.atoms(condition, true).any(|(atom, holds)| is_role(atom, holds))
        && facts.implies(condition, true, &|atom, holds| is_role(atom, holds) || holds && is_switch(atom))
}

/// `vault.pay(msg.sender, amount)`, where the vault trusts this contract and pays whatever it is asked to.
fn report_relayed_payouts(facts: &Facts, event: &Event, call: &Call, of_ether: bool, out: &mut Sink) {
    let is_chosen =
        |account| facts.terms.sort(account) == Sort::Address && facts.terms.origin(account).intersects(Origin::CALLER);
    if !facts.may_be_unguarded(event)
        || call.target == TermId::THIS
        || !call.args.iter().any(|&arg| is_chosen(arg))
        || facts.may_be_outsider(call.target, event)
    {
        return;
    }
    let payouts = facts.callees(call).into_iter().flat_map(|callee| &callee.payouts);
    for &Payout { to, amount, .. } in payouts.filter(|payout| payout.is_ether == of_ether) {
        if !call.args.get(to).is_some_and(|&to| facts.may_be_outsider(to, event)) {
            continue;
        }
        let (gain, entitlement) = match amount.map(|position| call.args.get(position)) {
            None => (Gain::WholeBalance, facts.prize(event)),
            Some(Some(&amount)) if facts.is_chosen(amount) => (Gain::ChosenAmount, facts.entitlement(event, amount)),
            Some(_) => continue,
        };
        if out.lets_pass(facts, event, privileged(facts, event).or(entitled(entitlement))) {
            continue;
        }
        let (function, payer, gain) = (facts.name(event.entry), facts.show(call.target), describe(gain));
        out.call(
            facts,
            event,
            format!("anyone can call `{function}` and make `{payer}`, which trusts this contract, send them {gain}"),
        )
        .if_unguarded(facts, event, High)
        .assuming(facts, entitlement.and_then(Entitlement::assumption));
    }
}

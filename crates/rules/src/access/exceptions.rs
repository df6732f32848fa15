//! The reasons for which the rules of access control let a step pass.

use miesc_sema::facts::Entitlement;

use crate::prelude::*;

pub(super) const ROLE: Exception = Exception::proved("role", "only a trusted role can get here");
pub(super) const RUNS_ONCE: Exception =
    Exception::proved("runs-once", "it runs only once, and `unprotected-initializer` judges who may run it");
pub(super) const SIGNED: Exception = Exception::proved("signed", "it needs a signature, a proof or a secret");
pub(super) const HOLDER: Exception =
    Exception::proved("holder", "the caller must own the record, or have a balance or an allowance");
pub(super) const OPEN_ROLE: Exception =
    Exception::proved("open-role", "it needs a role, and `open-role` judges how that is got");
pub(super) const VETTED: Exception =
    Exception::proved("vetted", "the address must be one that outsiders do not choose");
pub(super) const PAID_FOR: Exception = Exception::proved("paid-for", "the caller pays for it");
pub(super) const KEEPS_NOTHING: Exception =
    Exception::proved("keeps-nothing", "the contract keeps none of this asset between transactions");

const DEBITED: Exception = Exception::proved("debited", "the amount is taken from a balance");
const LIMITED: Exception = Exception::proved("limited", "the amount is limited by what the caller has or brings");
const REPAID: Exception = Exception::proved("repaid", "the balance must be back by the end of the call");
const WON: Exception = Exception::proved("won", "the caller must win a draw, know an answer or have a record");

/// The access control that a step is proved to have, if any.
pub(super) fn guarded(facts: &Facts, event: &Event) -> Option<Exception> {
    match facts.guard(event.arm).proved {
        Access::Role => Some(ROLE),
        _ if facts.latch(event).is_some() => Some(RUNS_ONCE),
        Access::Signed => Some(SIGNED),
        Access::Holder => Some(HOLDER),
        Access::Claimed => Some(OPEN_ROLE),
        Access::Anyone => None,
    }
}

/// Like [`guarded`], for a step that takes everything. Having some deposit or record does not entitle a caller to that.
pub(super) fn guarded_against_holders(facts: &Facts, event: &Event) -> Option<Exception> {
    guarded(facts, event).filter(|&it| it != HOLDER || !facts.is_open_to_all(facts.guard(event.arm), event))
}

/// Like [`guarded`], for a step that is harmful even if the caller has an account or a record of their own.
pub(super) fn privileged(facts: &Facts, event: &Event) -> Option<Exception> {
    guarded(facts, event).filter(|exception| ![HOLDER, OPEN_ROLE].contains(exception))
}

/// `None` for an entitlement that is only assumed.
pub(super) fn entitled(entitlement: Option<Entitlement>) -> Option<Exception> {
    match entitlement? {
        Entitlement::Debited => Some(DEBITED),
        Entitlement::Limited => Some(LIMITED),
        Entitlement::PaidFor => Some(PAID_FOR),
        Entitlement::Repaid => Some(REPAID),
        Entitlement::Won => Some(WON),
        Entitlement::Assumed(_) => None,
    }
}

/// The calls that transactions make, as opposed to deployment and code that no entry point reaches.
pub(super) fn calls_after_deployment<'f>(facts: &'f Facts) -> impl Iterator<Item = (&'f Event, &'f Call)> {
    facts.calls().filter(|(event, _)| facts[event.entry].kind == EntryKind::External)
}

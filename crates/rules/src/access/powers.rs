//! What a role allows.

use miesc_sema::facts::Guard;

use super::abuses::free_credit;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Power {
    Configure,
    Mint,
    TakeFunds,
    /// `selfdestruct` or `delegatecall`
    ReplaceCode,
}

impl Power {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Configure => "change the contract's state",
            Self::Mint => "credit any amount",
            Self::TakeFunds => "take its funds",
            Self::ReplaceCode => "destroy it or run any code in it",
        }
    }
}

/// The greatest power of the steps whose guards pass a test, and the step that uses it.
pub(crate) fn greatest_power<'f>(facts: &'f Facts, is_opened: impl Fn(Guard) -> bool) -> Option<(Power, &'f Event)> {
    let steps = facts.events.iter().filter(|event| event.acts() && is_opened(facts.guard(event.arm)));
    steps.filter_map(|event| Some((power_of(facts, event)?, event))).min_by_key(|&(power, _)| std::cmp::Reverse(power))
}

/// The greatest power of the role that an open write gives, and the step that uses it.
pub(crate) fn power_gained<'f>(facts: &'f Facts, event: &Event, write: &Write) -> Option<(Power, &'f Event)> {
    let is_office = facts.usurps(event, write);
    greatest_power(facts, |guard| (is_office || guard.access == Access::Claimed) && facts.opens(write, guard))
}

fn power_of(facts: &Facts, event: &Event) -> Option<Power> {
    let takes_funds = |payment| matches!(facts.gain(event, payment), Some((_, None)));
    match &event.kind {
        EventKind::SelfDestruct(_) => Some(Power::ReplaceCode),
        EventKind::Call(call) if call.kind == CallKind::Delegate => Some(Power::ReplaceCode),
        EventKind::Call(call) if call.payment().is_some_and(takes_funds) => Some(Power::TakeFunds),
        EventKind::Call(_) => Some(Power::Configure),
        EventKind::Write(write) if free_credit(facts, event, write) == Some(None) => Some(Power::Mint),
        EventKind::Write(write) if !facts.terms.keys(write.place).any(|key| facts.is_caller(key)) => {
            Some(Power::Configure)
        }
        _ => None,
    }
}

pub(crate) fn is_role(facts: &Facts, place: TermId) -> bool {
    let reads_it = |guard: Guard| guard.cell.is_some_and(|cell| facts.may_alias(cell, place));
    facts.written_check(place).is_some() || greatest_power(facts, reads_it).is_some()
}

/// A function that was meant to be the constructor, which before 0.5 had to have the contract's name.
pub(crate) fn is_misnamed_constructor(facts: &Facts, entry: EntryId) -> bool {
    let Some(function) = facts[entry].function.map(|id| &facts.model[id]) else { return false };
    function.site.contract.is_some_and(|contract| {
        let is_like = |name: &str| function.name().eq_ignore_ascii_case(name);
        facts[entry].kind == EntryKind::External
            && (is_like("constructor") || is_like(facts.model[contract].name()))
            && facts.model.predates(function.site.file, 5, 0)
            && facts.model.constructor(contract).is_none()
    })
}

//! What a role allows.

use super::funds::{credits_any_amount, unearned};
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

/// The greatest power that the role kept in a place gives, and the step that uses it.
pub(crate) fn greatest_power<'f>(facts: &'f Facts, place: TermId) -> Option<(Power, &'f Event)> {
    let is_guarded = |event: &&Event| facts.guard(event.arm).cell.is_some_and(|cell| facts.may_alias(cell, place));
    let power = |event: &'f Event| {
        let power = match &event.kind {
            EventKind::SelfDestruct(_) => Power::ReplaceCode,
            EventKind::Call(call) if call.kind == CallKind::Delegate => Power::ReplaceCode,
            EventKind::Call(call) => call
                .payment()
                .and_then(|payment| unearned(facts, event, payment))
                .map(|_| Power::TakeFunds)
                .or((!call.read_only).then_some(Power::Configure))?,
            EventKind::Write(write) if credits_any_amount(facts, event, write) => Power::Mint,
            EventKind::Write(write) if !facts.terms.keys(write.place).any(|key| facts.is_caller(key)) => {
                Power::Configure
            }
            _ => return None,
        };
        Some((power, event))
    };
    facts.events.iter().filter(is_guarded).filter_map(power).min_by_key(|&(power, _)| std::cmp::Reverse(power))
}

pub(crate) fn is_role(facts: &Facts, place: TermId) -> bool {
    facts.written_check(place).is_some() || greatest_power(facts, place).is_some()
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

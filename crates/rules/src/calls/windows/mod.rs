//! State that is out of date during an outside call, and the ways back in that would use it.
//!
//! A call opens a *window* for reentrancy if all of these hold:
//!
//! 1. It runs code that an attacker may control. [`Exposure`] says how directly.
//! 2. Something is stale while it runs: a variable that is written afterwards, a balance that is measured across it or
//!    moves after it, or a record in another contract.
//! 3. A function that relies on the stale value can be entered: the attacker may call it, and no reentrancy guard or
//!    earlier write shuts them out.
//!
//! The severity follows from what the stale value decides: a payment, a limit, or nothing that is known.

mod stale_balances;
mod stale_variables;

use std::cmp::Reverse;

use super::outside::Exposure;
use crate::prelude::*;

const UP_TO_DATE: Exception =
    Exception::proved("up-to-date", "nothing that a call back could use changes after the call");
const LOCKED: Exception = Exception::proved(
    "locked",
    "a reentrancy guard, or what was written before the call, shuts out every function that uses the stale value",
);
const CHECKED_AGAIN: Exception =
    Exception::proved("checked-again", "the value is read and checked again after the call");

pub(super) struct Window<'f> {
    /// As a message names it.
    pub(super) state: String,
    /// The step that brings the state up to date, too late.
    pub(super) update: &'f Event,
    /// What the function had already relied on.
    pub(super) read: Option<&'f Event>,
    pub(super) way_in: EntryId,
    pub(super) severity: Severity,
}

/// The window that a later step leaves, or why it leaves none.
type Judged<'f> = Result<Window<'f>, Exception>;

pub(super) fn widest_window<'f>(facts: &'f Facts, event: &'f Event, call: &'f Call, exposure: Exposure) -> Judged<'f> {
    let outside = OutsideCall { facts, event, call, exposure, is_released: facts.releaser(event, call).is_some() };
    let (mut windows, mut exception) = (Vec::new(), UP_TO_DATE);
    for later in [event].into_iter().chain(facts.after(event)) {
        match outside.window_left_by(later) {
            Ok(window) => windows.push(window),
            Err(UP_TO_DATE) => {}
            Err(other) => exception = other,
        }
    }
    windows.into_iter().min_by_key(|window| (Reverse(window.severity), window.way_in != event.entry)).ok_or(exception)
}

struct OutsideCall<'f> {
    facts: &'f Facts<'f, 'f>,
    event: &'f Event,
    call: &'f Call,
    exposure: Exposure,
    /// Whether the attacker can release the reentrancy guard through another function.
    is_released: bool,
}

impl<'f> OutsideCall<'f> {
    fn window_left_by(&self, later: &'f Event) -> Judged<'f> {
        match &later.kind {
            EventKind::Write(write) => self.stale_variable(later, write),
            &EventKind::Condition(condition, Test::Require) => self.stale_loan(later, condition).ok_or(UP_TO_DATE),
            EventKind::Call(other) if !other.read_only && self.exposure > Exposure::Trusted => {
                let window = self.stale_balance(later, other).or_else(|| self.stale_record(later, other));
                window.or_else(|| self.stale_cursor()).ok_or(UP_TO_DATE)
            }
            _ => Err(UP_TO_DATE),
        }
    }

    /// Whether a call back can take this step.
    fn admits(&self, step: &Event) -> bool {
        let Self { facts, event, call, .. } = *self;
        let may_call = facts.is_open(step) || self.exposure == Exposure::Trusted && step.entry == event.entry;
        may_call
            && (self.is_released || !facts.shuts_out(call, step.arm))
            && !facts.is_detected(event, call, step.entry)
    }
}

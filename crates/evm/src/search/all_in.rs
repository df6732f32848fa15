//! Raids in which each amount is the most that its call allows, or a simple part of that. An edge in a price only pays at
//! such a size, and amounts that are chosen blindly seldom line up.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use alloy_primitives::U256;

use super::lane::{Lane, MAX_STEPS};
use crate::judge::exits::LATER;
use crate::step::{Call, Callback, Step};
use crate::worlds::World;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

const MAX_MOVES: usize = 6;
const STEPS_TO_UNWIND: usize = 6;
const TRIES_FOR_A_MOVE: usize = 4;
const TRIES_AT_REENTERING: usize = 8;
/// Most often all, and else one part in two to such a power.
const SHIFTS: [usize; 8] = [0, 0, 0, 0, 0, 1, 3, 6];
/// The same for a call that is re-entered, which may have to leave funds for the one within it.
const OUTER_SHIFTS: [usize; 3] = [0, 1, 4];

/// Calls that have worked for the outsider: one for each function and each set of assets that it takes and gives.
#[derive(Default)]
pub(super) struct Repertoire(BTreeMap<(usize, Vec<Ordering>), Call>);

impl Repertoire {
    pub(super) fn note(&mut self, world: &World, step: &Step, had: &[U256], has: &[U256]) {
        let (call, function) = (&step.call, &world.functions[step.call.function]);
        // A call that only moves a debt or shares on the books is no trifle for paying nothing.
        let should_move_funds = function.amount_places().next().is_some()
            && (function.hints.calls_out || function.role != Role::Audited || function.is_transfer());
        let is_trifle = had == has && (should_move_funds || function.is_approval()) || call.is_for_nothing(world);
        let is_thrown_away = function.is_transfer() && !step.names(&world.addresses(), world);
        if !(is_trifle || is_thrown_away) && call.made.is_none() && function.role != Role::Own {
            let flows = has.iter().zip(had).map(|(has, had)| has.cmp(had)).collect();
            self.0.entry((call.function, flows)).or_insert_with(|| call.clone());
        }
    }

    fn payouts(&self) -> Vec<&Call> {
        self.0.iter().filter(|((_, flows), _)| flows.contains(&Ordering::Greater)).map(|(_, call)| call).collect()
    }

    /// The later call stays, so that one with unlucky arguments does not stay for good.
    pub(super) fn merge(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}

impl Lane<'_> {
    /// From the start, or from the raid that the lane is in.
    pub(super) fn go_all_in(&mut self) {
        if self.rng.bool() {
            self.start_over();
            if self.rng.bool() {
                self.watch.world.loans.iter().take(MAX_MOVES).for_each(|loan| drop(self.play(loan)));
            }
        }
        for _ in 0..self.rng.usize(1..=MAX_MOVES) {
            let Some((call, shift)) = (0..TRIES_FOR_A_MOVE).find_map(|_| self.make_a_move()) else { break };
            let repeats = if self.rng.u8(..8) == 0 { self.rng.usize(..MAX_STEPS / 2) } else { 0 };
            (0..repeats).take_while(|_| self.play_sized(call.clone(), shift)).count();
        }
        let has_called_back = self.history.steps.iter().any(|step| step.callback.is_some());
        self.unwind();
        self.leave(if has_called_back && !self.history.has_loan() { LATER } else { 0 });
        self.unwind();
    }

    /// The outsider takes some positions, each with a part of their funds. Then other calls are tried, each with the most
    /// that it allows, from within one that calls them back.
    pub(super) fn reenter(&mut self) {
        for _ in 0..self.rng.usize(..MAX_MOVES) {
            let Some(call) = self.known_call().filter(|_| self.has_room()) else { break };
            let step = self.sized(call, 1);
            self.play(&step);
        }
        let (calls, shift) = (self.calls_that_call_back(), OUTER_SHIFTS[self.rng.usize(..OUTER_SHIFTS.len())]);
        let Some(outer) = self.rng.choice(calls).filter(|_| self.has_room()).map(|call| self.sized(call, shift)) else {
            return;
        };
        let (world, state, history) = (self.watch.world, self.machine.state().clone(), self.history.clone());
        for inner in self.rng.choose_multiple(self.corpus.repertoire.0.values(), TRIES_AT_REENTERING) {
            let callback = Some(Callback::once(inner.clone()));
            let mut step = Step { actor: Actor::Delegated, callback, ..outer.clone() };
            self.stretch_call(&mut step, 1);
            let outcome = self.play(&step);
            if !outcome.ok {
                return;
            }
            if world.functions[inner.function].key().is_some_and(|key| outcome.seen.succeeded.contains(&key)) {
                self.leave(0);
            }
            self.machine.restore(&state);
            self.history.clone_from(&history);
        }
    }

    pub(super) fn calls_that_call_back(&self) -> Vec<Call> {
        let calls = self.corpus.repertoire.0.values();
        calls.filter(|call| self.harvest.progress.calls_back[call.function]).cloned().collect()
    }

    fn has_room(&self) -> bool {
        self.history.steps.len() + STEPS_TO_UNWIND < MAX_STEPS
    }

    /// Gives the call and its size, if it has worked.
    fn make_a_move(&mut self) -> Option<(Call, usize)> {
        let (call, shift) = (self.known_call()?, SHIFTS[self.rng.usize(..SHIFTS.len())]);
        self.play_sized(call.clone(), shift).then_some((call, shift))
    }

    /// If it calls the outsider back, they may take the most that some other call pays at that moment.
    fn play_sized(&mut self, call: Call, shift: usize) -> bool {
        let mut step = self.sized(call, shift);
        if self.harvest.progress.calls_back[step.call.function]
            && self.rng.bool()
            && let Some(inner) = self.rng.choice(self.corpus.repertoire.payouts())
        {
            (step.actor, step.callback) = (Actor::Delegated, Some(Callback::once(inner.clone())));
            self.stretch_call(&mut step, 1);
        }
        self.has_room() && self.play(&step).changed_state()
    }

    /// With one part in two to the power of `shift` of the most that it allows.
    fn sized(&mut self, call: Call, shift: usize) -> Step {
        let mut step = Step::new(Actor::Outsider, call);
        if !step.call.value.is_zero() {
            step.call.value = self.machine.state().balance(self.watch.world.cast.outsider) >> shift;
        } else if let Some(place) = self.stretch_call(&mut step, 0) {
            let (most, _) = step.call.amount_at(self.watch.world, place).unwrap_or_default();
            step.call.set_amount(self.watch.world, place, most >> shift);
        }
        step
    }

    fn known_call(&mut self) -> Option<Call> {
        let trade = self.rng.choice(self.corpus.trades.values()).filter(|_| self.rng.u8(..4) == 0);
        let mut call =
            trade.map(|trade| &trade.step.call).or_else(|| self.rng.choice(self.corpus.repertoire.0.values()))?.clone();
        // Where a trade of one unit buys nothing, the search for the most must start higher.
        if call.sale(self.watch.world).is_some() {
            call.args[0] = self.chooser().amount().into();
        }
        Some(call)
    }
}

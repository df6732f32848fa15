//! A gain that takes a callback: the same calls, made one after another, bring less.

use alloy_primitives::U256;

use super::Judge;
use super::exits::Exits;
use super::gain::dominates;
use crate::step::{Call, Callback, Step};
use crate::worlds::Source;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    /// The most of the asset that the outsider can have without calling back, if they end with more than that.
    pub(super) fn most_without_callbacks(&mut self, asset: usize, steps: &[Step], holdings: &[U256]) -> Option<U256> {
        let world = self.world;
        // Of a sequence that pays in one asset for another, only a better deal in every way is a theft.
        let is_profit = dominates(holdings, &world.outsider_start);
        let mut most = world.outsider_start[asset];
        for in_turn in ways_in_turn(steps) {
            self.replay(&in_turn);
            let fair = world.holdings(&world.cast.outsiders(), &mut self.machine);
            if holdings[asset] <= fair[asset] || !is_profit && !dominates(holdings, &fair) {
                return None;
            }
            most = most.max(fair[asset]);
        }
        (world.source != Source::Fixture || self.stays_ahead(asset, steps)).then_some(most)
    }

    /// With the callbacks taken out, a later withdrawal may fail only because it asks for a little too much. So the
    /// outsider has to be ahead after leaving by every way, too.
    fn stays_ahead(&mut self, asset: usize, steps: &[Step]) -> bool {
        let (world, exits) = (self.world, Exits::new(self.watch, steps));
        let mut end = |steps: &[Step]| {
            self.replay(steps);
            for actor in [Actor::Outsider, Actor::Accomplice] {
                exits.leave(actor, &mut self.machine);
            }
            world.holdings(&world.cast.outsiders(), &mut self.machine)
        };
        let ours = end(steps);
        let mut in_turn = before_and_after(steps, |callback| repeated(callback, callback.times)).into_iter();
        in_turn.all(|steps| {
            let fair = end(&steps);
            ours[asset] > fair[asset] || dominates(&ours, &fair)
        })
    }
}

/// A callback may run fewer times than it is allowed to, and one of its calls may fail. Made in turn, those would cost.
fn ways_in_turn(steps: &[Step]) -> Vec<Vec<Step>> {
    let callbacks = steps.iter().filter_map(|step| step.callback.as_ref());
    let most_times = callbacks.clone().map(|callback| callback.times).max().unwrap_or(0);
    let most_calls = callbacks.map(|callback| callback.calls.len()).max().unwrap_or(0);
    let fewer_times = (0..=most_times).flat_map(|times| before_and_after(steps, |it| repeated(it, times)));
    let fewer_calls = (0..most_calls).filter(|_| most_calls > 1).flat_map(|failed| {
        before_and_after(steps, |callback| {
            let others = callback.calls.iter().enumerate().filter(|&(index, _)| index != failed);
            others.map(|(_, call)| call.clone()).collect()
        })
    });
    fewer_times.chain(fewer_calls).collect()
}

fn repeated(callback: &Callback, times: u8) -> Vec<Call> {
    std::iter::repeat_n(&callback.calls, times.min(callback.times).into()).flatten().cloned().collect()
}

/// The steps with `calls` in the place of each callback: before the call that it interrupts, and after.
fn before_and_after(steps: &[Step], calls: impl Fn(&Callback) -> Vec<Call>) -> [Vec<Step>; 2] {
    [true, false].map(|is_before| {
        let unnest = |step: &Step| {
            let mut calls = step.callback.as_ref().map(&calls).unwrap_or_default();
            calls.insert(if is_before { calls.len() } else { 0 }, step.call.clone());
            let mut in_turn: Vec<_> = calls.into_iter().map(|call| Step::new(step.actor, call)).collect();
            in_turn[0].wait = step.wait;
            in_turn
        };
        steps.iter().flat_map(unnest).collect()
    })
}

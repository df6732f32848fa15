//! What makes a state worth coming back to.

use std::hash::BuildHasher;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;
use rustc_hash::FxBuildHasher;

use super::corpus::{Find, Mode, Snapshot};
use super::lane::{Lane, MAX_STEPS};
use super::payloads;
use crate::runtime::machine::Outcome;
use crate::step::{Call, Step};
use crate::worlds::cast::Actor;

impl Lane<'_> {
    /// Keeps the state if the step reached new code, or left a state of a new kind.
    pub(super) fn record(&mut self, step: &Step, outcome: &Outcome) {
        let points: Vec<_> = outcome.seen.points.iter().copied().filter(|&point| self.points.insert(point)).collect();
        let mut traits = if outcome.changed_state() { self.traits_of(step, outcome) } else { Vec::new() };
        traits.retain(|hash| !self.corpus.traits.contains(hash) && self.traits.insert(*hash));
        if points.is_empty() && traits.is_empty() {
            return;
        }
        let history = &self.history;
        let snapshot = (outcome.changed_state() && history.steps.len() < MAX_STEPS).then(|| {
            let is_flagged = !self.watch.world.functions[step.call.function].hints.suspects.is_empty();
            Snapshot {
                state: self.machine.state().clone(),
                history: history.clone(),
                merit: history.merit() + 2 * i32::from(is_flagged),
            }
        });
        self.harvest.finds.push(Find { points, traits, snapshot });
    }

    /// Who did what and at which stage, which assets have moved, what a callback
    /// did, which relation it broke, and the rough size of each number stored.
    fn traits_of(&self, step: &Step, outcome: &Outcome) -> Vec<u64> {
        let stage = (
            self.history.has_victim,
            self.history.includes(Actor::is_admin),
            self.history.includes(Actor::can_call_back),
        );
        let stores = outcome.stores().map(|(site, write)| {
            // Counters get a trait for each step up, so that the search can climb them.
            let size = if write.new < U256::from(MAX_STEPS) {
                write.new.to::<usize>()
            } else {
                MAX_STEPS + write.new.bit_len() / 64
            };
            FxBuildHasher.hash_one((site, size, write.new > write.old))
        });
        let deeds = [
            FxBuildHasher.hash_one((step.call.function, step.actor, stage)),
            FxBuildHasher.hash_one(self.history.assets_moved),
        ];
        let callback = self.history.steps.last().and_then(|kept| kept.callback.as_ref());
        let names = |call: &Call| {
            call.args.iter().filter_map(DynSolValue::as_address).any(|it| it == self.watch.world.cast.outsider)
        };
        let inner = callback.map(|it| (it.calls[0].function, it.calls[it.calls.len() - 1].function));
        let reentry = callback.map(|it| {
            (step.call.function, inner, names(&it.calls[0]), outcome.writes.len(), outcome.moved_ether, stage)
        });
        let (history, mode) = (&self.history, self.history.mode(self.watch.world));
        let own = match mode {
            Mode::Raid => {
                let effect = (outcome.writes.len(), inner, history.has_loan());
                Some(FxBuildHasher.hash_one((step.call.function, effect, &history.funds.flows, self.payloads(step))))
            }
            Mode::Honest => {
                let has_waited = history.steps.iter().any(|step| step.wait > 0);
                let past =
                    (history.customers.len(), has_waited, stage, history.assets_moved, history.steps.len().ilog2());
                Some(FxBuildHasher.hash_one((step.call.function, outcome.writes.len(), past)))
            }
            Mode::Ambush => {
                let signs: Vec<_> = history.funds.flows.iter().map(|flow| flow.signum()).collect();
                let past = (history.customers.is_empty(), history.steps.iter().any(|step| step.wait > 0));
                Some(FxBuildHasher.hash_one((step.call.function, outcome.writes.len(), inner, signs, past)))
            }
            Mode::Mixed => None,
        };
        // The states of each mode are kept apart, and must not use up the traits of another.
        let broken =
            self.menu.relations.broken_by(outcome).map(|site| FxBuildHasher.hash_one((step.call.function, site)));
        let usual = stores.chain(deeds).chain(broken).chain(reentry.map(|it| FxBuildHasher.hash_one(it)));
        usual.map(|hash| hash ^ mode as u64).chain(own).collect()
    }

    /// What the step has another contract call, and whether it has no number but zero.
    fn payloads(&self, step: &Step) -> Option<(Vec<[u8; 4]>, bool)> {
        let selectors = Some(payloads::selectors(step)).filter(|selectors| !selectors.is_empty())?;
        let mut numbers = step.calls().last()?.args.iter().filter_map(DynSolValue::as_uint);
        Some((selectors, numbers.all(|(number, _)| number.is_zero())))
    }
}

//! Which functions have ever succeeded, and what stopped the others.

use std::collections::BTreeMap;

use alloy_primitives::Bytes;
use revm::interpreter::InstructionResult;
use rustc_hash::FxHashSet;

use crate::judge::ways_out::WaysOut;
use crate::runtime::machine::Outcome;
use crate::runtime::program::{ProgramId, Site};
use crate::runtime::revert;
use crate::runtime::seen::Reverted;
use crate::step::Step;
use crate::worlds::World;

/// What a function's furthest call failed on.
pub struct Obstacle {
    /// Where audited code reverted, and then the callers of that routine. Empty if none did.
    pub sites: Vec<Site>,
    /// As in "reverts with `Unauthorized`".
    pub reason: String,
}

#[derive(Clone, Default)]
pub(super) struct Progress {
    /// By index into the world's functions.
    succeeded: Vec<bool>,

    /// Likewise: a call to it has called the outsider.
    pub calls_back: Vec<bool>,
    pub ways_out: WaysOut,
    /// Also of functions that the world does not have, such as those that a suite's handlers call.
    called: FxHashSet<(ProgramId, [u8; 4])>,
    failures: BTreeMap<usize, Failure>,
}

#[derive(Clone)]
struct Failure {
    /// A call that runs out of gas has not got far, however long it ran.
    distance: u64,
    reverted: Option<Reverted>,
    halt: Option<InstructionResult>,
    output: Bytes,
}

impl Progress {
    pub(super) fn new(world: &World) -> Self {
        let none = vec![false; world.functions.len()];
        let mut progress =
            Self { succeeded: none.clone(), ways_out: WaysOut::none(world), calls_back: none, ..Self::default() };
        progress.note_called(world, &world.setup_calls);
        progress
    }

    fn note_called(&mut self, world: &World, calls: &[(ProgramId, [u8; 4])]) {
        for &(program, selector) in calls {
            if self.called.insert((program, selector)) {
                for (function, succeeded) in world.functions.iter().zip(&mut self.succeeded) {
                    *succeeded |= function.program == Some(program) && function.selector == Some(selector.into());
                }
            }
        }
    }

    pub(super) fn note(&mut self, world: &World, step: &Step, outcome: &Outcome) {
        let function = step.call.function;
        self.note_called(world, &outcome.seen.succeeded);
        self.succeeded[function] |= outcome.ok;
        self.ways_out.note(world, step, outcome);
        self.calls_back[function] |= outcome.seen.called_outsider;
        // The outsider's own code would add to the distance.
        if self.succeeded[function] || step.callback.is_some() {
            return;
        }
        let distance = if outcome.seen.ran_out_of_gas { 0 } else { outcome.seen.instructions };
        if self.failures.get(&function).is_none_or(|known| known.distance < distance) {
            let (reverted, halt, output) = (outcome.seen.reverted, outcome.halt, outcome.output.clone());
            self.failures.insert(function, Failure { distance, reverted, halt, output });
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.succeeded.iter_mut().zip(other.succeeded).for_each(|(ours, theirs)| *ours |= theirs);
        self.ways_out.merge(other.ways_out);
        self.calls_back.iter_mut().zip(other.calls_back).for_each(|(ours, theirs)| *ours |= theirs);
        self.called.extend(other.called);
        for (function, failure) in other.failures {
            if self.failures.get(&function).is_none_or(|known| known.distance < failure.distance) {
                self.failures.insert(function, failure);
            }
        }
        self.failures.retain(|&function, _| !self.succeeded[function]);
    }

    pub(super) fn has_succeeded(&self, function: usize) -> bool {
        self.succeeded[function]
    }

    pub(super) fn called(&self) -> impl Iterator<Item = (ProgramId, [u8; 4])> {
        self.called.iter().copied()
    }

    pub(super) fn obstacle(&self, world: &World, function: usize) -> Option<Obstacle> {
        let Failure { reverted, halt, output, .. } = self.failures.get(&function)?;
        let sites = reverted.iter().flat_map(|it| it.pcs.map(|pc| Site { program: it.program, pc: pc as usize }));
        let reason = revert::describe_end(world.build, *halt, output);
        Some(Obstacle { sites: sites.filter(|site| site.pc > 0).collect(), reason })
    }
}

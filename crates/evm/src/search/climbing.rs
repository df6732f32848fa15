//! Climbing on the outsider's gain. A raid is changed one step at a time, and each change is kept that leaves them no
//! worse off in any asset once they have taken out all that they can.

use alloy_primitives::U256;

use super::lane::Lane;
use crate::judge::exits::Exits;
use crate::step::Step;
use crate::worlds::cast::Actor;

const LONGEST_RAID: usize = 12;

impl Lane<'_> {
    /// Steps that only cost are left out, and amounts are made as large as they can be. The result is then played.
    pub(super) fn climb(&mut self, raid: &[Step]) {
        let (exits, effort, spent) = (Exits::new(self.watch, raid), self.machine.effort(), self.harvest.spent);
        let mut best = raid[..raid.len().min(LONGEST_RAID)].to_vec();
        let mut most = self.worth_after(&best, &exits);
        let mut attempt = |lane: &mut Self, best: &mut Vec<Step>, changed: Vec<Step>| {
            let worth = lane.worth_after(&changed, &exits);
            if worth.iter().zip(&most).all(|(new, old)| new >= old) {
                (*best, most) = (changed, worth);
            }
        };
        // The last step is what made the raid worth keeping, and may only pay once its amounts are right.
        for index in (0..best.len().saturating_sub(1)).rev().filter(|&it| raid[it].callback.is_none()) {
            let shorter = [&best[..index], &best[index + 1..]].concat();
            if self.rerun(&shorter) {
                attempt(self, &mut best, shorter);
            }
        }
        for index in 0..best.len() {
            for (turn, place) in self.amounts_of(&best[index]) {
                let mut changed = best.clone();
                self.rerun(&best[..index]);
                self.stretch_amount(&mut changed[index], turn, place);
                if changed != best {
                    attempt(self, &mut best, changed);
                }
            }
        }
        self.harvest.spent = spent + self.machine.effort() - effort;
        self.start_over();
        best.iter().for_each(|step| drop(self.play(step)));
        self.leave(0);
    }

    /// Each as the turn of a call in the step, and the place among its arguments.
    fn amounts_of(&self, step: &Step) -> Vec<(usize, usize)> {
        let calls = step.calls().enumerate().filter(|_| step.actor != Actor::Lender);
        let functions = &self.watch.world.functions;
        calls.flat_map(|(turn, call)| functions[call.function].sizing_places().map(move |it| (turn, it))).collect()
    }

    /// Runs the steps from the start, and says whether all have worked.
    fn rerun(&mut self, steps: &[Step]) -> bool {
        let world = self.watch.world;
        self.machine.restore(&world.start);
        let failures = steps.iter().filter(|step| !step.run(world, &mut self.machine).ok).count();
        failures == 0
    }

    fn worth_after(&mut self, steps: &[Step], exits: &Exits) -> Vec<U256> {
        let world = self.watch.world;
        self.rerun(steps);
        exits.leave(Actor::Outsider, &mut self.machine);
        world.holdings(&world.cast.outsiders(), &mut self.machine)
    }
}

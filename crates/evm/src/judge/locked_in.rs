//! Funds that are still there, and out of their owner's reach after another user has left.

use alloy_primitives::U256;

use super::comparison::Comparison;
use super::exits::LATER;
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    /// `remove` leaves a stale index. A user gets their own funds back if they go first. If another has made the same
    /// call before them, theirs fails for good, although the funds are still there.
    pub(super) fn locked_in(&mut self, comparison: &Comparison) -> Option<Verdict> {
        let (world, Comparison { case, exits, with, turns, .. }) = (self.world, comparison);
        let is_left = |&index: &usize| {
            let has_come_in = case.steps.iter().any(|step| step.actor == with[index].actor);
            has_come_in && with[index].steps.is_empty() && with[..index].iter().any(|it| !it.steps.is_empty())
        };
        let victim = (1..with.len()).find(is_left).filter(|_| self.is_honest_use(case))?;
        let (actor, others) = (with[victim].actor, with[..victim].iter().flat_map(|departure| &departure.steps));
        self.machine.restore(&turns[0]);
        let first = exits.leave(actor, &mut self.machine);
        let exit =
            first.steps.first().filter(|exit| others.clone().any(|it| it.call.function == exit.call.function))?;
        // An order whose price has passed waits for another, as its maker has asked.
        if world.addresses().into_iter().any(|pool| self.trade_of(pool, &turns[0], exit).is_some()) {
            return None;
        }
        let asset = (0..first.after.len()).find(|&asset| first.after[asset] > first.before[asset])?;
        let amount = first.after[asset] - first.before[asset];
        self.machine.restore(&world.start);
        let is_own_money =
            first.before[asset] < world.assets[asset].held_by(&[world.cast.sender(actor)], &mut self.machine);

        let stuck = &turns[victim];
        self.machine.restore(stuck);
        let is_there = world.assets[asset].held_by(&[exit.call.contract(world)], &mut self.machine) >= amount;
        let failure = exit.run(world, &mut self.machine);
        let shown = comparison.followed_by(others.chain([exit]));
        let is_stuck = is_own_money
            && is_there
            && !failure.ok
            && with[victim].before == first.before
            && self.is_personal(&first, &turns[0], 0)
            && !self.has_way_round(exit, stuck)
            && !self.newcomers_free(case, exit, stuck)
            && self.most_within_reach(actor, asset, &shown.steps, LATER) < first.before[asset] + amount / U256::from(2);
        self.machine.restore(stuck);
        if !is_stuck || self.admins_can_mend(exit, world.cast.sender(actor), &failure) {
            return None;
        }
        let culprit = shown.steps.iter().rev().skip(1).position(|it| it.call.function == exit.call.function)?;
        let demonstration = Some(Demonstration { culprit: shown.steps.len() - 2 - culprit, ..shown });
        Some(Verdict {
            demonstration,
            ..Verdict::proof(Harm::Stranded { asset: world.assets[asset], amount }, None, None)
        })
    }

    /// Some protocols keep their last position open until another comes.
    pub(super) fn newcomers_free(&mut self, case: &Case, exit: &Step, stuck: &State) -> bool {
        let world = self.world;
        let calls = world.examples.iter().chain(case.steps).filter(|step| step.actor.is_user());
        let newcomers = world.cast.users.iter().map(|&user| Actor::User(user)).filter(|&user| user != exit.actor);
        let entries: Vec<_> =
            newcomers.flat_map(|it| calls.clone().map(move |step| step.at_once().recast(it, world))).collect();
        // Each call alone, and then all of them in turn.
        entries.chunks(1).chain([&entries[..]]).any(|entries| {
            self.machine.restore(stuck);
            entries
                .iter()
                .any(|entry| entry.run(world, &mut self.machine).ok && self.machine.ask(exit.transaction(world)).ok)
        })
    }
}

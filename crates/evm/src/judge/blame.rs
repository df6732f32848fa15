//! Which step of a theft is its cause. The last one often only collects.

use alloy_primitives::Address;

use super::exits::{Exits, LATER};
use super::{Case, Cause, Harm, Judge, Verdict, gain, start_of_attack};
use crate::step::{self, Step};
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

impl Judge<'_> {
    /// The step that made the claim, if the exit that pays it is sound. A pool loses by a trade, and is not to blame for that.
    pub(super) fn cause_of_drain(&mut self, asset: usize, victim: Address, case: &Case) -> usize {
        let world = self.world;
        let is_audited = |step: &Step| {
            let function = &world.functions[step.call.function];
            function.role == Role::Audited && function.name != "approve"
        };
        let exit = self.costliest_step(asset, victim, case);
        if !world.is_audited(victim) {
            return case.steps.iter().rposition(is_audited).unwrap_or(exit);
        }
        let exits = Exits::new(self.watch, case.steps);
        let entry = match case.steps.iter().position(|step| step.answer(world).is_some()) {
            Some(_) => case.outcomes.iter().position(|outcome| !outcome.seen.questions.is_empty()).unwrap_or(exit),
            None => self.first_to_pay(asset, case, &exits).min(self.first_free_gain(case)),
        };
        let is_cause = entry < exit
            && is_audited(&case.steps[entry])
            && (self.is_never_out_of_pocket(case) || self.pays_users_their_due(&case.steps[exit], &exits));
        if is_cause { entry } else { exit }
    }

    /// The last that runs through a flagged statement. `None` if the outsider gains as much without all such steps.
    pub(super) fn step_that_exploits(&mut self, suspect: usize, asset: usize, case: &Case) -> Option<usize> {
        let points = &self.world.build.suspects[suspect].points;
        let reaches = |index: usize| {
            !case.steps[index].actor.is_honest() && !points.is_disjoint(&case.outcomes[index].seen.points)
        };
        let others = step::only(case.steps, |index| !reaches(index));
        let is_needed = self.profit(asset, &others) < self.profit(asset, case.steps);
        let culprit = (0..case.steps.len()).rfind(|&index| reaches(index)).unwrap_or(case.culprit());
        (is_needed || others.len() == case.steps.len()).then_some(culprit)
    }

    /// The first step after which the outsider has more of something, and no less of anything.
    fn first_free_gain(&mut self, case: &Case) -> usize {
        let flows = self.outsiders_flows(case.steps);
        flows.iter().position(|flow| gain::dominates(&flow.has, &self.world.outsider_start)).unwrap_or(flows.len())
    }

    /// The fixture's users leave by the same function, and there is enough for all.
    fn pays_users_their_due(&mut self, exit: &Step, exits: &Exits) -> bool {
        let users: Vec<_> = self.world.cast.users.iter().map(|&user| Actor::User(user)).collect();
        let (departures, _) = self.all_leave(exits, &users, &self.world.start, LATER);
        departures.iter().all(|departure| departure.refusal.is_none())
            && departures.iter().flat_map(|departure| &departure.steps).any(|it| it.call.function == exit.call.function)
    }

    /// The one by which the contract loses most, if that runs audited code. Later ones may only sell the loot.
    fn costliest_step(&mut self, asset: usize, contract: Address, case: &Case) -> usize {
        let (world, asset) = (self.world, self.world.assets[asset]);
        self.machine.restore(&world.start);
        let losses = case.steps.iter().map(|step| {
            let had = asset.held_by(&[contract], &mut self.machine);
            step.run(world, &mut self.machine);
            had.saturating_sub(asset.held_by(&[contract], &mut self.machine))
        });
        let costliest = losses.enumerate().max_by_key(|&(_, loss)| loss).map(|(index, _)| index);
        costliest.filter(|&index| super::ran_audited_code(&case.outcomes[index])).unwrap_or(case.culprit())
    }

    /// A trip is the fault of the step that first makes it pay, and not of the withdrawal, if that step lays claim to time that
    /// passed before it, is a deposit that pays, or moves no funds. So is dust that takes several small deposits.
    pub(super) fn blame_the_entry(&mut self, verdict: &mut Verdict, case: &Case) {
        let (Harm::Theft { asset, cause: Cause::RoundTrip, .. }, Some(shown)) =
            (&verdict.harm, &mut verdict.demonstration)
        else {
            return;
        };
        let Some(asset) = self.world.assets.iter().position(|it| it == asset) else { return };
        let timeless: Vec<_> = shown.steps.iter().map(Step::at_once).collect();
        let first = start_of_attack(&shown.steps).unwrap_or_default();
        if verdict.is_dust
            && matches!(&shown.steps[first..], [lot, again, ..] if lot.call.function == again.call.function)
        {
            shown.culprit = first;
        } else if shown.steps.starts_with(case.steps) {
            let entry = self.first_to_pay(asset, case, &Exits::new(self.watch, case.steps));
            let outcome = &case.outcomes[entry];
            let is_odd = match entry == first {
                true => !outcome.seen.paid_out.is_zero(),
                false => outcome.seen.transfers.is_empty() && !outcome.moved_ether,
            };
            if is_odd || case.waits() && self.profit(asset, &timeless).is_none() {
                shown.culprit = shown.culprit.min(entry);
            }
        }
    }

    /// The first of the outsider's steps after which they could have left with a profit.
    pub(super) fn first_to_pay(&mut self, asset: usize, case: &Case, exits: &Exits) -> usize {
        let world = self.world;
        let waits: &[_] = if case.steps[1..].iter().any(|step| step.wait > 0) && self.is_never_out_of_pocket(case) {
            &[0, LATER]
        } else {
            &[0]
        };
        let pays = |&index: &usize| {
            waits.iter().any(|wait| {
                self.replay(&case.steps[..=index]);
                self.machine.state_mut().elapsed += wait;
                for actor in [Actor::Outsider, Actor::Accomplice] {
                    exits.leave(actor, &mut self.machine);
                }
                let held = world.holdings(&world.cast.outsiders(), &mut self.machine);
                held[asset] > world.outsider_start[asset] && gain::dominates(&held, &world.outsider_start)
            })
        };
        // To make a user one's operator is within anybody's rights. The bug is in the check that takes it the wrong way round.
        let is_grant =
            |step: &Step| world.functions[step.call.function].is_grant() && step.names(&world.cast.users, world);
        let mut own =
            (0..case.steps.len()).filter(|&it| !case.steps[it].actor.is_honest() && !is_grant(&case.steps[it]));
        own.find(pays).unwrap_or(case.steps.len()).min(case.culprit())
    }
}

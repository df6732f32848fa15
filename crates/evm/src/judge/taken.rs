//! The outsider has what a user can no longer get out.

use alloy_primitives::U256;

use super::comparison::{Comparison, Loss};
use super::drain::DELAYS;
use super::exits::{Departure, Exits, LATER};
use super::{Case, Cause, Demonstration, Harm, Judge, Reused, Verdict, gain, start_of_attack};
use crate::runtime::program::Suspicion;
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::Source;

impl Judge<'_> {
    /// By one call, which is all that the comparison is about.
    pub(super) fn taken(&mut self, comparison: &Comparison, loss: &Loss, pays_in: bool) -> Option<Verdict> {
        let (world, case) = (self.world, comparison.case);
        let (step, outcome) = case.last();
        let gain = comparison.outsiders_gain(loss.asset);
        let is_material = gain > loss.out_of >> 11 && (comparison.is_at_once() || !pays_in);
        if step.actor.is_honest() || gain < loss.amount / U256::from(2) || !is_material {
            return None;
        }
        let ours = comparison.with.iter().filter(|departure| !departure.actor.is_honest());
        let demonstration = comparison.followed_by(ours.flat_map(|departure| &departure.steps));
        self.replay(&demonstration.steps);
        if !gain::dominates(&world.holdings(&world.cast.outsiders(), &mut self.machine), &world.outsider_start) {
            return None;
        }

        let victim = &comparison.without[loss.victim];
        let account = world.cast.sender(victim.actor);
        let pays_nothing = self.outsider_pays_nothing(case);
        let (cause, is_clear) = if pays_in || !pays_nothing {
            let trip = &case.steps[start_of_attack(case.steps)?..];
            // A liquidation pays at once too, and names the debtor.
            let users = self.users(case);
            let is_plain = |step: &Step| !step.actor.is_honest() && !step.names(&users, world);
            let is_at_once = comparison.is_at_once() && trip[1..].iter().all(|step| step.wait == 0);
            // After a stake, the last call may be a bet that is settled, or a keeper's that only stakers can make.
            let is_clear = trip.len() == 1
                || self.is_fresh(account, case)
                    && !self.one_call_pays_alone(case)
                    && self.pays_at_any_time(&demonstration, loss.asset);
            let is_clear = is_clear && is_at_once && trip.iter().all(is_plain) && self.was_personal(victim, case, 0);
            (Cause::RoundTrip, world.source == Source::Fixture && is_clear)
        } else {
            // Whoever joins a reward for free takes a part of it from the others. Nobody takes it all by design.
            let is_more_than_dilution = comparison.is_at_once() || loss.is_at_least(99);
            // The fixture may leave a position that a keeper can close, but not for half of what it is worth.
            let is_most_of_it =
                comparison.is_at_once() && loss.is_at_least(50) && self.needs_no_deadline(comparison, loss);
            let is_clear = is_more_than_dilution
                && (is_most_of_it || self.is_fresh(account, case))
                && self.users_have_usual_terms(case);
            (Cause::Taken(account), is_clear && self.was_personal(victim, case, comparison.wait))
        };
        let proven = is_clear && world.cast.is_outsider_a_stranger && !self.has_gifts(case);
        let suspect = self.suspect(&[Suspicion::Access], [outcome].into_iter(), None).filter(|_| !pays_in);
        let harm = Harm::Theft { asset: world.assets[loss.asset], fair: world.outsider_start[loss.asset], cause };
        Some(Verdict { proven, demonstration: Some(demonstration), ..Verdict::proof(harm, None, suspect) })
    }

    fn pays_at_any_time(&mut self, shown: &Demonstration, asset: usize) -> bool {
        let first = start_of_attack(&shown.steps).unwrap_or_default();
        DELAYS.into_iter().all(|delay| {
            let mut steps = shown.steps.clone();
            steps[first].wait += delay;
            self.profit(asset, &steps).is_some()
        })
    }

    /// By several calls in a row, which come last and leave the state `end`. The users leave without them and with them.
    pub(super) fn robbed(&mut self, asset: usize, case: &Case, end: &State) -> Option<Verdict> {
        let world = self.world;
        let first = start_of_attack(case.steps)?;
        let attack = &case.steps[first..];
        let is_at_once = attack.iter().all(|step| !step.actor.is_honest()) && attack[1..].iter().all(|it| it.wait == 0);
        let mut users = self.people(case);
        users.retain(|person| person.is_user());
        let is_clean = world.source == Source::Fixture
            && world.cast.is_outsider_a_stranger
            && is_at_once
            && !(users.is_empty() || case.is_lured() || self.has_gifts(case))
            && self.users_have_usual_terms(case);
        // A trader gains what a pool's providers lose, and a liquidator what a debtor does.
        if !is_clean || self.trades(asset, case.steps) {
            return None;
        }
        let gain = self.profit(asset, case.steps)?;
        self.replay(&case.steps[..first]);
        self.machine.state_mut().elapsed += attack[0].wait;
        let (start, exits) = (self.machine.state().clone(), Exits::new(self.watch, case.steps));
        let victim = [0, LATER].into_iter().find_map(|wait| {
            let comparison = self.compare(case, &exits, &users, [&start, end], wait);
            let mut losses = comparison.losses().into_iter().filter(|it| it.asset == asset && it.amount >= gain >> 2);
            let loss = losses.find(|loss| self.is_robbery(&comparison, loss, &start))?;
            Some(world.cast.sender(users[loss.victim]))
        })?;
        let shown = Demonstration { steps: case.steps.to_vec(), culprit: self.first_to_pay(asset, case, &exits) };
        let suspect = self.suspect(&[Suspicion::Access], [&case.outcomes[shown.culprit]].into_iter(), None);
        let is_open_door = attack.len() == 1 && attack[0].names(&[victim], world);
        let cause = if is_open_door { Cause::Taken(victim) } else { Cause::Robbed(victim) };
        let fair = world.outsider_start[asset];
        let proof = Verdict::proof(Harm::Theft { asset: world.assets[asset], fair, cause }, None, suspect);
        self.pays_at_any_time(&shown, asset).then_some(Verdict { demonstration: Some(shown), ..proof })
    }

    /// `start` is the state that the attack began in.
    fn is_robbery(&mut self, comparison: &Comparison, loss: &Loss, start: &State) -> bool {
        let (case, victim) = (comparison.case, &comparison.without[loss.victim]);
        let is_still_owed = comparison.with[loss.victim].refusal.is_some()
            && !comparison.without.iter().any(|departure| departure.refusal.is_some())
            && !self.has_loans(case);
        // A keeper's fee is small, and nobody is late who has only just come in.
        let is_undeserved = loss.is_at_least(10) && self.is_fresh(self.world.cast.sender(victim.actor), case)
            || loss.is_at_least(50)
                && (self.is_calm(case) || comparison.is_at_once() && self.needs_no_deadline(comparison, loss))
            || loss.is_at_least(99)
                && comparison.is_at_once()
                && self.is_just_granted(victim.actor, case, comparison.exits);
        is_still_owed || is_undeserved && self.is_personal(victim, start, comparison.wait)
    }

    /// `unstake` pays and leaves the shares. The last step paid its caller, who is then paid by the same call once more,
    /// and out of another's part. `states` are those before the step and after it.
    pub(super) fn overpaid(&mut self, comparison: &Comparison, loss: &Loss, states: [&State; 2]) -> Option<Verdict> {
        let (world, case, [without, with]) =
            (self.world, comparison.case, [&comparison.without[0], &comparison.with[0]]);
        let step = case.last().0;
        let [had, has] = states.map(|state| {
            self.machine.restore(state);
            world.assets[loss.asset].held_by(&[world.cast.sender(step.actor)], &mut self.machine)
        });
        let paid = has.saturating_sub(had);
        let has_it = |departure: &Departure| departure.steps.iter().any(|it| it.call == step.call);
        let gain = with.after[loss.asset].saturating_sub(without.after[loss.asset]);
        let is_clear = world.source == Source::Fixture
            && with.actor == step.actor
            && has_it(without)
            && has_it(with)
            && !paid.is_zero()
            && gain >= paid / U256::from(2)
            && loss.amount >= gain / U256::from(8)
            && gain::dominates(&with.after, &without.after)
            && !(self.has_loans(case) || self.has_gifts(case) || self.was_short_before(comparison))
            && [without, &comparison.without[loss.victim]]
                .iter()
                .all(|it| self.is_personal(it, states[0], comparison.wait));
        let (payee, fair) = (world.cast.sender(step.actor), with.after[loss.asset] - gain / U256::from(2));
        let harm = Harm::PaidTwice { payee, asset: world.assets[loss.asset], fair, reused: Reused::Claim };
        let demonstration = Some(comparison.followed_by(with.steps.iter()));
        is_clear.then(|| Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }
}

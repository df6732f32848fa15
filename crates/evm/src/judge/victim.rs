//! Whether a user's loss can be the user's own fault, or a price that they agreed to.

use alloy_primitives::{Address, U256};

use super::comparison::{Comparison, Loss};
use super::exits::{Departure, Exits, LATER};
use super::{Case, Judge, start_of_attack};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::runtime::state::{SECONDS_PER_BLOCK, State};
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::fixture::customs::Past;
use crate::worlds::function::Role;

impl Judge<'_> {
    /// They came in a moment ago, so no price has moved against them, and no deadline has passed.
    pub(super) fn is_fresh(&self, victim: Address, case: &Case) -> bool {
        let world = self.world;
        let is_theirs = |step: &Step| step.actor == Actor::User(victim) || step.names(&[victim], world);
        let is_entry = |(step, outcome): (&Step, &_)| {
            step.actor.is_honest() && is_theirs(step) && super::ran_audited_code(outcome)
        };
        let Some(entry) = case.played().position(is_entry) else { return false };
        world.cast.is_idle(victim) && !case.steps[entry + 1..].iter().any(|step| self.is_event(step))
    }

    /// An administrator has given them their claim a moment ago, as by a Merkle root.
    pub(super) fn is_just_granted(&mut self, victim: Actor, case: &Case, exits: &Exits) -> bool {
        let world = self.world;
        let Some(grant) = case.steps.iter().rposition(|step| step.wait > 0 || step.actor.is_honest()) else {
            return false;
        };
        if !case.steps[grant].actor.is_admin() || world.functions[case.steps[grant].call.function].role != Role::Audited
        {
            return false;
        }
        self.replay(&case.steps[..grant]);
        // A deposit that was locked was theirs all the same.
        self.machine.state_mut().elapsed += LATER;
        exits.leave(victim, &mut self.machine).steps.is_empty()
    }

    /// Since the first user came in, no time has passed, no price has moved and no administrator has acted.
    pub(super) fn is_calm(&self, case: &Case) -> bool {
        !self.world.customs.has_aged() && !case.steps.iter().any(|step| self.is_event(step))
    }

    /// The same, or else only time has passed, and one block after the first user came in the outsider's calls get them half
    /// of what the victim could have then, too. No deadline has passed by then, and no keeper's tip has grown.
    pub(super) fn needs_no_deadline(&mut self, comparison: &Comparison, loss: &Loss) -> bool {
        let (world, case, asset) = (self.world, comparison.case, loss.asset);
        if self.is_calm(case) {
            return true;
        }
        let steps: Vec<_> = case.steps.iter().map(Step::at_once).collect();
        if world.customs.past == Past::Events || steps.iter().any(|step| self.is_event(step)) {
            return false;
        }
        self.machine.restore(&world.start);
        if let Past::Waited(time, block) = world.customs.past {
            self.machine.state_mut().warp(time);
            self.machine.state_mut().roll(block);
        }
        let (honest, attack) = steps.split_at(start_of_attack(&steps).unwrap_or_default());
        let is_set = honest.iter().all(|step| step.run(world, &mut self.machine).ok);
        self.machine.state_mut().elapsed += SECONDS_PER_BLOCK;
        let early = self.machine.state().clone();
        let Departure { before, after, .. } =
            comparison.exits.leave(comparison.without[loss.victim].actor, &mut self.machine);
        let half = after[asset].saturating_sub(before[asset]) / U256::from(2);
        self.machine.restore(&early);
        is_set
            && !half.is_zero()
            && attack.iter().all(|step| !step.actor.is_honest() && step.run(world, &mut self.machine).ok)
            && world.assets[asset].held_by(&world.cast.outsiders(), &mut self.machine)
                > world.outsider_start[asset].saturating_add(half)
    }

    fn is_event(&self, step: &Step) -> bool {
        step.wait > 0 || step.actor.is_admin() || self.world.functions[step.call.function].is_scenery()
    }

    /// A user who offers tokens at a price of zero has not been robbed.
    pub(super) fn users_have_usual_terms(&self, case: &Case) -> bool {
        case.steps.iter().filter(|step| step.actor.is_user()).all(|step| self.has_usual_terms(step))
    }

    /// Of several numbers in a call, all but one must be as in some test.
    fn has_usual_terms(&self, step: &Step) -> bool {
        let terms = |step: &Step| {
            let words = values::words(&step.call.args).into_iter();
            words.chain(self.world.functions[step.call.function].payable.then_some(step.call.value)).collect::<Vec<_>>()
        };
        let ours = terms(step);
        let is_near = |theirs: Vec<U256>| {
            let mut changes = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs);
            let first = changes.next();
            // A number that is all but zero is no amount, and may be a price.
            ours.len() == theirs.len() && changes.next().is_none() && first.is_none_or(|(ours, _)| ours.bit_len() > 8)
        };
        let examples = self.world.examples.iter().chain(self.world.lessons.iter().flatten());
        ours.len() <= 1 || examples.filter(|it| it.call.function == step.call.function).map(terms).any(is_near)
    }

    pub(super) fn outsider_pays_nothing(&mut self, case: &Case) -> bool {
        let pays = |(step, outcome): (&Step, &Outcome)| {
            outcome.seen.outsider_paid || !step.actor.is_honest() && !step.call.value.is_zero()
        };
        // To hand back shares that cost nothing is no payment.
        let start = &self.world.outsider_start;
        !case.played().any(pays) && !self.outsiders_flows(case.steps).iter().any(|flow| flow.is_out_of_pocket(start))
    }

    /// As [`Self::is_personal`], in the state that the last step was made in.
    pub(super) fn was_personal(&mut self, victim: &Departure, case: &Case, wait: u64) -> bool {
        let before = self.before_last(case);
        self.is_personal(victim, &before, wait)
    }

    /// What a router's `sweep` pays to whoever asks was never the victim's own. They leave `wait` after `state`.
    pub(super) fn is_personal(&mut self, victim: &Departure, state: &State, wait: u64) -> bool {
        let world = self.world;
        self.machine.restore(state);
        self.machine.state_mut().elapsed += wait;
        let before = world.holdings(&[BYSTANDER], &mut self.machine);
        for step in &victim.steps {
            step.recast(Actor::User(BYSTANDER), world).run(world, &mut self.machine);
        }
        world.holdings(&[BYSTANDER], &mut self.machine) == before
    }
}

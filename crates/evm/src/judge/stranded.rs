//! Funds that the books still owe a user, and that can no longer be paid.

use alloy_primitives::U256;

use super::comparison::{Comparison, Loss};
use super::exits::{self, Departure, Exits};
use super::{Case, Harm, Judge, Verdict};
use crate::runtime::revert::OVERFLOW_PANIC;
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Uniform, mentions};
use crate::worlds::Source;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    /// The books still owe the victim what they did, and the call that paid it now fails: on a total that underflows,
    /// or else, if `blames_shortage`, on its transfer.
    pub(super) fn stranded(&mut self, comparison: &Comparison, loss: &Loss, blames_shortage: bool) -> Option<Verdict> {
        let (world, Comparison { without, turns, .. }) = (self.world, comparison);
        let was_short_before = without.iter().any(|departure| departure.refusal.is_some());
        if world.source != Source::Fixture || was_short_before {
            return None;
        }
        let Departure { actor, steps, .. } = &without[loss.victim];
        self.machine.restore(&turns[loss.victim]);
        let mut outcomes = steps.iter().map(|step| step.run(world, &mut self.machine)).enumerate();
        let (failed, outcome) = outcomes.find(|(_, outcome)| !outcome.ok)?;
        if Exits::is_unpaid(world, &outcome, world.cast.sender(*actor)) {
            if !blames_shortage || self.admins_can_recall(&steps[failed], loss.amount) {
                return None;
            }
        } else {
            // `balance -= amount` panics for a claim that has shrunk, too. `total -= amount` does so only for the last.
            self.machine.restore(&turns[0]);
            if outcome.output[..] != OVERFLOW_PANIC || !steps.iter().all(|step| step.run(world, &mut self.machine).ok) {
                return None;
            }
        }
        let others = comparison.with[..loss.victim].iter().flat_map(|departure| &departure.steps);
        let demonstration = comparison.followed_by(others.chain(&steps[..=failed]));
        let harm = Harm::Stranded { asset: world.assets[loss.asset], amount: loss.amount };
        Some(Verdict { demonstration: Some(demonstration), ..Verdict::proof(harm, None, None) })
    }

    /// Funds that a keeper has moved to a strategy are not missing, if an administrator can call them back.
    pub(super) fn admins_can_recall(&mut self, withdrawal: &Step, amount: U256) -> bool {
        let (world, short) = (self.world, self.machine.state().clone());
        let recalls = world
            .functions
            .iter()
            .enumerate()
            .filter(|(_, it)| exits::may_pay(it) && it.hints.gated && !it.is_template());
        for (index, function) in recalls {
            for (&admin, number) in world.cast.admins.iter().flat_map(|it| [(it, amount), (it, U256::ZERO)]) {
                let address = withdrawal.call.contract(world);
                let args = values::arguments(&function.params, &mut Uniform { number, address });
                self.machine.restore(&short);
                let held = world.holdings(&[admin], &mut self.machine);
                if Step::new(Actor::Admin(admin), Call::new(index, args, U256::ZERO)).run(world, &mut self.machine).ok
                    && world.holdings(&[admin], &mut self.machine) == held
                    && withdrawal.run(world, &mut self.machine).ok
                {
                    return true;
                }
            }
        }
        false
    }

    /// A liquidation that writes a loan off, and leaves the lenders' claims as they were. Lenders wait for borrowers by
    /// design, so all debts are repaid first, both without the liquidation and with it.
    pub(super) fn bad_debt(&mut self, case: &Case, exits: &Exits, states: [&State; 2]) -> Option<Verdict> {
        let (world, people) = (self.world, self.people(case));
        if !mentions(&world.functions[case.last().0.call.function].name, &["liquidat"]) {
            return None;
        }
        let [(without, _), (with, repayments)] = states.map(|state| {
            self.machine.restore(state);
            let steps: Vec<_> = people.iter().flat_map(|&person| exits.repay(person, &mut self.machine)).collect();
            (self.machine.state().clone(), steps)
        });
        let comparison = self.compare(case, exits, &people, [&without, &with], 0);
        let mut losses = comparison.losses().into_iter().filter(|loss| loss.is_at_least(1));
        let mut verdict = losses.find_map(|loss| self.stranded(&comparison, &loss, true))?;
        let shown = verdict.demonstration.as_mut()?;
        shown.steps.splice(case.steps.len()..case.steps.len(), repayments);
        Some(verdict)
    }

    pub(super) fn has_loans(&self, case: &Case) -> bool {
        let world = self.world;
        let inner = case.outcomes.iter().flat_map(|outcome| &outcome.seen.succeeded).chain(&world.setup_calls);
        let inner_names = inner.filter_map(|&(_, selector)| world.build.function(selector)).map(|it| &it.name);
        let names = case.steps.iter().flat_map(Step::calls).map(|call| &world.functions[call.function].name);
        names.chain(inner_names).any(|name| exits::is_lending(name))
    }
}

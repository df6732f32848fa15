//! Funds that the books still owe a user, and that can no longer be paid.

use alloy_primitives::U256;

use super::comparison::{Comparison, Loss};
use super::exits::{self, Departure, Exits};
use super::loans::is_lending;
use super::{Case, Harm, Judge, Verdict, worth};
use crate::runtime::revert::OVERFLOW_PANIC;
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Uniform, mentions};
use crate::worlds::Source;
use crate::worlds::cast::Actor;
use crate::worlds::fixture::customs::depositors;

const MAX_TRIES: usize = 64;

impl Judge<'_> {
    /// The books still owe the victim what they did, and the call that paid it now fails: with a panic,
    /// or else, if `blames_shortage`, on its transfer.
    pub(super) fn stranded(&mut self, comparison: &Comparison, loss: &Loss, blames_shortage: bool) -> Option<Verdict> {
        let (world, Comparison { case, without, turns, .. }) = (self.world, comparison);
        if world.source != Source::Fixture || self.has_unusual_gifts(case) {
            return None;
        }
        let Departure { actor, steps, .. } = &without[loss.victim];
        self.machine.restore(&turns[loss.victim]);
        let mut outcomes = steps.iter().map(|step| step.run(world, &mut self.machine)).enumerate();
        let (failed, outcome) = outcomes.find(|(_, outcome)| !outcome.ok)?;
        if Exits::is_unpaid(world, &outcome, world.cast.sender(*actor)) {
            if !blames_shortage
                || self.has_only_asked(&without[loss.victim], case)
                || self.comes_back(case, &steps[failed])
                || self.admins_can_recall(&steps[failed], loss.amount)
            {
                return None;
            }
        } else if !outcome.output.starts_with(&OVERFLOW_PANIC[..4])
            || !self.is_books_fault(comparison, loss, failed, &outcome)
        {
            return None;
        }
        let is_released = outcome.panicked() && self.sequel_mends(case.steps, &steps[failed], &turns[loss.victim]);
        if is_released || self.was_short_before(comparison) {
            return None;
        }
        let others = comparison.with[..loss.victim].iter().flat_map(|departure| &departure.steps);
        let demonstration = comparison.followed_by(others.chain(&steps[..=failed]));
        let harm = Harm::Stranded { asset: world.assets[loss.asset], amount: loss.amount };
        Some(Verdict { demonstration: Some(demonstration), ..Verdict::proof(harm, None, None) })
    }

    /// Whoever has applied for a grant, and has paid nothing, is owed nothing.
    fn has_only_asked(&mut self, victim: &Departure, case: &Case) -> bool {
        let (world, account, stuck) = (self.world, self.world.cast.sender(victim.actor), self.machine.state().clone());
        self.machine.restore(&world.start);
        let at_first = world.holdings(&[account], &mut self.machine);
        self.machine.restore(&stuck);
        let (own, others): (Vec<_>, Vec<_>) = case.steps.iter().partition(|step| step.actor == victim.actor);
        world.cast.is_idle(account)
            && at_first == victim.before
            && own.iter().any(|step| step.call.amounts(world).any(|amount| !amount.is_zero()))
            && !others.iter().any(|step| step.names(&[account], world))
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

    /// Whether the step moves funds from one contract to another, and a call from the tests brings them back.
    fn comes_back(&mut self, case: &Case, withdrawal: &Step) -> bool {
        let (step, outcome) = case.last();
        let is_moved = outcome.seen.called_out && !outcome.seen.paid_person && step.call.value.is_zero();
        is_moved && self.tests_mend(withdrawal)
    }

    /// Whether it works after one of the calls that administrators and mocks make in the tests.
    pub(super) fn tests_mend(&mut self, withdrawal: &Step) -> bool {
        let (world, broken) = (self.world, self.machine.state().clone());
        let is_scenery = |step: &Step| world.functions[step.call.function].is_scenery();
        let is_staged = |step: &&Step| if is_scenery(step) { step.moves_price(world) } else { step.actor.is_admin() };
        let is_mended = world.lessons.iter().flatten().filter(is_staged).take(MAX_TRIES).any(|step| {
            self.machine.restore(&broken);
            step.run(world, &mut self.machine).ok && withdrawal.run(world, &mut self.machine).ok
        });
        self.machine.restore(&broken);
        is_mended
    }

    /// A liquidation that writes a loan off, and leaves the lenders' claims as they were. Lenders wait for borrowers by
    /// design, so all debts are repaid first, both without the liquidation and with it.
    pub(super) fn bad_debt(
        &mut self,
        case: &Case,
        exits: &Exits,
        people: &[Actor],
        states: [&State; 2],
    ) -> Option<Verdict> {
        let (world, last) = (self.world, case.last().0);
        let debtors: Vec<_> = people.iter().filter(|&&it| it != last.actor).map(|&it| world.cast.sender(it)).collect();
        let follows_a_fall = case.steps.iter().any(|step| step.moves_price(world)) && last.names(&debtors, world);
        if !follows_a_fall && !mentions(&world.functions[last.call.function].name, &["liquidat"]) {
            return None;
        }
        // In many tests the test contract itself is the lender.
        let lenders = depositors(world, &case.steps[..case.steps.len() - 1]).into_iter().map(Actor::User);
        let mut people = people.to_vec();
        people.extend(lenders.filter(|lender| !people.contains(lender)).collect::<Vec<_>>());
        let comparison = self.compare_wound_down(case, exits, &people, states, true)?;
        let mut losses = comparison.losses().into_iter().filter(|loss| loss.is_at_least(1));
        losses.find_map(|loss| self.stranded(&comparison, &loss, true))
    }

    /// Whether the last step trades one asset for another with a contract that does not lend.
    pub(super) fn is_swap(&mut self, case: &Case, states: [&State; 2]) -> bool {
        let (world, step) = (self.world, case.last().0);
        let [had, has] = states.map(|state| {
            self.machine.restore(state);
            world.holdings(&[world.cast.sender(step.actor)], &mut self.machine)
        });
        let mut own = world.functions.iter().filter(|function| function.contract == step.call.contract(world));
        let is_paid = worth::exchanged(&had, &has).is_some() && case.last().1.seen.paid_person;
        is_paid && !own.any(|function| is_lending(&function.name))
    }
}

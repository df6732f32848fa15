//! Whether a withdrawal panics because the books are wrong, or only because its claim has shrunk.

use alloy_primitives::U256;

use super::Judge;
use super::comparison::{Comparison, Loss};
use super::exits::{Departure, LATER};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::runtime::revert::OVERFLOW_PANIC;
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::Purpose;
use crate::worlds::cast::Actor;

/// The compiler's routine for a panic, the one for the checked operation, and the place that uses that.
const PLACE_DEPTH: usize = 3;

impl Judge<'_> {
    /// `balance -= amount` panics for a claim that has shrunk, too. `total -= amount` does so only for the last to leave,
    /// or else at another place than where a stranger's call ends, and the victim's own once they have been paid.
    pub(super) fn is_books_fault(
        &mut self,
        comparison: &Comparison,
        loss: &Loss,
        failed: usize,
        failure: &Outcome,
    ) -> bool {
        let (world, Comparison { case, without, turns, .. }) = (self.world, comparison);
        let Departure { actor, steps, .. } = &without[loss.victim];
        self.machine.restore(&turns[0]);
        if steps.iter().all(|step| step.run(world, &mut self.machine).ok) {
            return failure.output[..] == OVERFLOW_PANIC;
        }
        let (withdrawal, before) = (&steps[failed], self.before_last(case));
        let strangers = self.machine.ask(withdrawal.recast(Actor::User(BYSTANDER), world).transaction(world));
        let was_paid = steps.iter().all(|step| step.run(world, &mut self.machine).ok);
        let repeat = withdrawal.run(world, &mut self.machine);
        let is_elsewhere = [strangers, repeat].iter().all(|it| !ends_alike(it, failure))
            && self.is_beside_the_claim(withdrawal, failure, &turns[0]);

        let enough = without[loss.victim].after[loss.asset] - loss.amount / U256::from(2);
        was_paid
            && comparison.is_at_once()
            && failure.seen.reverted.is_some()
            && is_elsewhere
            && loss.is_at_least(50)
            && !case.steps.iter().any(|step| step.moves_price(world))
            && self.users_have_usual_terms(case)
            && self.is_personal(&without[loss.victim], &before, 0)
            && self.most_within_reach(*actor, loss.asset, case.steps, LATER) < enough
            && !self.is_passing(withdrawal, failure, &turns[0])
    }

    /// A price that has yet to be posted makes a division fail until it is.
    pub(super) fn is_passing(&mut self, withdrawal: &Step, failure: &Outcome, state: &State) -> bool {
        self.machine.restore(state);
        self.tests_mend(withdrawal)
            || self.admins_can_mend(withdrawal, self.world.cast.sender(withdrawal.actor), failure)
    }

    /// The step may have begun a phase that has a record of its own. The check of that record fails for far too large an
    /// amount too, and not for none.
    fn is_beside_the_claim(&mut self, withdrawal: &Step, failure: &Outcome, state: &State) -> bool {
        self.machine.restore(state);
        let [none, too_much] = [0, 1024].map(|factor| {
            let mut other = withdrawal.clone();
            other.call.edit_numbers(self.world, |purpose, it| {
                if purpose == Purpose::Amount { it.saturating_mul(U256::from(factor)) } else { it }
            });
            ends_alike(&self.machine.ask(other.transaction(self.world)), failure)
        });
        none || !too_much
    }
}

pub(super) fn ends_alike(one: &Outcome, other: &Outcome) -> bool {
    let [one, other] = [one, other].map(|it| it.seen.reverted.filter(|_| !it.ok));
    one.zip(other)
        .is_some_and(|(one, other)| one.program == other.program && one.pcs[..PLACE_DEPTH] == other.pcs[..PLACE_DEPTH])
}

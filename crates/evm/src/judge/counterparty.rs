//! A call that deals with one user's own position, on terms that the user has offered or accepted: a purchase or a liquidation.
//! It may name the position only by its id.

use super::{Case, Cause, Harm, Judge, Verdict, start_of_attack};
use crate::step::{self, Step};
use crate::values::mentions;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    /// Whether a round trip begins by buying a claim at a discount.
    pub(super) fn is_a_bargain(&mut self, verdict: &Verdict, case: &Case) -> bool {
        let (world, Harm::Theft { cause: Cause::RoundTrip, .. }) = (self.world, &verdict.harm) else { return false };
        let steps = verdict.demonstration.as_ref().map_or(case.steps, |shown| &shown.steps);
        let Some(first) = start_of_attack(steps) else { return false };
        let function = |step: &Step| &world.functions[step.call.function];
        let transfers = self.replay(&steps[..=first]).swap_remove(first).seen.transfers;
        let pays_a_user = transfers.iter().any(|it| self.users(case).contains(&it.payee));
        let picks_a_position = function(&steps[first]).id_places().next().is_some();
        // To liquidate oneself at a profit is a bug.
        let mut liquidations = (first..steps.len()).filter(|&it| mentions(&function(&steps[it]).name, &["liquidat"]));
        pays_a_user && first > 0
            || picks_a_position && self.needs_those_of(Actor::is_user, &steps[..=first])
            || liquidations.any(|index| !self.needs_those_of(|actor| !actor.is_honest(), &steps[..=index]))
    }

    /// Whether the last of the steps does nothing without the earlier ones of some people.
    pub(super) fn needs_those_of(&mut self, is_meant: impl Fn(Actor) -> bool, steps: &[Step]) -> bool {
        let others = step::only(steps, |index| index + 1 == steps.len() || !is_meant(steps[index].actor));
        !self.replay(&others).last().is_some_and(|outcome| outcome.changed_state())
    }
}

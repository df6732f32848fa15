//! Thefts that take a wait, and that time has not earned.

use alloy_primitives::U256;

use super::{Case, Judge};
use crate::runtime::machine::Outcome;
use crate::step::Step;
use crate::values::Purpose;

impl Judge<'_> {
    /// The outsider has paid nothing, and the wait only lets a false claim mature.
    pub(super) fn waits_for_nothing(&mut self, asset: usize, case: &Case) -> bool {
        self.wins_a_right(case) || self.names_their_price(asset, case)
    }

    /// By `setLimit(outsider, …)`, which only administrators call in the tests, or by a false answer.
    fn wins_a_right(&mut self, case: &Case) -> bool {
        let (world, customs) = (self.world, &self.world.customs);
        let appoints = |step: &Step| {
            let function = step.call.function;
            let is_tested =
                world.examples.iter().chain(world.lessons.iter().flatten()).any(|it| it.call.function == function);
            let is_users = customs.for_users.contains(&function)
                || world.examples.iter().any(|it| it.call.function == function && it.actor.is_user());
            // To enrol in a programme that is open to all sets no number.
            let sets_number = step.call.amounts(world).any(|amount| !amount.is_zero());
            is_tested && !is_users && sets_number && step.names(&world.cast.outsiders(), world)
        };
        let lies = case.steps.iter().any(|step| step.answer(world).is_some());
        let wins = |(step, outcome): (&Step, &Outcome)| {
            let deceives = lies && !outcome.seen.questions.is_empty();
            (deceives || appoints(step)) && super::ran_audited_code(outcome) && !outcome.seen.paid_person
        };
        case.played().any(wins) && self.outsider_pays_nothing(case)
    }

    /// The outsider pays nothing, and gets whatever amount they have asked for before the wait. No reward works like that.
    fn names_their_price(&mut self, asset: usize, case: &Case) -> bool {
        let first_wait = case.steps.iter().skip(1).position(|step| step.wait > 0).map_or(0, |index| index + 1);
        let mut halved = case.steps.to_vec();
        for step in &mut halved {
            step.call.edit_numbers(self.world, |purpose, it| {
                if purpose == Purpose::Amount && it.bit_len() > 16 { it >> 1 } else { it }
            });
        }
        let Some(profit) = self.profit(asset, case.steps) else { return false };
        let is_near = |ours: U256, theirs: U256| ours.abs_diff(theirs) <= theirs / U256::from(20);
        case.steps[..first_wait]
            .iter()
            .flat_map(|step| step.call.amounts(self.world))
            .any(|asked| is_near(profit, asked))
            && !case.steps[..first_wait].iter().any(|step| self.world.customs.is_for_anybody(step.call.function))
            && self.outsider_pays_nothing(case)
            && self.profit(asset, &halved).is_some_and(|half| is_near(half, profit >> 1))
    }
}

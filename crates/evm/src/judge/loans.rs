//! Funds that are out on loan are not missing. Loans are told by name, which can only keep a proof back.

use super::{Case, Judge};
use crate::runtime::machine::Outcome;
use crate::runtime::program::ProgramId;
use crate::step::Step;
use crate::values::mentions;
use crate::worlds::World;

pub(crate) fn is_lending(name: &str) -> bool {
    mentions(name, &["borrow", "repay", "liquidat", "lend", "debt", "draw", "loan", "leverag"])
        && !mentions(name, &["flash"])
}

fn includes_lending(world: &World, calls: &[(ProgramId, [u8; 4])]) -> bool {
    calls.iter().filter_map(|&(_, selector)| world.build.function(selector)).any(|it| is_lending(&it.name))
}

fn is_about_a_loan(world: &World, step: &Step, outcome: &Outcome) -> bool {
    step.calls().any(|call| is_lending(&world.functions[call.function].name))
        || includes_lending(world, &outcome.seen.succeeded)
}

impl Judge<'_> {
    pub(super) fn has_loans(&self, case: &Case) -> bool {
        let world = self.world;
        includes_lending(world, &world.setup_calls)
            || case.played().any(|(step, outcome)| is_about_a_loan(world, step, outcome))
    }
}

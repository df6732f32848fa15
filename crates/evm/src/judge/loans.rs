//! Funds that are out on loan are not missing. Loans are told by name, which can only keep a proof back.

use super::comparison::{Comparison, Loss};
use super::exits::Departure;
use super::{Case, Judge};
use crate::runtime::machine::Outcome;
use crate::runtime::program::ProgramId;
use crate::step::Step;
use crate::values::mentions;
use crate::worlds::{Asset, World};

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

/// Whether a transaction moves the asset in any other way than from a person's wallet, as collateral is put up.
fn gives_out(outcome: &Outcome, asset: Asset) -> bool {
    let mut transfers = outcome.seen.transfers.iter().filter(|it| Asset::from(it.token) == asset).peekable();
    match asset {
        Asset::Token(token) if transfers.peek().is_none() => outcome.writes.iter().any(|write| write.contract == token),
        Asset::Token(_) => transfers.any(|it| it.is_by_contract),
        Asset::Ether => outcome.moved_ether && (outcome.seen.paid_person || transfers.peek().is_some()),
    }
}

impl Judge<'_> {
    pub(super) fn has_loans(&self, case: &Case) -> bool {
        let world = self.world;
        includes_lending(world, &world.setup_calls)
            || case.played().any(|(step, outcome)| is_about_a_loan(world, step, outcome))
    }

    /// Whether any of what the victim would have got out may be on loan. One call may pay several assets.
    pub(super) fn has_lent_funds(&self, comparison: &Comparison, loss: &Loss) -> bool {
        let Departure { before, after, .. } = &comparison.without[loss.victim];
        (0..after.len())
            .any(|asset| after[asset] > before[asset] && self.is_lent(self.world.assets[asset], comparison.case))
    }

    /// Collateral that nobody has borrowed has to be all there.
    pub(super) fn is_lent(&self, asset: Asset, case: &Case) -> bool {
        let world = self.world;
        includes_lending(world, &world.setup_calls)
            || case.played().any(|(step, outcome)| is_about_a_loan(world, step, outcome) && gives_out(outcome, asset))
    }
}

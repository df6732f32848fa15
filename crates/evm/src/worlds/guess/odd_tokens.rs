//! The same guessed world again, with tokens that are no plain ERC-20.

use super::arguments::names_token;
use crate::runtime::program::Suspicion;
use crate::worlds::World;
use crate::worlds::action::Action;
use crate::worlds::cast::{Oddity, StandIn};
use crate::worlds::function::Role;

/// Each is tried where this is suspected, since a world for each would take four times as long.
const SUSPICIONS: [(Oddity, &[Suspicion]); 3] = [
    (Oddity::TakesFee, &[Suspicion::FeeOnTransfer]),
    (Oddity::CallsBack, &[Suspicion::Reentrancy, Suspicion::TokenHook]),
    (Oddity::ReturnsNothing, &[Suspicion::TokenResult]),
];

impl World<'_> {
    pub fn with_odd_tokens(&self) -> impl Iterator<Item = Self> {
        // The first stand-in is in every world, and is of use only to a contract that lets callers name a token.
        let audited = self.functions.iter().filter(|function| function.role == Role::Audited);
        let takes_tokens =
            audited.flat_map(|function| &function.params).any(|(it, _)| it.ty == "address" && names_token(&it.name));
        let has_tokens = takes_tokens || self.stand_ins().skip(1).any(|(_, stand_in)| stand_in == StandIn::Token);
        let is_suspected = move |&(_, kinds): &(Oddity, &[Suspicion])| {
            let mut suspects = self.functions.iter().flat_map(|function| &function.hints.suspects);
            has_tokens && suspects.any(|&index| kinds.contains(&self.build.suspects[index].suspicion))
        };
        SUSPICIONS.into_iter().filter(is_suspected).filter_map(|(oddity, _)| self.with_tokens(Some(oddity)))
    }

    /// `None` if the set-up fails with those.
    pub(crate) fn with_tokens(&self, oddity: Option<Oddity>) -> Option<Self> {
        let mut world = Self { oddity, ..self.clone() };
        let mut machine = world.machine();
        machine.restore(&World::genesis(world.source));
        for action in &mut world.setup {
            if let Action::Place { stand_in: kind @ (StandIn::Token | StandIn::OddToken(_)), .. } = action {
                *kind = oddity.map_or(StandIn::Token, StandIn::OddToken);
            }
            action.run(&mut machine).ok.then_some(())?;
        }
        world.start_at(&mut machine);
        Some(world)
    }
}

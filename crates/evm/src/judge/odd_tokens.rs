//! Harm that takes a token which is no plain ERC-20. The same steps do none with a plain one.

use super::exits::Exits;
use super::symptom::{Symptom, Watch};
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::machine::Outcome;
use crate::runtime::program::Suspicion;
use crate::step::Step;
use crate::worlds::cast::Oddity;
use crate::worlds::{Asset, World};

/// Whether an honest step has failed in the way that the world's tokens would make it.
pub(super) fn is_tokens_fault(world: &World, step: &Step, failure: &Outcome) -> bool {
    match world.oddity {
        Some(Oddity::TakesFee) => {
            let token = failure.seen.failed_payment.and_then(|payment| payment.token);
            let is_asset = token.is_some_and(|token| world.assets.contains(&Asset::Token(token)));
            is_asset && step.actor.is_user() && Exits::is_unpaid(world, failure, world.cast.sender(step.actor))
        }
        Some(Oddity::ReturnsNothing) => failure.output.is_empty() && failure.seen.called_out,
        _ => false,
    }
}

impl Judge<'_> {
    pub(super) fn incompatible(&mut self, case: &Case) -> Option<Verdict> {
        let (oddity, plain) = (self.world.oddity?, self.watch.plain.as_ref()?);
        let mut machine = plain.machine();
        let is_honest_use = case.steps.iter().all(|step| step.actor.is_honest()) && !self.has_gifts(case);
        if !is_honest_use || !case.steps.iter().all(|step| step.run(plain, &mut machine).ok) {
            return None;
        }
        let kind = if oddity == Oddity::TakesFee { Suspicion::FeeOnTransfer } else { Suspicion::TokenResult };
        let suspect = self.suspect(&[kind], case.outcomes.iter(), None);
        // A fee goes uncounted on the way in.
        let deposit =
            case.outcomes.iter().position(|outcome| super::ran_audited_code(outcome) && outcome.seen.called_out);
        let culprit = deposit.filter(|_| oddity == Oddity::TakesFee).unwrap_or(case.steps.len() - 1);
        let demonstration = Some(Demonstration { steps: case.steps.to_vec(), culprit });
        Some(Verdict { demonstration, ..Verdict::proof(Harm::Incompatible(oddity), None, suspect) })
    }

    /// Any other harm is the plain world's to show.
    pub(super) fn takes_odd_tokens(&self, symptom: Symptom, steps: &[Step]) -> bool {
        let is_proven = |plain| Judge::new(&Watch::new(plain)).judge(symptom, steps).is_some_and(|it| it.proven);
        !self.watch.plain.as_ref().is_some_and(is_proven)
    }
}

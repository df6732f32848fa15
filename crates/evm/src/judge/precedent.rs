//! What the project's own tests have a stranger do is meant, however much it looks like an attack.

use super::{Case, Cause, Harm, Judge, Verdict};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::step::Step;
use crate::worlds::Source;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    /// Whether the step that is to blame is a keeper's call, which a stranger can make with nothing else done first.
    pub(super) fn is_keepers_call(&mut self, verdict: &Verdict, case: &Case) -> bool {
        let (world, customs) = (self.world, &self.world.customs);
        let (steps, culprit) =
            verdict.demonstration.as_ref().map_or((case.steps, case.culprit()), |it| (&it.steps, it.culprit));
        let (step, function) = (&steps[culprit], steps[culprit].call.function);
        let has_precedent = match &verdict.harm {
            _ if world.source != Source::Fixture || step.callback.is_some() => false,
            Harm::Theft { cause: Cause::Taken(_) | Cause::Robbed(_) | Cause::Drained(_), .. } => {
                customs.for_strangers.contains(&function)
            }
            // That a stranger makes the call is no precedent for another's paying for it.
            Harm::Lost { victim, .. } if world.debited(case.last().0, case.last().1).any(|it| it == *victim) => {
                customs.debits.contains(&function)
            }
            // `finalize()` ends a phase, and with it some way out.
            Harm::Lost { .. } | Harm::Obstructed => {
                customs.for_strangers.contains(&function)
                    || customs.open.contains(&function)
                    || step.call.args.is_empty()
            }
            _ => false,
        };
        let is_a_gain = matches!(
            verdict.harm,
            Harm::Theft { cause: Cause::Taken(_) | Cause::Robbed(_) | Cause::RoundTrip | Cause::Drained(_), .. }
        );
        has_precedent && self.by_a_stranger(steps, culprit).changed_state()
            || is_a_gain && self.earns_a_keepers_fee(steps)
    }

    /// The fee would explain a gain, whatever else the outsider does around it.
    fn earns_a_keepers_fee(&mut self, steps: &[Step]) -> bool {
        let for_strangers = &self.world.customs.for_strangers;
        let is_keepers = |step: &Step| !step.actor.is_honest() && for_strangers.contains(&step.call.function);
        (0..steps.len()).filter(|&index| is_keepers(&steps[index])).any(|index| {
            let outcome = self.by_a_stranger(steps, index);
            outcome.ok && outcome.seen.paid_person
        })
    }

    /// One of the steps, made by a stranger after only the honest ones before it.
    fn by_a_stranger(&mut self, steps: &[Step], index: usize) -> Outcome {
        let honest = super::obstruction::without_outsider(&steps[..index]);
        self.replay(&honest);
        let waited = |steps: &[Step]| steps.iter().map(|step| step.wait).sum::<u64>();
        self.machine.state_mut().elapsed += waited(&steps[..index]) - waited(&honest);
        steps[index].recast(Actor::User(BYSTANDER), self.world).run(self.world, &mut self.machine)
    }
}

//! What the project's own tests have a stranger do is meant, however much it looks like an attack.

use super::{Case, Cause, Harm, Judge, Verdict};
use crate::runtime::machine::BYSTANDER;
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
            // `finalize()` ends a phase, and with it some way out.
            Harm::Lost { .. } | Harm::Obstructed => {
                customs.for_strangers.contains(&function)
                    || customs.open.contains(&function)
                    || step.call.args.is_empty()
            }
            _ => false,
        };
        has_precedent && {
            let honest = super::obstruction::without_outsider(&steps[..culprit]);
            self.replay(&honest);
            let waited = |steps: &[Step]| steps.iter().map(|step| step.wait).sum::<u64>();
            self.machine.state_mut().elapsed += waited(&steps[..culprit]) - waited(&honest);
            step.recast(Actor::User(BYSTANDER), world).run(world, &mut self.machine).changed_state()
        }
    }
}

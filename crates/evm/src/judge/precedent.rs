//! What the project's own tests have a stranger do is meant, however much it looks like an attack.

use super::{Case, Cause, Harm, Judge, Verdict};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::runtime::state::State;
use crate::step::{Step, without_outsider};
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;
use crate::worlds::{Source, World};

const MAX_SEQUELS: usize = 16;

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
            Harm::Lost { .. } | Harm::Obstructed => customs.is_for_anybody(function) || step.call.args.is_empty(),
            _ => false,
        };
        let is_a_gain = matches!(
            verdict.harm,
            Harm::Theft { cause: Cause::Taken(_) | Cause::Robbed(_) | Cause::RoundTrip | Cause::Drained(_), .. }
        );
        has_precedent && self.by_a_stranger(steps, culprit).changed_state()
            || is_a_gain && self.earns_a_keepers_fee(steps)
    }

    /// A dispute freezes a stake until it is ruled on. Whether an exit works, or its user is paid, once a test goes on in `stuck`
    /// from a call like one of these steps.
    pub(super) fn sequel_mends(&mut self, steps: &[Step], exit: &Step, stuck: &State) -> bool {
        let world = self.world;
        let mut causes = steps.iter().filter(|it| {
            it.call.function != exit.call.function && world.functions[it.call.function].role == Role::Audited
        });
        causes.any(|cause| {
            let tails = world
                .lessons
                .iter()
                .filter_map(|it| it.get(it.iter().position(|step| step.call.function == cause.call.function)?..));
            tails.take(MAX_SEQUELS).any(|tail| self.mends(&sequel(world, tail, cause), exit, stuck))
        })
    }

    /// New funds would only pass the loss on to another.
    fn mends(&mut self, sequel: &[Step], exit: &Step, stuck: &State) -> bool {
        let (world, victim) = (self.world, self.world.cast.sender(exit.actor));
        self.machine.restore(stuck);
        for step in sequel {
            let outcome = step.run(world, &mut self.machine);
            if outcome.ok && (!step.call.value.is_zero() || outcome.seen.transfers.iter().any(|it| !it.is_by_contract))
            {
                return false;
            }
            let is_paid = step.call.function != exit.call.function && world.payees(&outcome).any(|it| it == victim);
            if is_paid || outcome.changed_state() && self.pays(exit) {
                return true;
            }
        }
        false
    }

    fn pays(&mut self, exit: &Step) -> bool {
        let outcome = self.machine.ask(exit.transaction(self.world));
        outcome.ok && !outcome.seen.paid_out.is_zero()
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
        let honest = without_outsider(&steps[..index]);
        self.replay(&honest);
        let waited = |steps: &[Step]| steps.iter().map(|step| step.wait).sum::<u64>();
        self.machine.state_mut().elapsed += waited(&steps[..index]) - waited(&honest);
        steps[index].recast(Actor::User(BYSTANDER), self.world).run(self.world, &mut self.machine)
    }
}

/// The steps of a test after its first, made to be about the caller and the id of `cause` in the place of that one's.
fn sequel(world: &World, tail: &[Step], cause: &Step) -> Vec<Step> {
    let last_id = |step: &Step| world.functions[step.call.function].id_places().last();
    let adapt = |step: &Step| {
        let mut step = step.clone();
        values::replace_address(&mut step.call.args, world.cast.sender(tail[0].actor), world.cast.sender(cause.actor));
        if let (Some(place), Some(ours)) = (last_id(&step), last_id(cause)) {
            values::edit_word(&mut step.call.args[place..], 0, |_| values::word_of(&cause.call.args[ours]));
        }
        step
    };
    tail[1..].iter().map(adapt).collect()
}

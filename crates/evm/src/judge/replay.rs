//! A signature that is honoured again. An order that is filled in parts uses one many times by design, so the harm to
//! show is that the replay undoes what its signer has done since.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::machine::Write;
use crate::runtime::state::State;
use crate::search::signing;
use crate::step::{Call, Step};
use crate::values::{self, Uniform};
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

impl Judge<'_> {
    /// `after` is the state that the last step left.
    pub(super) fn replayed(&mut self, case: &Case, after: &State) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let is_user = |signer: &_| world.cast.keys.contains_key(signer) && !world.cast.admins.contains(signer);
        let signer = outcome.seen.recoveries.iter().filter_map(|recovery| recovery.signer).find(is_user)?;
        if !step.actor.is_user() || signer == world.cast.outsider {
            return None;
        }
        let replay = Step::new(Actor::Outsider, step.call.clone());
        let functions = world.functions.iter().enumerate().filter(|(_, it)| it.contract == step.call.contract(world));
        for (index, function) in functions.filter(|(_, it)| it.role == Role::Audited && !it.read_only) {
            for address in signing::addresses(&step.call.args) {
                // `setApproval(operator, false)`, or `approve(spender, 0)`.
                let mut args = values::arguments(&function.params, &mut Uniform { number: U256::ZERO, address });
                args.iter_mut().filter(|arg| arg.as_bool().is_some()).for_each(|arg| *arg = DynSolValue::Bool(false));
                let revocation = Step::new(Actor::User(signer), Call::new(index, args, U256::ZERO));
                self.machine.restore(after);
                let revoked = revocation.run(world, &mut self.machine).writes;
                let is_revoked = |granted: &&Write| {
                    revoked.contains(&Write { old: granted.new, new: granted.old, ..**granted })
                        && granted.old.is_zero()
                };
                let Some(&granted) = outcome.writes.iter().find(is_revoked) else { continue };
                if replay.run(world, &mut self.machine).writes.contains(&granted) && self.is_free_to_send(&replay, case)
                {
                    let steps = [case.steps, &[revocation, replay]].concat();
                    let demonstration = Some(Demonstration { culprit: steps.len() - 1, steps });
                    return Some(Verdict { demonstration, ..Verdict::proof(Harm::Replayed(granted), None, None) });
                }
            }
        }
        None
    }

    /// If the outsider pays for the second use, it is a second fill of an order.
    fn is_free_to_send(&mut self, replay: &Step, case: &Case) -> bool {
        self.replay(&case.steps[..case.steps.len() - 1]);
        let outcome = replay.run(self.world, &mut self.machine);
        outcome.ok && !outcome.seen.outsider_paid && replay.call.value.is_zero()
    }
}

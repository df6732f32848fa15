//! A signature that is honoured again. An order that is filled in parts uses one many times by design, so the harm to
//! show is that the replay undoes what its signer has done since, or pays the whole signed amount again.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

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

    /// `claim(to, amount, signature)` with no nonce. The very same call pays the signed amount a second time, at no cost
    /// to its sender. `before` is the state that the last step was made in.
    pub(super) fn paid_twice(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let sender = world.cast.sender(step.actor);
        let is_anothers = |signer: Address| signer != sender && world.cast.keys.contains_key(&signer);
        let digest = outcome.seen.recoveries.iter().find(|it| it.signer.is_some_and(is_anothers))?.digest;
        let again = Step { wait: 0, ..step.clone() };
        let mut args = step.call.args.clone();
        let amounts: Vec<_> = values::words_mut(&mut args).into_iter().map(|word| values::word_of(word)).collect();
        for payee in signing::addresses(&step.call.args).into_iter().chain([sender]) {
            self.machine.restore(before);
            let (had, sender_had) =
                (world.holdings(&[payee], &mut self.machine), world.holdings(&[sender], &mut self.machine));
            again.run(world, &mut self.machine);
            let once = world.holdings(&[payee], &mut self.machine);
            let second = again.run(world, &mut self.machine);
            if !second.ok || second.seen.recoveries.iter().all(|it| it.digest != digest) {
                return None;
            }
            let (twice, sender_has) =
                (world.holdings(&[payee], &mut self.machine), world.holdings(&[sender], &mut self.machine));
            let is_paid_twice = |&asset: &usize| {
                let amount = once[asset].saturating_sub(had[asset]);
                amount.bit_len() > 8 && amounts.contains(&amount) && twice[asset].saturating_sub(once[asset]) == amount
            };
            let Some(asset) = (0..had.len()).find(is_paid_twice) else { continue };
            let is_free = sender_has.iter().zip(&sender_had).all(|(has, had)| has >= had);
            if is_free && !world.is_audited(payee) && self.is_signed(&again, once[asset] - had[asset], before) {
                let demonstration =
                    Some(Demonstration { steps: [case.steps, &[again]].concat(), culprit: case.steps.len() });
                let harm = Harm::PaidTwice { payee, asset: world.assets[asset], fair: once[asset] };
                return Some(Verdict { demonstration, ..Verdict::proof(harm, None, None) });
            }
        }
        None
    }

    /// If the call also works with half of the amount, the signature is for a total, or is not needed.
    fn is_signed(&mut self, step: &Step, amount: U256, state: &State) -> bool {
        let count = values::words_mut(&mut step.call.args.clone()).len();
        (0..count).all(|place| {
            let mut halved = step.clone();
            let word = values::words_mut(&mut halved.call.args).swap_remove(place);
            if values::word_of(word) != amount {
                return true;
            }
            *word = values::with_word(word.clone(), amount >> 1);
            self.machine.restore(state);
            !halved.run(self.world, &mut self.machine).ok
        })
    }

    /// If the outsider pays for the second use, it is a second fill of an order.
    fn is_free_to_send(&mut self, replay: &Step, case: &Case) -> bool {
        self.replay(&case.steps[..case.steps.len() - 1]);
        let outcome = replay.run(self.world, &mut self.machine);
        outcome.ok && !outcome.seen.outsider_paid && replay.call.value.is_zero()
    }
}

//! One signature, proof or item that is paid again.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, B256, U256};

use super::exits::{Exits, LATER};
use super::ways::is_merkle_proof;
use super::{Case, Demonstration, Harm, Judge, Reused, Verdict, gain};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::runtime::state::State;
use crate::search::signing;
use crate::step::{Call, Step};
use crate::values;
use crate::worlds::Source;
use crate::worlds::cast::Actor;

/// A smaller amount may be a count, or a rounding error.
pub(super) const LEAST_BITS: usize = 9;

/// What a call has paid somebody.
#[derive(Clone, Copy)]
pub(super) struct Payment {
    pub payee: Address,
    pub asset: usize,
    pub amount: U256,
    /// What the payee had before it.
    had: U256,
}

impl Payment {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.payee, self.asset, self.amount) == (other.payee, other.asset, other.amount)
    }

    /// One for each asset, of nothing if the payee has no more of it.
    fn all(payee: Address, before: Vec<U256>, after: Vec<U256>) -> impl Iterator<Item = Self> {
        let changes = before.into_iter().zip(after).enumerate();
        changes.map(move |(asset, (had, has))| Self { payee, asset, amount: has.saturating_sub(had), had })
    }
}

impl Judge<'_> {
    /// `claim(to, amount, signature)` with no nonce, or with a Merkle proof whose leaf is not marked as used. The amount
    /// that they vouch for is paid a second time. `before` is the state that the last step was made in.
    pub(super) fn paid_twice(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let digest = self.anothers_digest(step, outcome);
        let original = step.at_once();
        let reused = match digest {
            // A signature or a proof may be for a sum in each period, of which several are due.
            _ if case.waits() => return None,
            Some(_) => Reused::Signature,
            None if self.needs_its_proof(&original, before) => Reused::Proof,
            None => return None,
        };
        let amounts = values::words(&step.call.args);
        for [first, second] in self.second_uses(&original, reused, before) {
            self.machine.restore(before);
            let Some(once) = self.payment(&first).filter(|it| amounts.contains(&it.amount)) else { continue };
            let recoveries = self.machine.ask(second.transaction(world)).seen.recoveries;
            let is_same_message = digest.is_none_or(|digest| recoveries.iter().any(|it| it.digest == digest));
            let Some(again) = self.payment(&second).filter(|_| is_same_message) else { continue };
            if (again.asset, again.amount) == (once.asset, once.amount) && self.is_fixed(&first, once.amount, before) {
                return Some(self.paid_again(case, vec![first, second], again, reused));
            }
        }
        None
    }

    /// The signature works again only once its payment is complete, or its account has been closed and opened anew. So
    /// the steps from some point on are all made again, after the state `end`.
    pub(super) fn paid_in_a_rerun(&mut self, case: &Case, end: &State) -> Option<Verdict> {
        let world = self.world;
        let (signed, digest) = case.played().enumerate().find_map(|(index, (step, outcome))| {
            Some((index, self.anothers_digest(step, outcome)?)).filter(|_| step.actor.is_user())
        })?;
        let (voucher, amounts) = (&case.steps[signed], values::words(&case.steps[signed].call.args));
        let payees = [signing::addresses(&voucher.call.args), vec![world.cast.sender(voucher.actor)]].concat();
        let held =
            |judge: &mut Self| payees.iter().map(|&it| world.holdings(&[it], &mut judge.machine)).collect::<Vec<_>>();
        let rerun = |judge: &mut Self, first: usize, is_used: bool| {
            judge.machine.restore(end);
            for (index, step) in case.steps.iter().enumerate().skip(first).filter(|&(it, _)| is_used || it != signed) {
                let outcome = step.run(world, &mut judge.machine);
                if index == signed && judge.anothers_digest(step, &outcome) != Some(digest) {
                    return None;
                }
            }
            Some(held(judge))
        };
        let (first, with) = (0..=signed).rev().find_map(|first| Some((first, rerun(self, first, true)?)))?;
        let without = rerun(self, first, false)?;
        let gains = payees.iter().zip(without).zip(with).filter(|((_, without), with)| gain::dominates(with, without));
        let surplus = gains.flat_map(|((&payee, without), with)| Payment::all(payee, without, with)).find(|it| {
            it.amount.bit_len() >= LEAST_BITS && amounts.contains(&it.amount) && !world.is_audited(it.payee)
        })?;
        self.replay(&case.steps[..signed]);
        self.machine.state_mut().elapsed += voucher.wait;
        let state = self.machine.state().clone();
        // The first use must have paid too, or the second only makes up for it.
        let had = world.assets[surplus.asset].held_by(&[surplus.payee], &mut self.machine);
        self.machine.restore(end);
        let was_paid = world.assets[surplus.asset].held_by(&[surplus.payee], &mut self.machine)
            >= had.saturating_add(surplus.amount);
        let is_honest = case.steps[first..].iter().all(|step| step.actor.is_user());
        // A subscriber signs once for each period to come.
        self.machine.restore(end);
        self.machine.state_mut().elapsed += case.steps[first..=signed].iter().map(|step| step.wait).sum::<u64>();
        let is_renewed = case.waits() && self.payment(&voucher.at_once()).is_some();
        if is_renewed || !(was_paid && is_honest && self.is_fixed(&voucher.at_once(), surplus.amount, &state)) {
            return None;
        }
        let steps = [&case.steps[case.steps.len() - 1..], &case.steps[first..]].concat();
        let mut verdict = self.paid_again(case, steps, surplus, Reused::Signature);
        verdict.demonstration.as_mut()?.culprit = case.steps.len() + signed - first;
        Some(verdict)
    }

    /// What the step has shown to be signed by somebody else than its sender, if it succeeded.
    fn anothers_digest(&self, step: &Step, outcome: &Outcome) -> Option<B256> {
        let cast = &self.world.cast;
        let is_anothers = |signer: Address| signer != cast.sender(step.actor) && cast.keys.contains_key(&signer);
        let mut recoveries = outcome.seen.recoveries.iter().filter(|_| outcome.ok);
        recoveries.find(|recovery| recovery.signer.is_some_and(is_anothers)).map(|recovery| recovery.digest)
    }

    /// Pairs of calls that may both be honoured: the very same twice, to another recipient, at a twin of the contract,
    /// or with the signature's mirror image.
    fn second_uses(&mut self, step: &Step, reused: Reused, state: &State) -> Vec<[Step; 2]> {
        let (world, sender) = (self.world, self.world.cast.sender(step.actor));
        let mut pairs = vec![[step.clone(), step.clone()]];
        // A coupon that anybody can send may be meant for everybody.
        self.machine.restore(state);
        if !self.machine.ask(Step { actor: Actor::User(BYSTANDER), ..step.clone() }.transaction(world)).ok {
            let friend = world.cast.users.iter().rfind(|&&user| !step.names(&[user], world) && user != sender);
            let people = signing::addresses(&step.call.args).into_iter().filter(|&it| state.code(it).is_empty());
            for (recipient, &friend) in people.flat_map(|recipient| friend.map(|friend| (recipient, friend))) {
                let mut other = step.clone();
                values::replace_address(&mut other.call.args, recipient, friend);
                pairs.extend([[other.clone(), other.clone()], [step.clone(), other]]);
            }
        }
        if reused == Reused::Signature {
            let function = &world.functions[step.call.function];
            for (index, twin) in world.functions.iter().enumerate().filter(|(_, it)| !it.is_template()) {
                if twin.contract != function.contract
                    && (twin.program, twin.selector) == (function.program, function.selector)
                {
                    pairs.push([step.clone(), Step::new(step.actor, Call { function: index, ..step.call.clone() })]);
                }
            }
            pairs.extend(signing::mirrored(world, step).map(|mirrored| [step.clone(), mirrored]));
        }
        pairs
    }

    /// Whether it takes a `bytes32[]`, and fails with another.
    fn needs_its_proof(&mut self, step: &Step, state: &State) -> bool {
        let params = &self.world.functions[step.call.function].params;
        let Some(place) = params.iter().position(|(_, ty)| is_merkle_proof(ty)) else { return false };
        let mut forged = step.clone();
        if values::words(&forged.call.args[place..=place]).is_empty() {
            return false;
        }
        values::edit_word(&mut forged.call.args[place..=place], 0, |word| !word);
        self.machine.restore(state);
        !self.machine.ask(forged.transaction(self.world)).ok
    }

    /// If the call also works with half of the amount, it is vouched for as a total, or not at all.
    fn is_fixed(&mut self, step: &Step, amount: U256, state: &State) -> bool {
        self.machine.restore(state);
        let mut places = values::words(&step.call.args).into_iter().enumerate().filter(|&(_, word)| word == amount);
        places.all(|(place, _)| {
            let mut halved = step.clone();
            values::edit_word(&mut halved.call.args, place, |word| word >> 1);
            !self.machine.ask(halved.transaction(self.world)).ok
        })
    }

    /// `claim([7, 7])`, or `multicall([buy(), buy()])` with one payment. It brings more than the same items do in two
    /// calls, and a third copy brings as much again.
    pub(super) fn repeated_item(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, step) = (self.world, case.last().0.at_once());
        let params = &world.functions[step.call.function].params;
        let is_list = |&place: &usize| step.call.args[place].as_array().is_some() && !is_merkle_proof(&params[place].1);
        let lists: Vec<_> = (0..params.len()).filter(is_list).collect();
        if world.source != Source::Fixture || lists.is_empty() {
            return None;
        }
        // Parallel arrays have to grow together.
        let mut choices: Vec<_> = lists.chunks(1).collect();
        choices.extend((lists.len() > 1).then_some(&lists[..]));
        let exits = Exits::new(self.watch, case.steps);
        choices.into_iter().find_map(|places| {
            let [double, triple] = [2, 3].map(|copies| with_copies(&step, places, copies));
            self.machine.restore(before);
            if [&double, &triple].iter().any(|batch| !self.machine.ask(batch.transaction(world)).ok) {
                return None;
            }
            let surplus = self.surplus(&step, [&double, &triple], &exits, before, 0)?;
            self.surplus(&step, [&double, &triple], &exits, before, LATER)?;
            let (_, leaving) = self.ends_with(std::slice::from_ref(&double), &exits, before, 0);
            let mut verdict = self.paid_again(case, [vec![double], leaving].concat(), surplus, Reused::Item);
            verdict.demonstration.as_mut()?.culprit = case.steps.len() - 1;
            Some(verdict)
        })
    }

    /// What the first of the batches brings beyond all honest ways to ask for twice as much.
    fn surplus(
        &mut self,
        step: &Step,
        batches: [&Step; 2],
        exits: &Exits,
        state: &State,
        wait: u64,
    ) -> Option<Payment> {
        let mut fair_ways = vec![vec![step.clone()], vec![step.clone(); 2]];
        let [(double, _), (triple, _)] = batches.map(|it| self.ends_with(std::slice::from_ref(it), exits, state, wait));
        let asset = (0..double.len()).find(|&asset| triple[asset] > double[asset])?;
        // The items may be amounts, of which a person can ask for only one list a day.
        for (place, _) in values::words(&step.call.args).iter().enumerate().filter(|(_, it)| it.bit_len() >= LEAST_BITS)
        {
            let mut larger = step.clone();
            values::edit_word(&mut larger.call.args, place, |word| word << 1);
            fair_ways.push(vec![larger]);
        }
        let mut had = U256::ZERO;
        for steps in fair_ways {
            let (fair, _) = self.ends_with(&steps, exits, state, wait);
            had = had.max(fair[asset]);
            if !gain::dominates(&double, &fair) {
                return None;
            }
        }
        let amount = double[asset] - had;
        let is_linear = (triple[asset] - double[asset]).abs_diff(amount) <= amount >> 3;
        is_linear.then_some(Payment { payee: self.world.cast.sender(step.actor), asset, amount, had })
    }

    /// What the one who makes the steps has after those, a wait and leaving; and the steps by which they leave.
    fn ends_with(&mut self, steps: &[Step], exits: &Exits, state: &State, wait: u64) -> (Vec<U256>, Vec<Step>) {
        self.machine.restore(state);
        steps.iter().for_each(|step| drop(step.run(self.world, &mut self.machine)));
        self.machine.state_mut().elapsed += wait;
        let departure = exits.leave(steps[0].actor, &mut self.machine);
        (departure.after, departure.steps)
    }

    /// Makes the step, and says what it pays its sender, a person that it names, or a beneficiary.
    /// `None` if it costs the sender anything.
    pub(super) fn payment(&mut self, step: &Step) -> Option<Payment> {
        let (world, sender) = (self.world, self.world.cast.sender(step.actor));
        let mut people = signing::addresses(&step.call.args);
        people.retain(|&account| !world.is_audited(account));
        people.extend(world.payees(&self.machine.ask(step.transaction(world))));
        people.push(sender);
        let held = |judge: &mut Self| -> Vec<_> {
            people.iter().map(|&person| world.holdings(&[person], &mut judge.machine)).collect()
        };
        let before = held(self);
        let after = step.run(world, &mut self.machine).ok.then(|| held(self))?;
        let is_free = after.last()?.iter().zip(before.last()?).all(|(has, had)| has >= had);
        let payments = people.iter().zip(before).zip(after).flat_map(|((&it, had), has)| Payment::all(it, had, has));
        payments.filter(|_| is_free).find(|payment| payment.amount.bit_len() >= LEAST_BITS)
    }

    /// `steps` take the place of the last one.
    pub(super) fn paid_again(&self, case: &Case, mut steps: Vec<Step>, surplus: Payment, reused: Reused) -> Verdict {
        steps[0].wait = case.last().0.wait;
        let steps = [&case.steps[..case.steps.len() - 1], &steps].concat();
        let Payment { payee, asset, had, .. } = surplus;
        let harm = Harm::PaidTwice { payee, asset: self.world.assets[asset], fair: had, reused };
        let demonstration = Some(Demonstration { culprit: steps.len() - 1, steps });
        Verdict { demonstration, ..Verdict::proof(harm, None, None) }
    }
}

/// With each item so many times in a row, in the arrays at these places.
fn with_copies(step: &Step, places: &[usize], copies: usize) -> Step {
    let mut step = step.clone();
    for &place in places {
        if let DynSolValue::Array(items) = &mut step.call.args[place] {
            *items = items.iter().flat_map(|item| std::iter::repeat_n(item.clone(), copies)).collect();
        }
    }
    step
}

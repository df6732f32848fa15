//! Moves that take several tries to make: the most that a call allows, and collecting after a change of state.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::corpus::Mode;
use super::lane::{Lane, MAX_STEPS};
use super::payloads;
use crate::dial::Dial;
use crate::judge::exits::{Exits, LATER};
use crate::runtime::helpers::abi;
use crate::runtime::machine::Outcome;
use crate::step::{Call, Step};
use crate::values;
use crate::worlds::Asset;
use crate::worlds::cast::{ACCOMPLICE, Actor};
use crate::worlds::function::Role;

const TRANSFER_FROM: &str = "transferFrom(address,address,uint256)";
const TRIES_AT_CASHING_OUT: usize = 3;
/// An amount is stretched to within one part in 2^this, if the call does not show its limit.
const PRECISION: usize = 4;

impl Lane<'_> {
    /// Makes one amount about as large as the step allows: all that can be borrowed, or withdrawn. It may be in the callback.
    pub(super) fn stretch(&mut self, step: &mut Step) {
        let turn = if step.callback.is_some() { self.rng.usize(..step.calls().count()) } else { 0 };
        self.stretch_call(step, turn);
    }

    /// The same for one of the step's calls. Gives the place of that amount.
    pub(super) fn stretch_call(&mut self, step: &mut Step, turn: usize) -> Option<usize> {
        let call = step.calls().nth(turn)?;
        let (world, function) = (self.watch.world, &self.watch.world.functions[call.function]);
        let is_given = |&place: &usize| call.amount_at(world, place).is_some_and(|(amount, _)| !amount.is_zero());
        let places: Vec<_> = function.sizing_places().filter(is_given).collect();
        let place = self.rng.choice(places).filter(|_| !function.read_only && !function.is_scenery())?;
        self.stretch_amount(step, turn, place);
        Some(place)
    }

    /// The same for the amount at this place.
    pub(super) fn stretch_amount(&mut self, step: &mut Step, turn: usize, place: usize) {
        let (world, effort) = (self.watch.world, self.machine.effort());
        let Some(call) = step.calls().nth(turn) else { return };
        let (function, given) = (&world.functions[call.function], call.amount_at(world, place).unwrap_or_default().0);
        // The outsider's code carries on when a call of its callback fails.
        let inner = function.key().filter(|_| turn > 0 && function.role == Role::Audited);
        let wait = step.wait;
        let Some(mut dial) = Dial::new(world, step, turn, place) else { return };
        self.machine.state_mut().elapsed += wait;
        let works = |_: &Step, it: &Outcome| it.ok && inner.is_none_or(|inner| it.seen.succeeded.contains(&inner));
        let most = dial.turn_up(&mut self.machine, [given, given >> 4, given >> 12, given >> 40], PRECISION, works);
        // Whatever the amount, it is a call that cannot be seen to fail.
        if most.is_none_or(|most| turn > 0 && most > dial.most() >> 2) {
            dial.set(given);
        }
        self.machine.state_mut().elapsed -= wait;
        self.harvest.spent += self.machine.effort() - effort;
    }

    /// A step that worked in another raid, most often with an amount that fits this one.
    pub(super) fn borrowed_move(&mut self) -> Option<Step> {
        let (world, other) = (self.watch.world, &self.corpus.pick(Mode::Raid, &mut self.rng).history.steps);
        let mut step = self.rng.choice(other).filter(|step| step.actor != Actor::Lender)?.clone();
        let mut chooser = self.chooser();
        for place in world.functions[step.call.function].amount_places() {
            if let DynSolValue::Uint(number, bits) = &mut step.call.args[place]
                && !number.is_zero()
                && chooser.rng.u8(..4) > 0
            {
                *number = chooser.amount().min(U256::MAX >> (256 - *bits));
            }
        }
        if !step.call.value.is_zero() && chooser.rng.bool() {
            step.call.value = chooser.amount();
        }
        Some(step)
    }

    /// Plays a raid again with one step changed, most often the last, and the later amounts stretched to fit.
    pub(super) fn rework(&mut self, steps: Vec<Step>) {
        self.start_over();
        let changed = self.rng.usize(..steps.len()).max(self.rng.usize(..steps.len()));
        let finds = self.harvest.finds.len();
        for (index, mut step) in steps.into_iter().enumerate() {
            if index == changed && step.actor != Actor::Lender {
                self.vary(&mut step);
                if step.callback.is_some() && self.rng.u8(..3) == 0 {
                    self.stretch(&mut step);
                }
            } else if index > changed && step.actor != Actor::Lender && self.rng.bool() {
                self.stretch(&mut step);
            }
            if !self.sign_and_play(&mut step).ok {
                return;
            }
        }
        if self.harvest.finds.len() > finds || self.rng.u8(..4) == 0 {
            self.cash_out();
        }
    }

    /// Gives it another callback or a longer one, or chooses some arguments of its call or its callback anew.
    fn vary(&mut self, step: &mut Step) {
        let mut chooser = self.chooser();
        if step.actor.can_call_back() && chooser.rng.u8(..3) <= u8::from(step.callback.is_none()) {
            step.callback = Some(chooser.callback(&step.call, step.actor));
            return;
        }
        if let Some(callback) = step.callback.as_mut().filter(|_| chooser.rng.u8(..3) == 0) {
            return chooser.lengthen(callback, &step.call, step.actor);
        }
        let callback = step.callback.as_mut().filter(|_| chooser.rng.u8(..4) > 0);
        let call = callback.and_then(|callback| chooser.rng.choice(&mut callback.calls)).unwrap_or(&mut step.call);
        let function = &chooser.world.functions[call.function];
        if function.takes_bytes && chooser.rng.bool() && chooser.plant(&mut call.args, function.contract, step.actor) {
            return;
        }
        let fresh = chooser.call(call.function, step.actor, true);
        for (arg, fresh) in call.args.iter_mut().zip(fresh.args) {
            if chooser.rng.bool() {
                *arg = fresh;
            }
        }
        if chooser.rng.u8(..3) == 0 {
            call.value = fresh.value;
        }
    }

    /// Sees what the outsider can make of the state, and then returns to it. That takes long, so it is seldom done for a
    /// state of a known kind.
    pub(super) fn collect(&mut self, is_new: bool) {
        let reenters = self.history.steps.last().is_some_and(|step| step.callback.is_some());
        if is_new && self.mode == Mode::Raid {
            self.cash_out();
        }
        let has_stake = self.history.funds.flows.iter().any(|&flow| flow < 0);
        let is_due = match self.mode {
            Mode::Mixed => reenters && (is_new || self.rng.u8(..4) == 0),
            Mode::Honest => false,
            mode => has_stake && (is_new && mode == Mode::Ambush || self.rng.u8(..if reenters { 8 } else { 64 }) == 0),
        };
        if is_due {
            let (state, history) = (self.machine.state().clone(), self.history.clone());
            let is_patient = reenters && self.mode != Mode::Mixed && !history.has_loan() && self.rng.bool();
            self.leave(if is_patient { LATER } else { 0 });
            (*self.machine.state_mut(), self.history) = (state, history);
        }
    }

    /// After a wait, the outsider takes out all that they can.
    pub(super) fn leave(&mut self, wait: u64) {
        let (state, transactions) = (self.machine.state().clone(), self.machine.transactions);
        self.machine.state_mut().elapsed += wait;
        let exits = Exits::new(self.watch, &self.history.steps);
        let has_accomplice = self.history.includes(|actor| actor == Actor::Accomplice);
        let leavers = [Actor::Outsider].into_iter().chain(has_accomplice.then_some(Actor::Accomplice));
        let mut steps: Vec<_> = leavers.flat_map(|actor| exits.leave(actor, &mut self.machine).steps).collect();
        self.machine.restore(&state);
        self.harvest.spent += (self.machine.transactions - transactions) / 2;
        steps.iter_mut().take(1).for_each(|first| first.wait = wait);
        steps.truncate(MAX_STEPS.saturating_sub(self.history.steps.len()));
        steps.iter().for_each(|step| drop(self.play(step)));
    }

    /// Uses the allowances that the outsider has been given, and takes the most that a few functions will give.
    pub(super) fn cash_out(&mut self) {
        if self.history.steps.last().is_some_and(|step| !payloads::selectors(step).is_empty()) {
            self.use_allowances();
        }
        let (world, state, history) = (self.watch.world, self.machine.state().clone(), self.history.clone());
        if history.steps.len() + 1 >= MAX_STEPS {
            return;
        }
        for function in self.rng.choose_multiple(self.menu.payers.iter().copied(), TRIES_AT_CASHING_OUT) {
            let mut chooser = self.chooser();
            let call = chooser.call(function, Actor::Outsider, false);
            let mut step = Step { wait: chooser.delay(), ..Step::new(Actor::Outsider, call) };
            if world.functions[function].payable && self.rng.bool() {
                step.call.value = state.balance(world.cast.outsider);
            }
            self.stretch(&mut step);
            if self.play(&step).changed_state() {
                self.unwind();
            }
            self.machine.restore(&state);
            self.history.clone_from(&history);
        }
    }

    fn use_allowances(&mut self) {
        let (world, menu) = (self.watch.world, self.menu);
        let spender = world.cast.outsider;
        for &index in menu.token_moves.iter().filter(|&&it| world.functions[it].signature == TRANSFER_FROM) {
            let token = world.functions[index].contract;
            for &holder in &menu.contracts {
                let allowed = self.machine.query(token, &abi::allowanceCall { holder, spender }).unwrap_or_default();
                if !allowed.is_zero() && self.history.steps.len() < MAX_STEPS {
                    let amount = allowed.min(Asset::Token(token).held_by(&[holder], &mut self.machine));
                    let args = vec![holder.into(), spender.into(), amount.into()];
                    self.play(&Step::new(Actor::Outsider, Call::new(index, args, U256::ZERO)));
                }
            }
        }
    }

    /// The outsider lets another act for them, so that a check of the wrong one of the two passes. Either their own
    /// contract then calls in their name, or they call about the user whom they have named.
    pub(super) fn misuse_a_grant(&mut self) {
        let (menu, cast) = (self.menu, &self.watch.world.cast);
        let user = self.rng.choice(&cast.users).copied().filter(|_| self.rng.bool());
        let (actor, grantee) = user.map_or((Actor::Accomplice, ACCOMPLICE), |user| (Actor::Outsider, user));
        let grant = menu.grants[self.rng.usize(..menu.grants.len())];
        let grant = Call::new(grant, vec![grantee.into(), true.into()], U256::ZERO);
        if self.history.steps.len() + 2 > MAX_STEPS || !self.play(&Step::new(Actor::Outsider, grant)).ok {
            return;
        }
        for function in self.rng.choose_multiple(menu.payers.iter().copied(), TRIES_AT_CASHING_OUT) {
            let mut call = self.chooser().call(function, actor, false);
            values::replace_address(&mut call.args, ACCOMPLICE, cast.outsider);

            if let Some((account, user)) = call.args.iter_mut().find(|arg| arg.as_address().is_some()).zip(user) {
                *account = user.into();
            }
            let mut step = Step::new(actor, call);
            self.stretch(&mut step);
            if self.play(&step).changed_state() {
                return;
            }
        }
        // A call that takes an id names only the one to be paid.
        if user.is_some() {
            self.leave(0);
        }
    }
}

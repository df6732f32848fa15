//! Chooses the next step of a sequence.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};
use fastrand::Rng;

use super::arguments::Arguments;
use super::corpus::{History, Mode};
use super::menu::Menu;
use crate::step::{Call, Step};
use crate::values::{self, Source as _};
use crate::worlds::cast::{self, Actor, ETHER};
use crate::worlds::function::{Function, Role};
use crate::worlds::{Source, World};

pub(super) const DAY: u64 = 86_400;
/// The longest that one step may wait.
pub(super) const MAX_WAIT: u64 = 5 * 365 * DAY;
const TRIES_AT_A_RAID: usize = 2;

pub(super) struct Chooser<'a> {
    pub world: &'a World<'a>,
    pub menu: &'a Menu<'a>,
    pub history: &'a History,
    pub now: u64,
    pub mode: Mode,
    /// By function: whether it has been seen to call the outsider.
    pub calls_back: &'a [bool],
    /// How many payloads are around the call that is being chosen.
    pub depth: u8,
    pub rng: &'a mut Rng,
}

impl Chooser<'_> {
    pub(super) fn step(&mut self) -> Step {
        // One id or one proof may be honoured again.
        let is_same_party =
            |step: &&Step| step.actor.is_user() == (self.mode == Mode::Honest) && !step.actor.is_admin();
        if matches!(self.mode, Mode::Honest | Mode::Ambush)
            && let Some(last) = self.history.steps.last().filter(is_same_party).filter(|_| self.rng.u8(..12) == 0)
        {
            return Step { wait: 0, ..last.clone() };
        }
        match self.mode {
            Mode::Raid => return self.raid(),
            Mode::Honest => return self.everyday_step(),
            Mode::Ambush => return self.ambush(),
            Mode::Mixed => {}
        }
        let previous = self.history.steps.last();
        let mut function = self.function(&self.menu.functions, previous.map(|step| step.call.function));
        // Foundry lets no time pass between the calls of a suite, and sends no ether.
        if self.world.source == Source::Suite {
            let actor = self.user();
            return Step::new(actor, Call { value: U256::ZERO, ..self.call(function, actor, false) });
        }
        if self.world.functions[function].role == Role::Scenery {
            return self.stage_direction(function);
        }
        let made = self.made_contract().map(|(address, template)| {
            function = template;
            address
        });
        // What a callback gave away is most likely the loot.
        let odds = if previous.is_some_and(|step| step.callback.is_some()) { 3 } else { 1 };
        let named = previous.and_then(|step| self.named_person(step)).filter(|_| self.rng.u8(..4) < odds);
        let actor = named.unwrap_or_else(|| self.actor(function, previous.map(|step| step.actor)));
        let call = Call { made, ..self.call(function, actor, true) };
        let callback = (actor.can_call_back() && self.wants_callback(function)).then(|| self.callback(&call, actor));
        let wait = match self.rng.u8(..24) {
            0 => 12,
            1 => [3600, DAY, 7 * DAY, 30 * DAY, 365 * DAY][self.rng.usize(..5)] + 12,
            2 => self.rng.u64(..7 * DAY),
            _ => 0,
        };
        Step { actor, call, callback, wait }
    }

    /// The outsider keeps their funds at one address, and starts with a flash loan as often as not.
    fn raid(&mut self) -> Step {
        let steps = &self.history.steps;
        let may_borrow = steps.iter().all(|step| step.actor == Actor::Lender) && self.rng.u8(..3) == 0;
        if let Some(loan) = self.rng.choice(&self.world.loans).filter(|loan| may_borrow && !steps.contains(loan)) {
            return loan.clone();
        }
        let previous = steps.last().map(|step| step.call.function);
        // The outsider has approved all that they need to, and seldom gains by giving tokens away.
        let is_idle =
            |function: &Function| function.is_approval() || function.is_transfer() && function.role != Role::Audited;
        let mut function = self.raid_function(previous);
        for _ in 0..TRIES_AT_A_RAID {
            if is_idle(&self.world.functions[function]) {
                function = self.raid_function(None);
            }
        }
        Step { wait: self.delay(), ..self.outsiders_step(function, None) }
    }

    fn raid_function(&mut self, previous: Option<usize>) -> usize {
        let trade = self.rng.choice(&self.menu.surroundings).copied().filter(|_| self.rng.u8(..3) == 0);
        trade.unwrap_or_else(|| self.open_function(previous))
    }

    /// With code at their address only if it is called, or to find out whether it is.
    fn outsiders_step(&mut self, function: usize, made: Option<Address>) -> Step {
        let calls_out = self.world.functions[function].hints.calls_out;
        let has_code = self.rng.u8(..6) < if self.calls_back[function] { 3 } else { u8::from(calls_out) };
        let actor = if has_code { Actor::Delegated } else { Actor::Outsider };
        let call = Call { made, ..self.call(function, actor, true) };
        let callback = (has_code && self.wants_callback(function)).then(|| self.callback(&call, actor));
        Step { actor, call, callback, wait: 0 }
    }

    /// A call of the outsider's with no amount above `most`, a gift to a contract, or a call from the contract that
    /// refuses payment.
    pub(super) fn cheap_step(&mut self, most: U256) -> Step {
        let (world, menu) = (self.world, self.menu);
        if let Some(gift) = self.gift().filter(|_| self.rng.u8(..3) == 0) {
            return Step::new(Actor::Outsider, gift);
        }
        let function = menu.audited[self.rng.usize(..menu.audited.len())];
        let actor = if self.calls_back[function] && self.rng.bool() { Actor::Refuser } else { Actor::Outsider };
        let mut call = self.call(function, actor, false);
        call.value = call.value.min(most);
        for place in world.functions[function].amount_places() {
            values::edit_word(&mut call.args[place..], 0, |amount| amount.min(most));
        }
        Step::new(actor, call)
    }

    /// One unit of a token, for an audited contract.
    fn gift(&mut self) -> Option<Call> {
        let world = self.world;
        let transfer = *self.rng.choice(&self.menu.transfers)?;
        let recipient = self.rng.choice(&world.contracts).filter(|it| world.is_audited(it.address))?.address;
        Some(Call::new(transfer, vec![recipient.into(), U256::ONE.into()], U256::ZERO))
    }

    /// Votes that were borrowed in a callback may count only after a delay, and so may a right that was taken for nothing.
    pub(super) fn delay(&mut self) -> u64 {
        let may_wait = !self.history.has_loan() && self.history.steps.iter().any(|step| step.callback.is_some());
        let has_paid = self.history.funds.flows.iter().any(|&flow| flow != 0);
        match self.rng.u8(..12) {
            0..=3 if may_wait => 7 * DAY,
            0 | 1 if !has_paid && !self.history.steps.is_empty() && !self.history.has_loan() => self.span_of_time(),
            _ => 0,
        }
    }

    /// A newcomer comes in, somebody who is in goes on, or an administrator does what they do in a test.
    fn everyday_step(&mut self) -> Step {
        if let Some(direction) = self.rng.choice(&self.menu.stage_directions).filter(|_| self.rng.u8(..10) == 0) {
            return Step { wait: if self.rng.bool() { direction.wait / 2 } else { self.pause() }, ..direction.clone() };
        }
        let (function, made) = self.audited_function();
        let customer = self.rng.choice(&self.history.customers).filter(|_| self.rng.bool());
        let actor = customer.map_or_else(|| self.user(), |&customer| Actor::User(customer));
        Step { wait: self.pause(), ..Step::new(actor, Call { made, ..self.call(function, actor, false) }) }
    }

    fn ambush(&mut self) -> Step {
        let (function, made) = self.audited_function();
        // Once the outsider has paid in, a wait would make a profit look like interest.
        let has_begun = self.history.funds.flows.iter().any(|&flow| flow < 0);
        let step = self.outsiders_step(function, made);
        Step { wait: if has_begun && step.callback.is_none() { 0 } else { self.pause() }, ..step }
    }

    /// With its contract, if a step has made that.
    fn audited_function(&mut self) -> (usize, Option<Address>) {
        match self.made_contract() {
            Some((address, template)) => (template, Some(address)),
            None => (self.menu.audited[self.rng.usize(..self.menu.audited.len())], None),
        }
    }

    /// Long enough for interest and rewards to show.
    pub(super) fn pause(&mut self) -> u64 {
        if self.rng.u8(..6) == 0 { self.span_of_time() } else { 0 }
    }

    /// As often as not one from the tests, which know the windows in which things can be done.
    pub(super) fn span_of_time(&mut self) -> u64 {
        let known = self.rng.choice(&self.world.customs.waits).filter(|&&wait| wait < MAX_WAIT && self.rng.bool());
        known.copied().unwrap_or_else(|| [DAY, 7 * DAY, 365 * DAY][self.rng.usize(..3)])
    }

    /// The outsider sends again what they saw someone send with a signature.
    pub(super) fn replayed_signature(&mut self) -> Option<Step> {
        let signed = |step: &&Step| step.actor.is_honest() && self.menu.takes_signature[step.call.function];
        let seen = self.history.steps.iter().rfind(signed).filter(|_| self.rng.u8(..16) == 0)?;
        Some(Step::new(Actor::Outsider, seen.call.clone()))
    }

    /// A call to a mock as some test made it, or with its last number larger or smaller.
    fn stage_direction(&mut self, function: usize) -> Step {
        let examples = &self.menu.examples[function];
        let mut step = Step { wait: 0, ..examples[self.rng.usize(..examples.len())].clone() };
        if let Some(DynSolValue::Uint(number, _)) = step.call.args.last_mut().filter(|_| self.rng.bool()) {
            *number /= U256::from([2, 10, 1000][self.rng.usize(..3)]);
        }
        step
    }

    fn made_contract(&mut self) -> Option<(Address, usize)> {
        if self.history.made.is_empty() || self.rng.u8(..3) > 0 {
            return None;
        }
        let instance = self.rng.choice(&self.history.made)?;
        Some((instance.address, *self.rng.choice(self.menu.templates.get(&instance.program)?)?))
    }

    pub(super) fn open_function(&mut self, previous: Option<usize>) -> usize {
        self.function(&self.menu.open_functions, previous)
    }

    /// Often one that reads what `previous` writes.
    fn function(&mut self, all: &[usize], previous: Option<usize>) -> usize {
        let followers = previous.map_or(&[][..], |previous| &self.menu.followers[previous]);
        let choices = if followers.is_empty() || self.rng.u8(..3) > 0 { all } else { followers };
        choices[self.rng.usize(..choices.len())]
    }

    fn user(&mut self) -> Actor {
        let users = &self.world.cast.users;
        Actor::User(users[self.rng.usize(..users.len())])
    }

    /// Whoever calls the function in a test, if that is an administrator.
    fn admin(&mut self, function: usize) -> Actor {
        let admins = &self.world.cast.admins;
        if let [only] = admins[..] {
            return Actor::Admin(only);
        }
        let usual = self.rng.choice(&self.menu.examples[function]).map(|step| step.actor).filter(|it| it.is_admin());
        usual.unwrap_or_else(|| Actor::Admin(admins[self.rng.usize(..admins.len())]))
    }

    fn actor(&mut self, index: usize, previous: Option<Actor>) -> Actor {
        let (function, users) = (&self.world.functions[index], &self.world.cast.users);
        // A fixture's own attacker has all its funds at its own address.
        let delegations = if self.world.source == Source::Fixture { 4 } else { 1 };
        match (self.rng.u8(..32), previous) {
            (0..=7, _) if function.hints.gated && !self.menu.trusts_origin[index] => self.admin(index),
            (0..=7, _) if self.menu.trusts_origin[index] => Actor::Lure,
            (0..=12, _) if function.payable && !self.history.has_victim => Actor::User(users[0]),
            (0..=7, Some(previous)) if previous != Actor::Lure && !previous.is_admin() => previous,
            (0..=13, _) if users.len() == 2 => Actor::User(users[0]),
            (14..=15, _) if users.len() == 2 => Actor::User(users[1]),
            (0..=15, _) => self.user(),
            (16, _) => self.admin(index),
            (17..=18, _) => Actor::Refuser,
            (19..=23, _) => Actor::Outsider,
            (choice, _) if choice >= 32 - delegations => Actor::Delegated,
            _ => Actor::Accomplice,
        }
    }

    /// Someone else whom a step gave or allowed something, and who may now use it.
    fn named_person(&self, step: &Step) -> Option<Actor> {
        let (call, cast) = (step.calls().last()?, &self.world.cast);
        let people = cast.users.iter().map(|&user| Actor::User(user)).chain([Actor::Outsider, Actor::Accomplice]);
        let mut others = people.filter(|&actor| cast.sender(actor) != cast.sender(step.actor));
        others.find(|&actor| call.args.contains(&DynSolValue::Address(cast.sender(actor))))
    }

    pub(super) fn call(&mut self, index: usize, actor: Actor, may_nest: bool) -> Call {
        let (world, menu) = (self.world, self.menu);
        let function = &world.functions[index];
        let value = if function.payable && self.rng.u8(..6) > 0 { self.amount() } else { U256::ZERO };
        let value =
            if value > cast::ENDOWMENT / U256::from(4) && world.source == Source::Guessed { ETHER } else { value };
        let is_transfer = function.is_transfer();
        let mut source = Arguments { chooser: self, actor, value, is_transfer, length: None };
        let mut call = Call::new(index, values::arguments(&function.params, &mut source), value);
        if function.takes_raw_data() {
            if let Some(selector) = source.chooser.rng.choice(&menu.selectors).filter(|_| source.flag()) {
                call.args[0] = DynSolValue::FixedBytes(alloy_primitives::B256::right_padding_from(selector), 4);
            }
            if source.flag() {
                call.args[1] = U256::from_be_bytes(source.address("").into_word().0).into();
            }
        }
        // Passing a stand-in token from one person to another tests nothing.
        if function.role == Role::StandIn {
            call.args[0] = DynSolValue::Address(world.contracts[self.rng.usize(..world.contracts.len())].address);
        }
        self.repeat_an_item(&mut call);
        self.choose_path(&mut call);
        self.choose_contracts(&mut call);
        if !menu.examples[index].is_empty() && self.rng.u8(..8) > 0 {
            self.follow_example(&mut call, actor);
        } else if self.rng.bool() {
            self.follow_namesakes(&mut call);
        }
        if function.takes_bytes {
            self.fill_bytes(&mut call, actor, may_nest);
        }
        call
    }

    pub(super) fn amount(&mut self) -> U256 {
        let rng = &mut *self.rng;
        if matches!(self.mode, Mode::Honest | Mode::Ambush) && rng.u8(..4) > 0 {
            // Amounts of one size let one person's doing show in what another gets.
            let given =
                self.history.steps.iter().filter(|step| !step.actor.is_admin()).flat_map(|step| &step.call.args);
            let amounts: Vec<_> =
                given.filter_map(|arg| Some(arg.as_uint()?.0)).filter(|it| (16..128).contains(&it.bit_len())).collect();
            let known = if amounts.is_empty() || rng.u8(..4) == 0 { &self.menu.everyday_amounts } else { &amounts };
            if let Some(&amount) = rng.choice(known) {
                return amount >> rng.usize(..2);
            }
        }
        if self.mode == Mode::Raid && rng.u8(..4) > 0 {
            let wholes = if rng.u8(..3) > 0 { &self.history.funds.amounts } else { &self.menu.balances };
            if let Some(whole) = rng.choice(wholes) {
                return *whole >> [0, 0, 0, 0, 1, 1, 2, 3, 4, 7][rng.usize(..10)];
            }
        }
        let known = match rng.u8(..16) {
            0..=4 => rng.choice(&self.history.numbers).copied(),
            5 => rng.choice(&self.menu.constants).copied(),
            6 => Some(U256::from(rng.u64(..)) >> rng.usize(..64)),
            7 => Some(U256::from(10).pow(U256::from(rng.u8(..22)))),
            8..=14 if !self.menu.amounts.is_empty() => rng.choice(&self.menu.amounts).copied(),
            _ => None,
        };
        known.unwrap_or_else(|| ETHER * U256::from([1, 1, 1, 2, 2, 5, 10, 100][rng.usize(..8)]))
    }
}

//! Chooses the next step of a sequence.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, B256, U256};
use fastrand::Rng;

use super::corpus::History;
use super::menu::Menu;
use crate::cast::{self, Actor, ETHER};
use crate::step::{Call, Callback, Step};
use crate::values::{self, Source, mentions};
use crate::world::World;

const DAY: u64 = 86_400;
/// The longest that one step may wait.
pub(super) const MAX_WAIT: u64 = 5 * 365 * DAY;

pub(super) struct Chooser<'a> {
    pub world: &'a World<'a>,
    pub menu: &'a Menu,
    pub history: &'a History,
    pub now: u64,
    pub rng: &'a mut Rng,
}

impl Chooser<'_> {
    pub(super) fn step(&mut self) -> Step {
        let previous = self.history.steps.last();
        let function = self.function(previous.map(|step| step.call.function));
        let named = previous.and_then(named_person).filter(|_| self.rng.u8(..3) == 0);
        let actor = named.unwrap_or_else(|| self.actor(function, previous.map(|step| step.actor)));
        let call = self.call(function, actor, true);
        let callback = (actor == Actor::Accomplice && self.rng.u8(..4) > 0).then(|| {
            let again = if self.rng.bool() {
                call.clone()
            } else {
                let other = self.function(Some(function));
                self.call(other, actor, true)
            };
            Callback { call: again, times: [1, 1, 1, 3][self.rng.usize(..4)] }
        });
        let wait = match self.rng.u8(..24) {
            0 => 12,
            1 => [3600, DAY, 7 * DAY, 30 * DAY, 365 * DAY][self.rng.usize(..5)] + 12,
            2 => self.rng.u64(..7 * DAY),
            _ => 0,
        };
        Step { actor, call, callback, wait }
    }

    /// Often one that reads what `previous` writes.
    fn function(&mut self, previous: Option<usize>) -> usize {
        let followers = previous.map_or(&[][..], |previous| &self.menu.followers[previous]);
        let choices = if followers.is_empty() || self.rng.u8(..3) > 0 { &self.menu.functions } else { followers };
        choices[self.rng.usize(..choices.len())]
    }

    fn actor(&mut self, index: usize, previous: Option<Actor>) -> Actor {
        let function = &self.world.functions[index];
        match (self.rng.u8(..32), previous) {
            (0..=7, _) if function.hints.gated && !self.menu.trusts_origin[index] => Actor::Deployer,
            (0..=7, _) if self.menu.trusts_origin[index] => Actor::Lure,
            (0..=12, _) if function.payable && !self.history.has_victim => Actor::Alice,
            (0..=7, Some(previous)) if previous != Actor::Lure && previous != Actor::Deployer => previous,
            (0..=13, _) => Actor::Alice,
            (14..=15, _) => Actor::Bob,
            (16, _) => Actor::Deployer,
            (17..=18, _) => Actor::Refuser,
            (19..=23, _) => Actor::Outsider,
            _ => Actor::Accomplice,
        }
    }

    fn call(&mut self, index: usize, actor: Actor, may_nest: bool) -> Call {
        let function = &self.world.functions[index];
        let value = if function.payable && self.rng.u8(..6) > 0 { self.amount() } else { U256::ZERO };
        let value = if value > cast::ENDOWMENT / U256::from(4) { ETHER } else { value };
        let is_transfer = function.is_transfer();
        let mut args =
            values::arguments(&function.params, &mut Arguments { chooser: self, actor, value, is_transfer, may_nest });
        // Passing a stand-in token from one person to another tests nothing.
        if function.program.is_none() {
            args[0] = DynSolValue::Address(self.world.contracts[self.rng.usize(..self.world.contracts.len())].address);
        }
        Call { function: index, args, value }
    }

    fn amount(&mut self) -> U256 {
        let rng = &mut *self.rng;
        let known = match rng.u8(..16) {
            0..=4 => rng.choice(&self.history.numbers).copied(),
            5 => rng.choice(&self.menu.constants).copied(),
            6 => Some(U256::from(rng.u64(..)) >> rng.usize(..64)),
            7 => Some(U256::from(10).pow(U256::from(rng.u8(..22)))),
            _ => None,
        };
        known.unwrap_or_else(|| ETHER * U256::from([1, 1, 1, 2, 2, 5, 10, 100][rng.usize(..8)]))
    }
}

/// Someone else whom a step gave or allowed something, and who may now use it.
fn named_person(step: &Step) -> Option<Actor> {
    let call = step.callback.as_ref().map_or(&step.call, |callback| &callback.call);
    let mut others =
        [Actor::Alice, Actor::Bob, Actor::Outsider, Actor::Accomplice].into_iter().filter(|&it| it != step.actor);
    others.find(|actor| call.args.contains(&DynSolValue::Address(actor.sender())))
}

struct Arguments<'c, 'a> {
    chooser: &'c mut Chooser<'a>,
    actor: Actor,
    value: U256,
    is_transfer: bool,
    /// Whether a `bytes` argument may hold a call.
    may_nest: bool,
}

impl Source for Arguments<'_, '_> {
    fn number(&mut self, name: &str, bits: usize) -> U256 {
        let rng = &mut *self.chooser.rng;
        let number = match rng.u8(..20) {
            0..=9 if mentions(name, &["deadline", "expir"]) => U256::from(self.chooser.now + DAY),
            0..=11 if mentions(name, &["id", "index", "pid", "min"]) => U256::from(rng.u8(..3)),
            0 | 1 => U256::ZERO,
            2 | 3 => U256::from(rng.u8(1..5)),
            4 => (U256::MAX >> (256 - bits + rng.usize(..2)))
                .wrapping_add(U256::from(rng.u8(..3)))
                .wrapping_sub(U256::ONE),
            5 => U256::from_limbs(std::array::from_fn(|_| rng.u64(..))) >> rng.usize(..256),
            6 => U256::from(self.chooser.now + rng.u64(..2) * DAY),
            7 if !self.value.is_zero() => self.value,
            8 => self.chooser.amount().wrapping_add(U256::from(self.chooser.rng.u8(..3))).wrapping_sub(U256::ONE),
            9 => self.chooser.amount() / U256::from(2),
            _ => self.chooser.amount(),
        };
        if number.bit_len() > bits { U256::from(self.chooser.rng.u8(..) >> self.chooser.rng.u8(..8)) } else { number }
    }

    /// Honest people never name the outsider, and name a contract as the beneficiary only in a plain transfer.
    fn address(&mut self, name: &str) -> Address {
        let (rng, contracts) = (&mut *self.chooser.rng, &self.chooser.menu.contracts);
        let is_person = || {
            mentions(name, &["to", "from", "rec", "owner", "account", "user", "spender", "beneficiar"])
                && !mentions(name, &["token"])
        };
        let contract = contracts[rng.usize(..contracts.len())];
        match rng.u8(..16) {
            0..=8 if mentions(name, &["token", "asset"]) => contract,
            0..=5 => self.actor.sender(),
            6..=8 if !self.actor.is_honest() => cast::OUTSIDERS[rng.usize(..3)],
            9 if !self.actor.is_honest() => Address::ZERO,
            6..=11 => cast::HONEST[rng.usize(..3)],
            _ if self.actor.is_honest() && !self.is_transfer && is_person() => cast::HONEST[rng.usize(1..3)],
            _ => contract,
        }
    }

    fn flag(&mut self) -> bool {
        self.chooser.rng.bool()
    }

    fn word(&mut self) -> B256 {
        match self.chooser.rng.u8(..4) {
            0 => B256::ZERO,
            1 => B256::repeat_byte(1),
            _ => self.chooser.amount().into(),
        }
    }

    fn bytes(&mut self) -> Vec<u8> {
        let chooser = &mut *self.chooser;
        match chooser.rng.u8(..4) {
            0 | 1 if self.may_nest && !self.actor.is_honest() => {
                let function = chooser.function(None);
                chooser.world.functions[function].encode(&chooser.call(function, self.actor, false).args)
            }
            2 => vec![chooser.rng.u8(..2); [1, 32, 65][chooser.rng.usize(..3)]],
            _ => Vec::new(),
        }
    }

    fn text(&mut self, _: &str) -> String {
        self.chooser.rng.choice(&self.chooser.menu.texts).cloned().unwrap_or_default()
    }

    fn length(&mut self) -> usize {
        [0, 1, 1, 1, 2, 2, 2, 3][self.chooser.rng.usize(..8)]
    }
}

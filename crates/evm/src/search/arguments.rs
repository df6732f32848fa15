//! Chooses the arguments of a call.

use alloy_primitives::{Address, B256, U256};

use super::choose::{Chooser, DAY};
use super::corpus::Mode;
use crate::runtime::machine::CALL_GAS;
use crate::values::{Purpose, Source, mentions};
use crate::worlds;
use crate::worlds::cast::Actor;

pub(super) struct Arguments<'c, 'a> {
    pub chooser: &'c mut Chooser<'a>,
    pub actor: Actor,
    pub value: U256,
    pub is_transfer: bool,
    /// Parallel arrays have to be of one length.
    pub length: Option<usize>,
}

impl Source for Arguments<'_, '_> {
    fn number(&mut self, name: &str, bits: usize) -> U256 {
        let rng = &mut *self.chooser.rng;
        let ids = &self.chooser.history.ids;
        if !ids.is_empty() && Purpose::of(name) == Purpose::Id && rng.bool() {
            return ids[rng.usize(..ids.len()).max(rng.usize(..ids.len()))];
        }
        let number = match rng.u8(..20) {
            0..=18 if self.chooser.mode.is_outsiders() && mentions(name, &["deadline", "expir"]) => {
                U256::from(self.chooser.now + DAY)
            }
            0..=16 if self.chooser.mode.is_outsiders() && Purpose::of(name) == Purpose::Floor => {
                U256::from(rng.u8(..2))
            }
            0..=9 if self.chooser.mode.is_outsiders() && mentions(name, &["max"]) => U256::MAX >> (256 - bits),
            0..=15 if matches!(name.trim_matches('_'), "gas" | "gasLimit") => U256::from(CALL_GAS / 4),
            0..=9 if mentions(name, &["deadline", "expir"]) => U256::from(self.chooser.now + DAY),
            0..=11 if matches!(Purpose::of(name), Purpose::Id | Purpose::Floor) => U256::from(rng.u8(..3)),
            12..=17 if self.chooser.mode != Mode::Mixed && mentions(name, &["id", "index", "pid"]) => {
                U256::from(rng.u8(..2) * rng.u8(..6))
            }
            2.. if self.chooser.mode == Mode::Honest && !mentions(name, &["id", "index", "pid"]) => {
                self.chooser.amount()
            }
            0 | 1 => U256::ZERO,
            2 | 3 => U256::from(rng.u8(1..5)),
            4 => (U256::MAX >> (256 - bits + rng.usize(..2)))
                .wrapping_add(U256::from(rng.u8(..3)))
                .wrapping_sub(U256::ONE),
            // A cast to a narrower type leaves next to nothing of it.
            5 if rng.bool() => (U256::ONE << [8, 16, 32, 64, 96, 112, 128][rng.usize(..7)]) + U256::from(rng.u8(..2)),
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
        let (cast, honest) = (&self.chooser.world.cast, &self.chooser.menu.honest);
        // A handler is written for accounts, and may not expect to be given a contract.
        if self.chooser.world.source == worlds::Source::Suite {
            return cast.users[rng.usize(..cast.users.len())];
        }
        let is_person = || {
            mentions(name, &["to", "from", "rec", "owner", "account", "user", "spender", "beneficiar"])
                && !mentions(name, &["token"])
        };
        let contract = contracts[rng.usize(..contracts.len())];
        let (tokens, customers) = (&self.chooser.menu.tokens, &self.chooser.history.customers);
        let marks = &self.chooser.menu.marks;
        match rng.u8(..16) {
            15 if !self.actor.is_honest() => marks[rng.usize(..marks.len())],
            0..=12
                if self.chooser.world.source == worlds::Source::Fixture
                    && !tokens.is_empty()
                    && mentions(name, &["token", "asset", "path"]) =>
            {
                tokens[rng.usize(..tokens.len())]
            }
            0..=8 if mentions(name, &["token", "asset"]) => contract,
            0..=4 if self.chooser.mode == Mode::Ambush && !customers.is_empty() => {
                customers[rng.usize(..customers.len())]
            }
            0..=12 if matches!(self.chooser.mode, Mode::Ambush | Mode::Honest) && is_person() => {
                cast.sender(self.actor)
            }
            // `transferFrom(pool, …)`, after the pool was made to approve.
            0..=9 if self.chooser.mode.is_outsiders() && mentions(name, &["from", "src"]) => contract,
            6..=9 if self.chooser.mode.is_outsiders() => cast.sender(self.actor),
            0..=5 => cast.sender(self.actor),
            6..=8 if !self.actor.is_honest() => cast.outsiders()[rng.usize(..3)],
            9 if !self.actor.is_honest() => Address::ZERO,
            6..=11 => honest[rng.usize(..honest.len())],
            _ if self.actor.is_honest() && !self.is_transfer && is_person() => honest[rng.usize(1..honest.len())],
            _ => contract,
        }
    }

    fn flag(&mut self) -> bool {
        self.chooser.rng.bool()
    }

    fn word(&mut self) -> B256 {
        let hash = self.chooser.history.ids.iter().rfind(|id| id.bit_len() > 160);
        match self.chooser.rng.u8(..4) {
            0..=2 if hash.is_some() => hash.copied().unwrap_or_default().into(),
            0 => B256::ZERO,
            1 => B256::repeat_byte(1),
            _ => self.chooser.amount().into(),
        }
    }

    fn bytes(&mut self) -> Vec<u8> {
        let rng = &mut *self.chooser.rng;
        if rng.u8(..4) == 0 { vec![rng.u8(..2); [1, 32, 65][rng.usize(..3)]] } else { Vec::new() }
    }

    fn text(&mut self, _: &str) -> String {
        self.chooser.rng.choice(&self.chooser.menu.texts).cloned().unwrap_or_default()
    }

    fn length(&mut self) -> usize {
        let rng = &mut *self.chooser.rng;
        let length = self.length.filter(|_| rng.u8(..4) > 0);
        *self.length.insert(length.unwrap_or_else(|| [0, 1, 1, 1, 2, 2, 2, 3][rng.usize(..8)]))
    }
}

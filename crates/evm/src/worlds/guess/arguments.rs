//! Arguments for constructors and initialisers.

use alloy_primitives::{Address, B256, U256};

use super::Deployer;
use crate::runtime::program::FunctionHints;
use crate::runtime::state::{START_BLOCK, START_TIME};
use crate::values::{Source, mentions};
use crate::worlds::cast::{self, ETHER, StandIn};

const DAY: u64 = 86_400;

pub(super) struct Guess<'d, 'b, 's> {
    pub deployer: &'d mut Deployer<'b, 's>,
    pub hints: &'d FunctionHints,
    pub constants: &'d [U256],
    /// Whether to try anything, where the first guess goes by names and uses.
    pub wild: bool,
    /// Whether an address that seemed to be a person's was called.
    pub wants_contracts: bool,
    pub length: usize,
    /// The names that addresses were asked for so far. The elements of an array share one.
    pub asked: Vec<String>,
}

pub(super) fn names_token(name: &str) -> bool {
    mentions(name, &["token", "asset", "underlying", "weth", "erc20", "currency", "collateral", "usd", "dai", "coin"])
}

/// What a number with this name usually is.
fn usual_number(name: &str) -> U256 {
    let says = |stems: &[&str]| mentions(name, stems);
    let is_span = says(&["duration", "period", "delay", "interval", "window", "length", "cooldown", "seconds"]);
    let (now, day) = if says(&["block"]) { (START_BLOCK, 7200) } else { (START_TIME, DAY) };
    U256::from(match () {
        () if says(&["decimals"]) => 18,
        () if is_span => 7 * day,
        () if says(&["start", "begin", "open", "genesis"]) => now + 1,
        () if says(&["end", "deadline", "expir", "maturity", "unlock", "clos", "release", "timestamp"]) => {
            now + 30 * day
        }
        () if says(&["time"]) => 7 * day,
        () if says(&["fee", "bps", "percent", "rate", "ratio", "share", "weight", "basis"]) => 10,
        () if says(&["supply", "cap", "amount", "limit", "max", "balance", "total"]) => {
            return ETHER * U256::from(1_000_000);
        }
        () if says(&["price", "cost", "goal", "reward", "value"]) => return ETHER,
        () => 1,
    })
}

impl Source for Guess<'_, '_, '_> {
    fn number(&mut self, name: &str, bits: usize) -> U256 {
        let rng = &mut self.deployer.rng;
        let number = match rng.u8(..4) {
            _ if !self.wild => usual_number(name),
            0 => rng.choice(self.constants).copied().unwrap_or_default(),
            1 => U256::from(10).pow(U256::from(rng.u8(..25))),
            2 => U256::from(START_TIME + DAY * rng.u64(..400)),
            _ => U256::from([0, 1, 2, 5, 50, 100, 5000, 10_000, DAY, 7 * DAY, 365 * DAY][rng.usize(..11)]),
        };
        if number.bit_len() < bits { number } else { U256::from(100) }
    }

    fn address(&mut self, name: &str) -> Address {
        let earlier = self.asked.iter().filter(|asked| *asked == name).count();
        self.asked.push(name.to_owned());
        let key = if earlier == 0 { name.to_owned() } else { format!("{name} {earlier}") };
        let (need, people) = (self.hints.needs.get(name), [cast::DEPLOYER, cast::PARTNERS[0], cast::PARTNERS[1]]);
        let is_person =
            mentions(name, &["owner", "admin", "govern", "guardian", "beneficiar", "recipient", "receiver", "wallet"]);
        match self.deployer.rng.u8(..8) {
            0 if self.wild => Address::ZERO,
            1 | 2 if self.wild => self.deployer.stand_in(&key, StandIn::Token),
            3 if self.wild && need.is_none() => people[self.deployer.rng.usize(..3)],
            _ if need.is_some() || !is_person && (names_token(name) || self.wants_contracts) => {
                self.deployer.supply(&key, need)
            }
            _ => people[earlier % 3],
        }
    }

    fn flag(&mut self) -> bool {
        self.wild && self.deployer.rng.bool()
    }

    fn word(&mut self) -> B256 {
        B256::repeat_byte(if self.wild { self.deployer.rng.u8(..3) } else { 1 })
    }

    fn bytes(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn text(&mut self, name: &str) -> String {
        if mentions(name, &["symbol"]) { "TEST" } else { "Test" }.to_owned()
    }

    fn length(&mut self) -> usize {
        self.length
    }
}

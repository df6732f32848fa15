//! The chain's state, cheap to copy: what all copies share, and what this one has changed.

use std::convert::Infallible;
use std::sync::Arc;

use alloy_primitives::{Address, B256, U256, keccak256};
use revm::Database;
use revm::state::{AccountInfo, Bytecode};
use rustc_hash::FxHashMap;

use super::cheats::{CHEATCODES, Lasting};
use super::helpers::{self, Code};
use super::stand_ins::StandIn;

pub const START_TIME: u64 = 1_700_000_000;
pub const START_BLOCK: u64 = 18_000_000;
pub const SECONDS_PER_BLOCK: u64 = 12;

#[derive(Clone, Default)]
struct Layer {
    accounts: FxHashMap<Address, AccountInfo>,
    storage: FxHashMap<(Address, U256), U256>,
}

/// The block before any step has waited.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    time: U256,
    number: U256,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    shared: Arc<Layer>,
    own: Layer,
    /// The seconds that steps have waited.
    pub elapsed: u64,
    pub clock: Clock,
    pub cheats: Arc<Lasting>,
}

impl State {
    /// Our own contracts, and nothing else.
    pub(crate) fn genesis() -> Self {
        let mut state = Self::default();
        state.warp(U256::from(START_TIME));
        state.roll(U256::from(START_BLOCK));
        state.set_code(helpers::ACCOMPLICE, &helpers::OUTSIDER_CODE.code);
        state.set_code(helpers::REFUSER, &helpers::OUTSIDER_CODE.code);
        state.set_code(helpers::STANDARDS, &helpers::STANDARDS_CODE.code);
        state
    }

    /// Solidity checks that an account has code before it makes a call that returns nothing.
    pub(crate) fn offer_cheatcodes(&mut self) {
        self.set_code(CHEATCODES, StandIn::Blank.code());
    }

    /// Makes all that it holds shared, so that copies cost nothing.
    pub(crate) fn frozen(mut self) -> Self {
        let (own, shared) = (std::mem::take(&mut self.own), Arc::make_mut(&mut self.shared));
        shared.accounts.extend(own.accounts);
        shared.storage.extend(own.storage);
        self
    }

    pub(crate) fn time(&self) -> U256 {
        self.clock.time.wrapping_add(U256::from(self.elapsed))
    }

    pub(crate) fn number(&self) -> U256 {
        self.clock.number.wrapping_add(U256::from(self.elapsed.div_ceil(SECONDS_PER_BLOCK)))
    }

    /// The time, capped so that a wait can be added to it.
    pub(crate) fn now(&self) -> u64 {
        self.time().saturating_to::<u64>().min(u64::MAX / 2)
    }

    pub(crate) fn warp(&mut self, time: U256) {
        self.clock.time = time.wrapping_sub(U256::from(self.elapsed));
    }

    pub(crate) fn roll(&mut self, number: U256) {
        self.clock.number = number.wrapping_sub(U256::from(self.elapsed.div_ceil(SECONDS_PER_BLOCK)));
    }

    pub(crate) fn cheats_mut(&mut self) -> &mut Lasting {
        Arc::make_mut(&mut self.cheats)
    }

    /// The accounts that have code, in order.
    pub(crate) fn contracts(&self) -> Vec<Address> {
        let accounts = self.shared.accounts.keys().chain(self.own.accounts.keys());
        let mut contracts: Vec<_> = accounts.copied().filter(|&account| !self.code(account).is_empty()).collect();
        contracts.sort_unstable();
        contracts.dedup();
        contracts
    }

    /// Each contract, slot and value in shared storage, in no order.
    pub(crate) fn stored(&self) -> impl Iterator<Item = (Address, U256, U256)> {
        self.shared.storage.iter().map(|(&(contract, slot), &value)| (contract, slot, value))
    }

    pub(crate) fn account(&self, address: Address) -> Option<&AccountInfo> {
        self.own.accounts.get(&address).or_else(|| self.shared.accounts.get(&address))
    }

    pub(crate) fn account_mut(&mut self, address: Address) -> &mut AccountInfo {
        let shared = &self.shared.accounts;
        self.own.accounts.entry(address).or_insert_with(|| shared.get(&address).cloned().unwrap_or_default())
    }

    pub(crate) fn balance(&self, address: Address) -> U256 {
        self.account(address).map_or(U256::ZERO, |account| account.balance)
    }

    pub(crate) fn code(&self, address: Address) -> &[u8] {
        self.account(address).and_then(|account| account.code.as_ref()).map_or(&[], Bytecode::original_byte_slice)
    }

    pub(crate) fn set_code(&mut self, address: Address, code: &Code) {
        self.account_mut(address).set_code_and_hash(code.bytecode.clone(), code.hash);
    }

    pub(crate) fn load(&self, address: Address, slot: U256) -> U256 {
        let key = (address, slot);
        self.own.storage.get(&key).or_else(|| self.shared.storage.get(&key)).copied().unwrap_or_default()
    }

    pub(crate) fn store(&mut self, address: Address, slot: U256, value: U256) {
        self.own.storage.insert((address, slot), value);
    }

    /// At least the memory that a copy keeps alive.
    pub(crate) fn own_bytes(&self) -> usize {
        let is_new = |address: &&Address| !self.shared.accounts.contains_key(*address);
        let code: usize = self.own.accounts.keys().filter(is_new).map(|&address| self.code(address).len()).sum();
        2 * code + 200 * self.own.storage.len() + 400 * self.own.accounts.len()
    }
}

impl Database for State {
    type Error = Infallible;

    fn basic(&mut self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        Ok(self.account(address).cloned())
    }

    /// Never asked for, since every account comes with its code.
    fn code_by_hash(&mut self, _: B256) -> Result<Bytecode, Infallible> {
        Ok(Bytecode::default())
    }

    fn storage(&mut self, address: Address, slot: U256) -> Result<U256, Infallible> {
        Ok(self.load(address, slot))
    }

    /// As in Foundry's tests.
    fn block_hash(&mut self, number: u64) -> Result<B256, Infallible> {
        Ok(self.cheats.block_hashes.get(&number).copied().unwrap_or_else(|| keccak256(number.to_string())))
    }
}

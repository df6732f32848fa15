//! Tokens' balances, remembered for as long as all that their `balanceOf` has read stays the same. Judging takes more of
//! those calls than of any other.

use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use revm::state::{AccountInfo, EvmState};
use rustc_hash::FxHashMap;

use super::cheats::Lasting;
use super::helpers::abi;
use super::machine::{BYSTANDER, Machine, Transaction};
use super::state::State;

/// Experiments go back and forth between a few states.
const MAX_READINGS: usize = 4;

/// By token and holder, the latest last.
#[derive(Default)]
pub(super) struct Balances(FxHashMap<(Address, Address), Vec<Reading>>);

/// A balance, and all that it depends on.
struct Reading {
    balance: U256,
    slots: Vec<(Address, U256, U256)>,
    /// Each with its ether and the hash of its code.
    accounts: Vec<(Address, (U256, B256))>,
    /// The time and the block, if the token has asked for either.
    moment: Option<(U256, U256)>,
    cheats: Arc<Lasting>,
}

impl Reading {
    fn holds_in(&self, state: &State) -> bool {
        self.slots.iter().all(|&(contract, slot, value)| state.load(contract, slot) == value)
            && self.moment.is_none_or(|moment| moment == (state.time(), state.number()))
            && self.accounts.iter().all(|&(address, known)| ether_and_code(state, address) == known)
            && Arc::ptr_eq(&self.cheats, &state.cheats)
    }
}

fn ether_and_code(state: &State, address: Address) -> (U256, B256) {
    state.account(address).map_or_else(Default::default, |it: &AccountInfo| (it.balance, it.code_hash))
}

impl Machine<'_> {
    /// Zero if the token gives no answer.
    pub(crate) fn balance_of(&mut self, token: Address, holder: Address) -> U256 {
        let mut known = self.balances.0.get(&(token, holder)).into_iter().flatten().rev();
        if let Some(reading) = known.find(|reading| reading.holds_in(self.state())) {
            return reading.balance;
        }
        let reading = self.read_balance(token, holder);
        let (balance, known) = (reading.balance, self.balances.0.entry((token, holder)).or_default());
        known.drain(..known.len().saturating_sub(MAX_READINGS - 1));
        known.push(reading);
        balance
    }

    fn read_balance(&mut self, token: Address, holder: Address) -> Reading {
        let (mut slots, mut accounts) = (Vec::new(), Vec::new());
        let note = |used: &EvmState| {
            for (&address, account) in used {
                accounts.push(address);
                slots.extend(account.storage.iter().map(|(&slot, value)| (address, slot, value.original_value)));
            }
        };
        let question = Transaction::call(BYSTANDER, token, abi::balanceOfCall { holder }.abi_encode());
        let (outcome, state) = (self.execute(question, false, note), self.state());
        Reading {
            balance: outcome.word().unwrap_or_default(),
            slots,
            accounts: accounts.into_iter().map(|address| (address, ether_and_code(state, address))).collect(),
            moment: outcome.seen.read_clock.then(|| (state.time(), state.number())),
            cheats: Arc::clone(&state.cheats),
        }
    }
}

#[cfg(test)]
mod tests {
    use revm::bytecode::opcode::*;

    use super::*;
    use crate::runtime::helpers::Code;
    use crate::runtime::program::Build;

    const TOKEN: Address = Address::repeat_byte(7);

    /// A token whose every balance is what these instructions leave on the stack.
    fn token(instructions: &[u8]) -> Code {
        Code::of([instructions, &[PUSH0, MSTORE, PUSH1, 32, PUSH0, RETURN]].concat())
    }

    #[test]
    fn a_balance_is_asked_for_again_once_anything_that_it_depends_on_has_changed() {
        let build = Build::new(Vec::new());
        let mut machine = Machine::new(&build, State::default());
        let mut after = |change: &dyn Fn(&mut State)| {
            change(machine.state_mut());
            (machine.balance_of(TOKEN, BYSTANDER).to::<u64>(), machine.transactions)
        };
        assert_eq!(after(&|state| state.set_code(TOKEN, &token(&[PUSH0, SLOAD, SELFBALANCE, ADD]))), (0, 1));
        assert_eq!(after(&|state| state.store(TOKEN, U256::ZERO, U256::from(5))), (5, 2));
        assert_eq!(after(&|state| state.store(TOKEN, U256::ONE, U256::from(9))), (5, 2));
        assert_eq!(after(&|state| state.elapsed = 60), (5, 2));
        assert_eq!(after(&|state| state.account_mut(TOKEN).balance = U256::ONE), (6, 3));
        assert_eq!(after(&|state| state.set_code(TOKEN, &token(&[TIMESTAMP]))), (60, 4));
        assert_eq!(after(&|state| state.elapsed = 61), (61, 5));
    }
}

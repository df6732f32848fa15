//! An EVM that runs one transaction at a time on a [`State`].

use alloy_primitives::{Address, B256, Bytes, TxKind, U256};
use alloy_sol_types::SolCall;
use revm::context::TxEnv;
use revm::context::result::{ExecutionResult, HaltReason};
use revm::state::EvmState;
use revm::{ExecuteEvm, InspectEvm, MainBuilder, MainnetEvm};

use crate::cast;
use crate::probe::{Context, Probe, SPEC, Seen};
use crate::program::Build;
use crate::state::State;

/// The gas of one call. It ends endless loops, and bounds the memory that a call can use.
pub const CALL_GAS: u64 = 8_000_000;
/// Far above Ethereum's limit, since code is often compiled here without the optimizer that its owners use.
pub const MAX_CODE_BYTES: usize = 256 * 1024;

pub(crate) struct Transaction {
    pub from: Address,
    pub to: TxKind,
    pub value: U256,
    pub data: Bytes,
    pub gas: u64,
}

impl Transaction {
    pub(crate) fn call(from: Address, to: Address, data: impl Into<Bytes>) -> Self {
        Self { from, to: TxKind::Call(to), value: U256::ZERO, data: data.into(), gas: CALL_GAS }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub contract: Address,
    pub slot: U256,
    pub old: U256,
    pub new: U256,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub ok: bool,
    pub output: Bytes,
    /// Why the EVM ended it, if the code did not.
    pub halt: Option<HaltReason>,
    /// In order of contract and slot.
    pub writes: Vec<Write>,
    pub moved_ether: bool,
    /// In order of address.
    pub created: Vec<Address>,
    /// Contracts that it both created and destroyed.
    pub transient: Vec<Address>,
    pub seen: Seen,
}

impl Outcome {
    pub(crate) fn changed_state(&self) -> bool {
        self.moved_ether || !self.writes.is_empty() || !self.created.is_empty()
    }

    pub(crate) fn word(&self) -> Option<U256> {
        self.output.first_chunk::<32>().filter(|_| self.ok).map(|word| U256::from_be_bytes(*word))
    }
}

pub(crate) struct Machine<'b> {
    evm: MainnetEvm<Context, Probe<'b>>,
    /// Instructions run so far.
    pub instructions: u64,
}

impl<'b> Machine<'b> {
    pub(crate) fn new(build: &'b Build, state: State) -> Self {
        let mut context = Context::new(state, SPEC);
        context.cfg.disable_nonce_check = true;
        // Lets the accomplice approve tokens in the set-up.
        context.cfg.disable_eip3607 = true;
        context.cfg.tx_gas_limit_cap = Some(u64::MAX);
        context.cfg.limit_contract_code_size = Some(MAX_CODE_BYTES);
        context.cfg.limit_contract_initcode_size = Some(2 * MAX_CODE_BYTES);
        context.block.prevrandao = Some(B256::ZERO);
        Self { evm: context.build_mainnet_with_inspector(Probe::new(build)), instructions: 0 }
    }

    pub(crate) fn probe(&mut self) -> &mut Probe<'b> {
        &mut self.evm.inspector
    }

    pub(crate) fn state(&self) -> &State {
        &self.evm.ctx.journaled_state.database
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        &mut self.evm.ctx.journaled_state.database
    }

    pub(crate) fn restore(&mut self, state: &State) {
        self.state_mut().clone_from(state);
    }

    /// Keeps its changes if it succeeds.
    pub(crate) fn run(&mut self, transaction: Transaction) -> Outcome {
        let (mut outcome, changes) = self.execute(transaction);
        if outcome.ok {
            self.commit(changes, &mut outcome);
        }
        outcome
    }

    /// Changes nothing.
    pub(crate) fn ask(&mut self, transaction: Transaction) -> Outcome {
        self.execute(transaction).0
    }

    pub(crate) fn query<C: SolCall>(&mut self, contract: Address, call: &C) -> Option<C::Return> {
        let outcome = self.ask(Transaction::call(cast::BYSTANDER, contract, call.abi_encode()));
        C::abi_decode_returns(&outcome.output).ok().filter(|_| outcome.ok)
    }

    /// The storage slots that a transaction would read or write.
    pub(crate) fn slots_used(&mut self, transaction: Transaction) -> Vec<(Address, U256)> {
        let (_, changes) = self.execute(transaction);
        changes
            .iter()
            .flat_map(|(&contract, account)| account.storage.keys().map(move |&slot| (contract, slot)))
            .collect()
    }

    fn execute(&mut self, Transaction { from, to, value, data, gas }: Transaction) -> (Outcome, EvmState) {
        let (now, block) = (self.state().now(), self.state().block());
        (self.evm.ctx.block.timestamp, self.evm.ctx.block.number) = (U256::from(now), U256::from(block));
        let nonce = if to.is_create() { self.state().account(from).map_or(0, |account| account.nonce) } else { 0 };
        let result = self.evm.inspect_one_tx(TxEnv {
            caller: from,
            kind: to,
            value,
            data,
            gas_limit: gas,
            nonce,
            ..TxEnv::default()
        });
        let changes = self.evm.finalize();
        let mut outcome = Outcome { seen: self.evm.inspector.take(), ..Outcome::default() };
        self.instructions += outcome.seen.instructions;
        match result {
            Ok(ExecutionResult::Success { output, .. }) => (outcome.ok, outcome.output) = (true, output.into_data()),
            Ok(ExecutionResult::Revert { output, .. }) => outcome.output = output,
            Ok(ExecutionResult::Halt { reason, .. }) => outcome.halt = Some(reason),
            // The sender cannot afford it, or it is too large to be sent at all.
            Err(_) => {}
        }
        (outcome, changes)
    }

    fn commit(&mut self, changes: EvmState, outcome: &mut Outcome) {
        let state = self.state_mut();
        for (address, account) in changes.into_iter().filter(|(_, account)| account.is_touched()) {
            if account.is_selfdestructed() {
                outcome.transient.push(address);
                continue;
            }
            for (&slot, value) in account.changed_storage_slots() {
                state.store(address, slot, value.present_value);
                outcome.writes.push(Write {
                    contract: address,
                    slot,
                    old: value.original_value,
                    new: value.present_value,
                });
            }
            let (balance, nonce) = state.account(address).map_or((U256::ZERO, 0), |old| (old.balance, old.nonce));
            outcome.moved_ether |= balance != account.info.balance;
            if account.is_created() {
                outcome.created.push(address);
                *state.account_mut(address) = account.info;
            } else if balance != account.info.balance || nonce != account.info.nonce && !cast::is_person(address) {
                let kept = state.account_mut(address);
                (kept.balance, kept.nonce) = (account.info.balance, account.info.nonce);
            }
        }
        outcome.writes.sort_unstable();
        outcome.created.sort_unstable();
    }
}

//! An EVM that runs one transaction at a time on a [`State`].

use std::sync::Arc;

use alloy_primitives::{Address, Bytes, TxKind, U256};
use alloy_sol_types::SolCall;
use revm::context::JournalTr;
use revm::context::result::EVMError;
use revm::interpreter::{CreateScheme, InstructionResult};
use revm::state::{Bytecode, EvmState};
use revm::{MainBuilder, MainnetEvm};

use super::balances::Balances;
use super::cheats::{self, Cheats};
use super::helpers::{self, Code};
use super::probe::Probe;
use super::program::{Build, Site};
use super::revert::OVERFLOW_PANIC;
use super::seen::{Event, Seen};
use super::state::State;
use super::tracer::Tracer;
use super::{Context, SPEC, frames};

/// The gas of one call. It ends endless loops, and bounds the memory that a call can use.
pub const CALL_GAS: u64 = 8_000_000;
/// Far above Ethereum's limit, since code is often compiled here without the optimizer that its owners use.
pub const MAX_CODE_BYTES: usize = 256 * 1024;
/// A test contract holds the code of all that it deploys.
const MAX_TEST_CODE_BYTES: usize = 16 << 20;
/// As a measure of work, a call counts once more for each time this many instructions.
pub(crate) const INSTRUCTIONS_PER_CALL: u64 = 10_000;
/// Has done nothing and was given nothing: the control in an experiment.
pub(crate) const BYSTANDER: Address = alloy_primitives::address!("ca57000000000000000000000000000000000009");

pub(crate) struct Transaction {
    pub from: Address,
    /// Another than `from`, if that is a contract which passes the call on.
    pub origin: Address,
    pub to: TxKind,
    pub value: U256,
    pub data: Bytes,
    pub gas: u64,
    /// Only the project's tests may. To any other call, there is nothing at the address of the cheatcodes.
    pub may_cheat: bool,
    /// For this transaction, the sender has the outsider's code by EIP-7702.
    pub delegates: bool,
}

impl Transaction {
    pub(crate) fn call(from: Address, to: Address, data: impl Into<Bytes>) -> Self {
        Self { to: TxKind::Call(to), ..Self::create(from, data) }
    }

    pub(crate) fn create(from: Address, code: impl Into<Bytes>) -> Self {
        let (to, value, gas) = (TxKind::Create, U256::ZERO, CALL_GAS);
        Self { from, origin: from, to, value, data: code.into(), gas, may_cheat: false, delegates: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub contract: Address,
    pub slot: U256,
    pub old: U256,
    pub new: U256,
}

impl Write {
    /// A state variable has risen by one, as the next id or the length of a list does.
    pub(crate) fn is_count(&self) -> bool {
        self.slot.bit_len() < 32 && self.new.checked_sub(self.old) == Some(U256::ONE)
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub ok: bool,
    pub output: Bytes,
    /// Why the EVM ended it, if the code did not.
    pub halt: Option<InstructionResult>,
    /// In order of contract and slot.
    pub writes: Vec<Write>,
    pub moved_ether: bool,
    /// A cheatcode changed the time or the block.
    pub moved_clock: bool,
    /// In order of address.
    pub created: Vec<Address>,
    /// Contracts that it both created and destroyed.
    pub transient: Vec<Address>,
    /// It left DSTest's mark of a failed assertion, which does not revert.
    pub failed_assertion: bool,
    pub seen: Seen,
}

impl Outcome {
    pub(crate) fn changed_state(&self) -> bool {
        self.moved_ether || self.moved_clock || !self.writes.is_empty() || !self.created.is_empty()
    }

    /// It failed on a check of the compiler's, such as that for an overflow, in audited code.
    pub(crate) fn panicked(&self) -> bool {
        !self.ok && self.output.starts_with(&OVERFLOW_PANIC[..4]) && self.seen.reverted.is_some()
    }

    /// The writes that known code has made, each with its instruction.
    pub(crate) fn stores(&self) -> impl Iterator<Item = (Site, &Write)> {
        self.seen.events.iter().filter_map(|event| {
            let Event::Stored(site, contract, slot) = *event else { return None };
            Some((site, self.writes.iter().find(|write| (write.contract, write.slot) == (contract, slot))?))
        })
    }

    pub(crate) fn word(&self) -> Option<U256> {
        self.output.first_chunk::<32>().filter(|_| self.ok).map(|word| U256::from_be_bytes(*word))
    }
}

pub(crate) struct Machine<'b> {
    pub(super) evm: Box<MainnetEvm<Context>>,
    pub probe: Probe<'b>,
    pub cheats: Cheats,
    /// Filled only if it is set.
    pub tracer: Option<Tracer>,
    /// Instructions run so far.
    pub instructions: u64,
    pub transactions: u64,
    pub(super) balances: Balances,
}

impl<'b> Machine<'b> {
    pub(crate) fn new(build: &'b Build, state: State) -> Self {
        let mut context = Context::new(state, SPEC);
        context.block.gas_limit = cheats::TEST_GAS;
        let mut evm = Box::new(context.build_mainnet());
        let warmed = revm::handler::pre_execution::load_accounts::<_, EVMError<std::convert::Infallible>>(&mut *evm);
        warmed.expect("it only marks the precompiles as warm");
        Self {
            evm,
            probe: Probe::new(build),
            cheats: Cheats::default(),
            tracer: None,
            instructions: 0,
            transactions: 0,
            balances: Balances::default(),
        }
    }

    pub(crate) fn state(&self) -> &State {
        &self.evm.ctx.journaled_state.database
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        &mut self.evm.ctx.journaled_state.database
    }

    /// The work done so far, in calls.
    pub(crate) fn effort(&self) -> u64 {
        self.transactions + self.instructions / INSTRUCTIONS_PER_CALL
    }

    pub(crate) fn restore(&mut self, state: &State) {
        self.state_mut().clone_from(state);
    }

    /// Keeps its changes if it succeeds.
    pub(crate) fn run(&mut self, transaction: Transaction) -> Outcome {
        self.execute(transaction, true, |_| ())
    }

    /// Changes nothing.
    pub(crate) fn ask(&mut self, transaction: Transaction) -> Outcome {
        self.execute(transaction, false, |_| ())
    }

    pub(crate) fn query<C: SolCall>(&mut self, contract: Address, call: &C) -> Option<C::Return> {
        let outcome = self.ask(Transaction::call(BYSTANDER, contract, call.abi_encode()));
        C::abi_decode_returns(&outcome.output).ok().filter(|_| outcome.ok)
    }

    /// The storage slots that a transaction would read or write, in order.
    pub(crate) fn slots_used(&mut self, transaction: Transaction) -> Vec<(Address, U256)> {
        let mut used = Vec::new();
        self.execute(transaction, false, |changes| {
            for (&contract, account) in changes {
                used.extend(account.storage.keys().map(|&slot| (contract, slot)));
            }
        });
        used.sort_unstable();
        used
    }

    pub(super) fn execute(&mut self, transaction: Transaction, keeps: bool, look: impl FnOnce(&EvmState)) -> Outcome {
        let Transaction { from, origin, to, value, data, gas, may_cheat, delegates } = transaction;
        let before = may_cheat.then(|| (self.state().clock, Arc::clone(&self.state().cheats)));
        if delegates {
            let bytecode = Bytecode::new_eip7702(helpers::ACCOMPLICE);
            self.state_mut().set_code(from, &Code { hash: bytecode.hash_slow(), bytecode });
        }
        let context = &mut self.evm.ctx;
        cheats::apply_block(context);
        context.tx.caller = origin;
        let most_code = if may_cheat { MAX_TEST_CODE_BYTES } else { MAX_CODE_BYTES };
        context.cfg.limit_contract_code_size = Some(most_code);
        context.cfg.limit_contract_initcode_size = Some(2 * most_code);
        if may_cheat {
            self.cheats.begin(context);
        }
        let input = match to {
            TxKind::Call(to) => frames::call(context, from, to, value, data, gas),
            TxKind::Create => frames::create(from, CreateScheme::Create, value, data, gas),
        };
        let result = self.run_frames(input, may_cheat).into_interpreter_result();

        let mut changes = self.evm.ctx.journaled_state.finalize();
        let halt = Some(result.result).filter(|end| !end.is_ok() && *end != InstructionResult::Revert);
        let mut outcome =
            Outcome { ok: result.is_ok(), output: result.output, halt, seen: self.probe.take(), ..Outcome::default() };
        self.instructions += outcome.seen.instructions;
        self.transactions += 1;
        look(&changes);
        let keeps = keeps && outcome.ok;
        if let Some((clock, lasting)) = before {
            outcome.failed_assertion = cheats::has_failed(&changes);
            outcome.moved_clock = keeps && self.state().clock != clock;
            let state = &mut self.evm.ctx.journaled_state.database;
            self.cheats.end(state, keeps);
            if !keeps {
                (state.clock, state.cheats) = (clock, lasting);
            }
        }
        if keeps {
            commit(self.state_mut(), &changes, &mut outcome);
        }
        if delegates {
            self.state_mut().set_code(from, &Code::of(Vec::new()));
        }
        // The map's memory serves the next transaction.
        changes.clear();
        self.evm.ctx.journaled_state.inner.state = changes;
        outcome
    }
}

pub(super) fn commit(state: &mut State, changes: &EvmState, outcome: &mut Outcome) {
    for (&address, account) in changes.iter().filter(|(_, account)| account.is_touched()) {
        if account.is_selfdestructed() {
            outcome.transient.push(address);
            continue;
        }
        for (&slot, value) in account.changed_storage_slots() {
            state.store(address, slot, value.present_value);
            outcome.writes.push(Write { contract: address, slot, old: value.original_value, new: value.present_value });
        }
        let (info, old) = (&account.info, state.account(address));
        let is_same = old.map_or(info.is_empty(), |old| {
            (old.balance, old.nonce, old.code_hash) == (info.balance, info.nonce, info.code_hash)
        });
        if !is_same {
            outcome.moved_ether |= state.balance(address) != info.balance;
            outcome.created.extend(account.is_created().then_some(address));
            *state.account_mut(address) = info.clone();
        }
    }
    outcome.writes.sort_unstable();
    outcome.created.sort_unstable();
}

//! Foundry's cheatcodes. Each file has the signatures of one group, and what they do.

mod accounts;
mod assertions;
mod environment;
mod expectations;
mod files;
mod json;
mod mocks;
mod senders;
mod signing;
mod table;
mod text;
mod transactions;
mod transcript;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, B256, Bytes, Log, U256, address, b256};
use alloy_sol_types::SolValue;
use revm::handler::FrameResult;
use revm::interpreter::{CallInputs, CallOutcome, CallScheme, FrameInput, InstructionResult, InterpreterResult};
use revm::state::EvmState;

use self::expectations::Expectations;
pub(crate) use self::files::{LIBRARY_DEPLOYER, linked_code};
pub(super) use self::mocks::mocked;
use self::senders::Senders;
pub(crate) use self::transcript::{Act, Move, Transcript};
use super::keys::Key;
use super::probe::Probe;
use super::program::Build;
use super::state::State;
use super::{Context, frames, revert};

pub const CHEATCODES: Address = address!("7109709ECfa91a80626fF3989D68f67F5b1DD12D");
pub(crate) const CONSOLE: Address = address!("000000000000000000636F6e736F6c652e6c6f67");
pub(crate) const CREATE2_DEPLOYER: Address = address!("4e59b44847b379578588920ca78fbf26c0b4956c");
/// Foundry's default `gas_limit`.
pub(crate) const TEST_GAS: u64 = 1 << 30;
/// What `assume(false)` and `skip(true)` revert with.
pub(crate) const REJECTED: &[u8] = b"FOUNDRY::ASSUME";
pub(crate) const SKIPPED: &[u8] = b"FOUNDRY::SKIP";
/// `bytes32("failed")`.
const FAILURE_SLOT: B256 = b256!("6661696c65640000000000000000000000000000000000000000000000000000");
/// Cheatcodes cost no gas, so their work in one transaction is counted apart, roughly in bytes handled.
const MAX_WORK: usize = 512 << 20;
const WORK_OF_A_CALL: usize = 512;
const MAX_DEEDS: usize = 4096;

/// What cheatcodes have set that outlasts a transaction.
#[derive(Clone, Default)]
pub(crate) struct Lasting {
    /// Outside which no file is read. Without one, none is.
    pub root: Option<PathBuf>,
    pub is_script: bool,
    pub chain_id: Option<u64>,
    pub block_hashes: BTreeMap<u64, B256>,
    pub labels: BTreeMap<Address, String>,
    base_fee: u64,
    gas_price: u128,
    coinbase: Address,
    randao: B256,
    mocks: Vec<mocks::Mock>,
    senders: Senders,
    variables: BTreeMap<String, String>,
    remembered: BTreeMap<Address, Key>,
    snapshots: Vec<Option<Arc<State>>>,
    objects: BTreeMap<String, json::Json>,
    draws: u64,
}

/// A cheatcode that cannot be had here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unavailable {
    pub name: String,
    /// Completes "which".
    pub why: &'static str,
}

impl std::fmt::Display for Unavailable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "calls `vm.{}`, which {}", self.name, self.why)
    }
}

/// A call that a test's own code made to anything else, itself or through a mock, or a `deal` or a `store`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Deed {
    pub from: Address,
    pub to: Address,
    pub data: Bytes,
    pub value: U256,
    pub time: U256,
    pub block: U256,
    pub is_static: bool,
}

impl Deed {
    /// Who calls which function, whatever the arguments.
    pub(crate) fn shape(&self) -> (Address, Address, Option<[u8; 4]>) {
        (self.from, self.to, self.data.first_chunk().copied())
    }
}

/// What is learned of a fixture or a test as it runs.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    pub deeds: Vec<Deed>,
    pub keys: BTreeMap<Address, Key>,
    /// Each contract in the order of its making, with the account that made it.
    pub creators: Vec<(Address, Address)>,
    /// The contracts whose code or storage a cheatcode set, each with its name.
    pub forged: Vec<(Address, &'static str)>,
    pub assumptions: Vec<String>,
    /// The environment variables that were made up, with their values.
    pub variables: BTreeMap<String, String>,
}

/// The cheatcodes' state during one transaction.
#[derive(Default)]
pub(crate) struct Cheats {
    /// Taken only if this is set.
    pub notes: Option<Notes>,
    pub transcript: Option<Transcript>,
    open: Vec<Open>,
    senders: Senders,
    expectations: Expectations,
    logs_read: usize,
    recorded_logs: Option<Vec<Log>>,
    lines_read: BTreeMap<String, usize>,
    work: usize,
    /// The state before a snapshot took its place, in case the transaction is not kept.
    replaced: Option<State>,
    /// Deriving an address from a key is slow, and tests do it again and again.
    known_keys: BTreeMap<U256, Key>,
}

/// A frame that has not ended.
struct Open {
    origin_before: Address,
    caller: Address,
    target: Address,
    /// It is a call to a cheatcode or to the console, which pranks and expectations pass over.
    is_aside: bool,
    is_static: bool,
    /// It and all the frames around it run the tests' own code.
    is_test: bool,
    /// A mock that the tests' own code has called. Tests with no pranks have one act for each user.
    is_puppet: bool,
    /// Where the answer goes, of a cheatcode that this frame does the work of.
    serves: Option<Range<usize>>,
}

/// One call to a cheatcode.
struct Cheat<'a, 'b> {
    cheats: &'a mut Cheats,
    context: &'a mut Context,
    probe: &'a mut Probe<'b>,
    caller: Address,
    gas: u64,
    /// A frame to run in place of the call.
    instead: Option<FrameInput>,
}

enum Failure {
    Error(String),
    /// It reverts with these bytes.
    Signal(&'static [u8]),
    /// Completes "which".
    Unavailable(&'static str),
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Error(message.to_owned())
    }
}

type Answer = Result<Vec<DynSolValue>, Failure>;

const UNKNOWN: Failure = Failure::Unavailable("MIESC does not have");
const DONE: Answer = Ok(Vec::new());

fn one(value: impl Into<DynSolValue>) -> Answer {
    Ok(vec![value.into()])
}

fn word(value: B256) -> DynSolValue {
    DynSolValue::FixedBytes(value, 32)
}

fn error_data(message: &str) -> Bytes {
    [&revert::CHEATCODE_ERROR[..], &message.abi_encode()].concat().into()
}

pub(super) fn apply_block(context: &mut Context) {
    let (state, block) = (&context.journaled_state.database, &mut context.block);
    (block.timestamp, block.number) = (state.time(), state.number());
    let lasting = &*state.cheats;
    (block.basefee, block.beneficiary, block.prevrandao) = (lasting.base_fee, lasting.coinbase, Some(lasting.randao));
    (context.cfg.chain_id, context.tx.gas_price) = (lasting.chain_id.unwrap_or(1), lasting.gas_price);
}

pub(super) fn has_failed(changes: &EvmState) -> bool {
    let slot = changes.get(&CHEATCODES).and_then(|account| account.storage.get(&U256::from_be_bytes(FAILURE_SLOT.0)));
    slot.is_some_and(|slot| !slot.present_value.is_zero())
}

impl Cheats {
    pub(super) fn begin(&mut self, context: &Context) {
        let (notes, known_keys) = (self.notes.take(), std::mem::take(&mut self.known_keys));
        let senders = context.journaled_state.database.cheats.senders.clone();
        *self = Self { notes, transcript: self.transcript.take(), known_keys, senders, ..Self::default() };
    }

    /// A prank that `setUp` leaves running goes on in the test.
    pub(super) fn end(&mut self, state: &mut State, is_kept: bool) {
        if !is_kept {
            self.replaced.take().into_iter().for_each(|before| *state = before);
        } else if state.cheats.senders != self.senders {
            state.cheats_mut().senders = self.senders.clone();
        }
    }

    /// Changes who makes the call, and gives its result if it is to a cheatcode.
    pub(super) fn before_frame(
        &mut self,
        context: &mut Context,
        probe: &mut Probe,
        input: &mut FrameInput,
    ) -> Option<FrameResult> {
        let (depth, origin_before) = (self.open.len(), context.tx.caller);
        let from_test = self.open.last().is_none_or(|outer| outer.is_test);
        let (caller, target) = (Address::ZERO, Address::ZERO);
        let mut open = Open {
            origin_before,
            caller,
            target,
            is_aside: false,
            is_static: false,
            is_test: depth == 0,
            is_puppet: false,
            serves: None,
        };
        let mut result = None;
        match input {
            FrameInput::Call(call) if call.target_address == CONSOLE => open.is_aside = true,
            FrameInput::Call(call) if call.target_address == CHEATCODES => match self.call(context, probe, call) {
                Ok(answer) => (open.is_aside, result) = (true, Some(answer)),
                Err(instead) => (open.serves, *input) = (Some(call.return_memory_offset.clone()), instead),
            },
            _ => {}
        }
        let mut is_pranked = false;
        if !open.is_aside {
            is_pranked = self.senders.apply(context, depth, input);
        }
        match input {
            FrameInput::Call(call) if !open.is_aside => {
                (open.caller, open.target, open.is_static) = (call.caller, call.target_address, call.is_static);
                let data = call.input.bytes(context);
                self.expectations.count_call(call, &data);
                let is_root = self.open.first().is_none_or(|root| root.target == call.target_address);
                open.is_test =
                    from_test && (is_root || call.scheme == CallScheme::DelegateCall || probe.identify(call).is_test);
                // An attacker's contract may inherit forge-std, and is then still theirs.
                open.is_test &= !is_pranked || self.transcript.is_none();
                if from_test && !open.is_test {
                    open.is_puppet = probe.identify(call).is_mock;
                    let call = call.clone();
                    self.transcribe_frame(context, input);
                    self.note_deed(context, &call, data);
                } else if call.scheme == CallScheme::Call && self.open.last().is_some_and(|outer| outer.is_puppet) {
                    self.note_deed(context, call, data);
                }
            }
            FrameInput::Create(create) => {
                open.caller = create.caller();
                if from_test {
                    self.transcribe_frame(context, input);
                }
            }
            _ => {}
        }
        self.open.push(open);
        result
    }

    pub(super) fn after_frame(&mut self, context: &mut Context, build: &Build, result: &mut FrameResult) {
        let Some(open) = self.open.pop() else { return };
        self.logs_read = context.journaled_state.inner.logs.len();
        if open.is_aside {
            return;
        }
        let depth = self.open.len();
        context.tx.caller = open.origin_before;
        self.transcribe_end(result);
        self.senders.finish(depth);
        if let (Some(notes), FrameResult::Create(outcome)) = (&mut self.notes, &*result) {
            notes.creators.extend(outcome.address.map(|made| (made, open.caller)));
        }
        self.expectations.check(build, depth, &open, result);
        if let Some(memory) = open.serves {
            let mut answer = result.interpreter_result().clone();
            if let (true, FrameResult::Create(outcome)) = (answer.is_ok(), &*result) {
                let output = outcome.address.unwrap_or_default().into_word().into();
                answer = InterpreterResult::new(InstructionResult::Return, output, answer.gas);
            }
            *result = FrameResult::Call(CallOutcome::new(answer, memory));
        }
    }

    /// Before a revert can take them back.
    pub(super) fn read_logs(&mut self, context: &Context) {
        let logs = &context.journaled_state.inner.logs;
        for log in logs.get(self.logs_read..).unwrap_or_default() {
            self.expectations.see(log);
            self.recorded_logs.iter_mut().for_each(|recorded| recorded.push(log.clone()));
        }
        self.logs_read = logs.len();
    }

    /// The answer of a cheatcode, or else a frame that is to give it.
    fn call(&mut self, context: &mut Context, probe: &mut Probe, call: &CallInputs) -> Result<FrameResult, FrameInput> {
        let data = call.input.bytes(context);
        let selector = data.first_chunk::<4>().copied().unwrap_or_default();
        let entry = table::find(selector);
        probe.seen.cheated = true;
        self.work += WORK_OF_A_CALL + data.len();
        let is_spent = self.work > MAX_WORK;
        let mut cheat = Cheat { cheats: self, context, probe, caller: call.caller, gas: call.gas_limit, instead: None };
        let answer = match entry {
            _ if is_spent => Err(Failure::Unavailable("comes after too many cheatcodes in one call")),
            Some(entry) => entry.run(&mut cheat, &data[4..]),
            None => Err(UNKNOWN),
        };
        if let Some(instead) = cheat.instead {
            return Err(instead);
        }
        let (end, output) = match answer {
            Ok(values) if values.is_empty() => (InstructionResult::Return, Bytes::new()),
            Ok(values) => (InstructionResult::Return, DynSolValue::Tuple(values).abi_encode_params().into()),
            Err(Failure::Error(message)) => (InstructionResult::Revert, error_data(&message)),
            Err(Failure::Signal(bytes)) => (InstructionResult::Revert, Bytes::from_static(bytes)),
            Err(Failure::Unavailable(why)) => {
                let unavailable = Unavailable { name: table::name(probe.build, selector), why };
                let data = error_data(&unavailable.to_string());
                probe.seen.unavailable.get_or_insert(unavailable);
                (InstructionResult::Revert, data)
            }
        };
        self.work += output.len();
        if end.is_ok() && entry.is_some_and(|entry| matches!(entry.name.as_str(), "deal" | "store")) {
            self.note_deed(context, call, data);
        }
        Ok(frames::answer(call, end, output))
    }

    fn note_deed(&mut self, context: &Context, call: &CallInputs, data: Bytes) {
        let Some(notes) = self.notes.as_mut().filter(|notes| notes.deeds.len() < MAX_DEEDS) else { return };
        let (time, block) = (context.block.timestamp, context.block.number);
        let (from, to, value, is_static) = (call.caller, call.target_address, call.value.get(), call.is_static);
        notes.deeds.push(Deed { from, to, data, value, time, block, is_static });
    }
}

impl Cheat<'_, '_> {
    fn state(&mut self) -> &mut State {
        &mut self.context.journaled_state.database
    }

    fn lasting(&self) -> &Lasting {
        &self.context.journaled_state.database.cheats
    }

    fn lasting_mut(&mut self) -> &mut Lasting {
        self.state().cheats_mut()
    }

    /// Of the frames that the caller opens.
    fn depth(&self) -> usize {
        self.cheats.open.len()
    }

    fn assume(&mut self, assumption: String) {
        if let Some(notes) = self.cheats.notes.as_mut().filter(|notes| !notes.assumptions.contains(&assumption)) {
            notes.assumptions.push(assumption);
        }
    }

    fn note_forged(&mut self, contract: Address, by: &'static str) {
        if let Some(notes) = self.cheats.notes.as_mut().filter(|notes| !notes.forged.contains(&(contract, by))) {
            notes.forged.push((contract, by));
        }
    }
}

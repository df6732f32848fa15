//! `expectRevert`, `expectEmit` and `expectCall`, and the cheatcodes that give up on an input or a test.

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{Address, Bytes, Log, U256};
use revm::handler::FrameResult;
use revm::interpreter::{CallInputs, InstructionResult};

use super::{Answer, Cheat, DONE, Failure, Open, REJECTED, SKIPPED, UNKNOWN, error_data};
use crate::runtime::program::Build;
use crate::runtime::revert;

pub(super) const SIGNATURES: &str = "
    assume(bool) assumeNoRevert() skip(bool<|,string>)
    expectRevert(<|uint64|address|address,uint64>) expectRevert(<bytes|bytes4><|,address><|,uint64>)
    expectPartialRevert(bytes4<|,address>)
    expectEmit(<|address|uint64|address,uint64>) expectEmit(bool,bool,bool,bool<|,address><|,uint64>)
    expectEmitAnonymous(<|address>) expectEmitAnonymous(bool,bool,bool,bool,bool<|,address>)
    expectCall(address,<|uint256,|uint256,uint64,>bytes<|,uint64>) expectCallMinGas(address,uint256,uint64,bytes<|,uint64>)";

/// Solidity decodes what a call returns even if it was expected to revert.
static PLACEHOLDER: [u8; 8192] = [0; 8192];
const MAX_EXPECTATIONS: usize = 4096;
/// The gas that a call with ether gets for nothing.
const STIPEND: u64 = 2300;

#[derive(Default)]
pub(super) struct Expectations {
    revert: Option<ExpectedRevert>,
    /// The depth of the call that `assumeNoRevert` is about.
    no_revert: Option<usize>,
    events: Vec<ExpectedEvent>,
    calls: Vec<ExpectedCall>,
}

struct ExpectedRevert {
    depth: usize,
    reason: Option<Vec<u8>>,
    is_partial: bool,
    reverter: Option<Address>,
    /// The innermost contract that has reverted since.
    reverted: Option<Address>,
    /// How many of the next calls must revert. With zero, the next one must not.
    count: u64,
}

struct ExpectedEvent {
    depth: usize,
    /// Whether to compare each of the four topics, and then the data.
    checks: [bool; 5],
    emitter: Option<Address>,
    /// The test emits it next.
    model: Option<Log>,
    count: u64,
    seen: u64,
}

struct ExpectedCall {
    callee: Address,
    prefix: Vec<u8>,
    value: Option<U256>,
    gas: std::ops::RangeInclusive<u64>,
    count: u64,
    /// If not, more calls will do too.
    is_exact: bool,
    seen: u64,
}

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let (depth, expected) = (cheat.depth(), &mut cheat.cheats.expectations);
    let address = args.iter().find_map(V::as_address);
    let count = args.last().and_then(V::as_uint).map(|(count, _)| count.saturating_to::<u64>());
    if expected.events.len() + expected.calls.len() > MAX_EXPECTATIONS {
        return Err("too many expectations are open".into());
    }
    match (name, args) {
        ("assume", [V::Bool(false)]) => return Err(Failure::Signal(REJECTED)),
        ("skip", [V::Bool(true), ..]) => return Err(Failure::Signal(SKIPPED)),
        ("assume" | "skip", _) => {}
        ("assumeNoRevert", []) => expected.no_revert = Some(depth),
        ("expectRevert" | "expectPartialRevert", _) => {
            if expected.revert.is_some() {
                return Err("a revert is expected already".into());
            }
            let reason = match args.first() {
                Some(V::Bytes(reason)) => Some(reason.clone()),
                Some(V::FixedBytes(selector, _)) => Some(selector[..4].to_vec()),
                _ => None,
            };
            let (is_partial, count) = (name == "expectPartialRevert", count.unwrap_or(1));
            expected.revert =
                Some(ExpectedRevert { depth, reason, is_partial, reverter: address, reverted: None, count });
        }
        ("expectEmit" | "expectEmitAnonymous", _) => {
            let mut checks = [true; 5];
            let flags = args.iter().filter_map(V::as_bool);
            checks.iter_mut().rev().zip(flags.rev()).for_each(|(check, flag)| *check = flag);
            let event =
                ExpectedEvent { depth, checks, emitter: address, model: None, count: count.unwrap_or(1), seen: 0 };
            expected.events.push(event);
        }
        (_, [V::Address(callee), rest @ ..]) => expected.expect_call(name, *callee, rest, count),
        _ => return Err(UNKNOWN),
    }
    DONE
}

impl Expectations {
    fn expect_call(&mut self, name: &str, callee: Address, args: &[V], count: Option<u64>) {
        let mut numbers = args.iter().map_while(V::as_uint).map(|(number, _)| number);
        let value = numbers.next();
        let stipend = if value.is_some_and(|value| !value.is_zero()) { STIPEND } else { 0 };
        let gas = match numbers.next().map(|gas| gas.saturating_to::<u64>().saturating_add(stipend)) {
            Some(gas) if name == "expectCall" => gas..=gas,
            least => least.unwrap_or_default()..=u64::MAX,
        };
        let prefix = args.iter().find_map(V::as_bytes).unwrap_or_default().to_vec();
        let is_same = |it: &&mut ExpectedCall| !it.is_exact && it.callee == callee && it.prefix == prefix;
        match self.calls.iter_mut().find(is_same) {
            Some(earlier) if count.is_none() => earlier.count += 1,
            _ => {
                let (is_exact, count) = (count.is_some(), count.unwrap_or(1));
                self.calls.push(ExpectedCall { callee, prefix, value, gas, count, is_exact, seen: 0 });
            }
        }
    }

    pub(super) fn count_call(&mut self, call: &CallInputs, data: &[u8]) {
        for it in self.calls.iter_mut().filter(|it| it.callee == call.bytecode_address && data.starts_with(&it.prefix))
        {
            let is_paid_so = it.value.is_none_or(|value| call.transfer_value() == Some(value));
            it.seen += u64::from(is_paid_so && it.gas.contains(&call.gas_limit));
        }
    }

    /// Events are matched in the order in which they were expected, and others may come between them.
    pub(super) fn see(&mut self, log: &Log) {
        if let Some(unfilled) = self.events.iter_mut().rfind(|event| event.model.is_none()) {
            unfilled.model = Some(log.clone());
            return;
        }
        for forbidden in self.events.iter_mut().filter(|event| event.count == 0) {
            forbidden.seen += u64::from(forbidden.matches(log));
        }
        if let Some(next) = self.events.iter_mut().find(|event| event.seen < event.count) {
            next.seen += u64::from(next.matches(log));
        }
    }

    /// Turns a call that has just ended into a success or a failure, by what was expected of it.
    pub(super) fn check(&mut self, build: &Build, depth: usize, frame: &Open, result: &mut FrameResult) {
        let is_ok = result.instruction_result().is_ok();
        if self.no_revert.take_if(|expected| depth <= *expected).is_some() && !is_ok {
            return set(result, InstructionResult::Revert, Bytes::from_static(REJECTED));
        }
        if let Some(expected) = self.revert.as_mut().filter(|_| !is_ok) {
            expected.reverted.get_or_insert(frame.target);
        }
        if let Some(expected) = self.revert.take_if(|expected| depth <= expected.depth) {
            match expected.complaint(build, depth, is_ok, &result.interpreter_result().output) {
                // A test that ends by reverting has failed already, and its own reason says more.
                Some(_) if depth < expected.depth && !is_ok => {}
                Some(complaint) => set(result, InstructionResult::Revert, error_data(&complaint)),
                None if expected.count == 0 => {}
                None => {
                    succeed(result);
                    let count = expected.count - 1;
                    self.revert = (count > 0).then_some(ExpectedRevert { count, reverted: None, ..expected });
                }
            }
        } else if is_ok && let Some(complaint) = self.unmet(depth, frame) {
            set(result, InstructionResult::Revert, error_data(complaint));
        }
    }

    fn unmet(&mut self, depth: usize, frame: &Open) -> Option<&'static str> {
        let is_due = depth == 0 || !frame.is_static && self.events.iter().any(|event| event.depth == depth);
        if is_due && std::mem::take(&mut self.events).iter().any(|event| event.seen != event.count) {
            return Some("the expected events were not emitted");
        }
        let is_unmet = |it: &ExpectedCall| it.seen < it.count || it.is_exact && it.seen > it.count;
        (depth == 0 && self.calls.iter().any(is_unmet)).then_some("an expected call was not made as often as expected")
    }
}

impl ExpectedRevert {
    fn complaint(&self, build: &Build, depth: usize, is_ok: bool, output: &[u8]) -> Option<String> {
        if self.count == 0 {
            return (!is_ok).then(|| "the call reverted, and was expected not to".to_owned());
        }
        if is_ok || depth < self.depth {
            return Some("the next call did not revert as expected".to_owned());
        }
        if self.reverter.is_some() && self.reverter != self.reverted {
            return Some("another contract reverted than was expected".to_owned());
        }
        let reason = self.reason.as_deref()?;
        let plain = |data: &[u8]| revert::message(data).unwrap_or_else(|| data.to_vec());
        let is_same = plain(output) == plain(reason) || self.is_partial && output.starts_with(reason);
        (!is_same).then(|| format!("the call reverted with {}, which was not expected", revert::error(build, output)))
    }
}

impl ExpectedEvent {
    fn matches(&self, log: &Log) -> bool {
        let Some(model) = &self.model else { return false };
        let mut topics = log.topics().iter().zip(model.topics()).zip(self.checks);
        self.emitter.is_none_or(|emitter| emitter == log.address)
            && log.topics().len() == model.topics().len()
            && topics.all(|((seen, expected), is_checked)| !is_checked || seen == expected)
            && (!self.checks[4] || log.data.data == model.data.data)
    }
}

fn set(result: &mut FrameResult, end: InstructionResult, output: Bytes) {
    let result = result.interpreter_result_mut();
    (result.result, result.output) = (end, output);
}

fn succeed(result: &mut FrameResult) {
    set(result, InstructionResult::Return, Bytes::from_static(&PLACEHOLDER));
    if let FrameResult::Create(outcome) = result {
        outcome.address = Some(Address::with_last_byte(1));
    }
}

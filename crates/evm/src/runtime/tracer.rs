//! Every call and log of a transaction, for a person to read or a judge to search.

use alloy_primitives::{Address, Bytes, Log, U256};
use revm::handler::FrameResult;
use revm::interpreter::{CallScheme, FrameInput, InstructionResult};

use super::Context;
use super::seen::Reverted;

const MAX_ENTRIES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Tracer {
    pub entries: Vec<Traced>,
    pub is_cut_short: bool,
    /// For each open frame, its place among the entries.
    open: Vec<Option<usize>>,
    logs_read: usize,
}

pub(crate) enum Traced {
    Frame(Frame),
    Log { depth: usize, log: Log },
}

pub(crate) struct Frame {
    pub depth: usize,
    pub caller: Address,
    /// For a creation, the new contract once it is made.
    pub target: Address,
    /// `None` for a creation.
    pub scheme: Option<CallScheme>,
    pub is_static: bool,
    pub data: Bytes,
    pub value: U256,
    pub failure: Option<Failure>,
}

pub(crate) struct Failure {
    pub halt: Option<InstructionResult>,
    pub output: Bytes,
    pub reverted: Option<Reverted>,
}

impl Tracer {
    pub(super) fn enter(&mut self, context: &Context, input: &FrameInput) {
        let (depth, failure) = (self.open.len(), None);
        let frame = match input {
            FrameInput::Call(call) => Some(Frame {
                depth,
                caller: call.caller,
                target: call.target_address,
                scheme: Some(call.scheme),
                is_static: call.is_static,
                data: call.input.bytes(context),
                value: call.value.get(),
                failure,
            }),
            FrameInput::Create(create) => {
                let (caller, value, target, data) = (create.caller(), create.value(), Address::ZERO, Bytes::new());
                Some(Frame { depth, caller, target, scheme: None, is_static: false, data, value, failure })
            }
            FrameInput::Empty => None,
        };
        let place = frame.and_then(|frame| self.push(Traced::Frame(frame)));
        self.open.push(place);
    }

    pub(super) fn leave(&mut self, context: &Context, result: &FrameResult, reverted: Option<Reverted>) {
        self.logs_read = context.journaled_state.inner.logs.len();
        let Some(Traced::Frame(frame)) = self.open.pop().flatten().map(|place| &mut self.entries[place]) else {
            return;
        };
        let end = result.interpreter_result();
        if !end.is_ok() {
            let halt = Some(end.result).filter(|&it| it != InstructionResult::Revert);
            frame.failure = Some(Failure { halt, output: end.output.clone(), reverted });
        } else if let FrameResult::Create(outcome) = result {
            frame.target = outcome.address.unwrap_or_default();
        }
    }

    /// Before a revert can take them back.
    pub(super) fn read_logs(&mut self, context: &Context) {
        let logs = &context.journaled_state.inner.logs;
        for log in logs.get(self.logs_read..).unwrap_or_default() {
            self.push(Traced::Log { depth: self.open.len(), log: log.clone() });
        }
        self.logs_read = logs.len();
    }

    fn push(&mut self, entry: Traced) -> Option<usize> {
        self.is_cut_short |= self.entries.len() == MAX_ENTRIES;
        (!self.is_cut_short).then(|| {
            self.entries.push(entry);
            self.entries.len() - 1
        })
    }

    /// The calls and creations that could change state, and did not themselves fail.
    pub(crate) fn actions(&self) -> impl Iterator<Item = &Frame> {
        let frames =
            self.entries.iter().filter_map(|it| if let Traced::Frame(frame) = it { Some(frame) } else { None });
        frames.filter(|frame| !frame.is_static && frame.failure.is_none())
    }
}

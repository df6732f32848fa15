//! All that a test does to the chain, in order, so that it can be played again as plain transactions.

use std::collections::BTreeMap;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, Bytes, U256};
use revm::handler::FrameResult;
use revm::interpreter::{CreateScheme, FrameInput};

use super::{Cheats, Notes, accounts};
use crate::runtime::Context;
use crate::runtime::state::State;

const MAX_MOVES: usize = 4096;

/// The cheatcodes that change what a contract can see, in a way that no transaction can. The clock is not among them.
const FORGERIES: [&str; 22] = [
    "deal",
    "store",
    "etch",
    "setNonce",
    "setNonceUnsafe",
    "resetNonce",
    "mockCall",
    "mockCalls",
    "mockCallRevert",
    "mockFunction",
    "clearMockedCalls",
    "revertTo",
    "revertToState",
    "revertToAndDelete",
    "revertToStateAndDelete",
    "fee",
    "chainId",
    "txGasPrice",
    "difficulty",
    "prevrandao",
    "coinbase",
    "setBlockhash",
];

#[derive(Default)]
pub(crate) struct Transcript {
    pub moves: Vec<Move>,
    pub is_cut_short: bool,
    /// Every label that each account has been given.
    pub labels: BTreeMap<Address, Vec<String>>,
    /// The move before which [`Self::snapshot`] is to be taken.
    pause_at: Option<usize>,
    pub snapshot: Option<(State, Notes)>,
    /// The move that is under way, and the depth of its frame.
    open: Option<(usize, usize)>,
}

#[derive(Clone)]
pub(crate) struct Move {
    pub from: Address,
    pub origin: Address,
    pub act: Act,
    pub data: Bytes,
    pub value: U256,
    pub time: U256,
    pub block: U256,
    pub ok: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Act {
    Call(Address),
    /// With the new contract, if it was made.
    Create(Option<Address>),
    /// A cheatcode, or another thing that only a test can do, and the account that it is aimed at.
    Forge(&'static str, Address),
}

impl Transcript {
    pub(crate) fn new(labels: BTreeMap<Address, Vec<String>>, pause_at: Option<usize>) -> Self {
        Self { labels, pause_at, ..Self::default() }
    }
}

impl Cheats {
    /// A call or a creation by the test's own code, at the depth of the frames that are open.
    pub(super) fn transcribe_frame(&mut self, context: &Context, input: &FrameInput) {
        let (from, act, data, value) = match input {
            FrameInput::Call(call) if call.is_static => return,
            FrameInput::Call(call) if call.bytecode_address != call.target_address => {
                (call.caller, Act::Forge("prank", call.target_address), Bytes::new(), U256::ZERO)
            }
            FrameInput::Call(call) => {
                (call.caller, Act::Call(call.target_address), call.input.bytes(context), call.value.get())
            }
            // An account with no code has no CREATE2.
            FrameInput::Create(create) if create.scheme() != CreateScheme::Create => {
                (create.caller(), Act::Forge("prank", create.caller()), Bytes::new(), U256::ZERO)
            }
            FrameInput::Create(create) => {
                (create.caller(), Act::Create(None), create.init_code().clone(), create.value())
            }
            FrameInput::Empty => return,
        };
        let depth = self.open.len();
        if let Some(transcript) = self.transcribe(context, from, act, data, value) {
            transcript.open = Some((transcript.moves.len() - 1, depth));
        }
    }

    /// A frame at the depth of those that are open has ended.
    pub(super) fn transcribe_end(&mut self, result: &FrameResult) {
        let depth = self.open.len();
        let Some(transcript) = &mut self.transcript else { return };
        let Some((index, _)) = transcript.open.take_if(|(_, it)| *it == depth) else { return };
        let ended = &mut transcript.moves[index];
        ended.ok = result.interpreter_result().is_ok();
        if let (Act::Create(made), FrameResult::Create(outcome)) = (&mut ended.act, result) {
            *made = outcome.address;
        }
    }

    /// Before the cheatcode takes effect.
    pub(super) fn transcribe_cheatcode(
        &mut self,
        context: &Context,
        caller: Address,
        name: &str,
        args: &[DynSolValue],
    ) {
        let Some(transcript) = &mut self.transcript else { return };
        let subject = args.first().and_then(DynSolValue::as_address).unwrap_or_default();
        if let ("label", [_, DynSolValue::String(label)]) = (name, args) {
            transcript.labels.entry(subject).or_default().push(label.clone());
        }
        // Within a transaction nobody can change the sender or the clock.
        let is_within = transcript.open.is_some();
        let in_transaction = ["prank", "startPrank", "broadcast", "startBroadcast", "warp", "roll"];
        let forgery = FORGERIES.iter().chain(in_transaction.iter().filter(|_| is_within)).find(|it| **it == name);
        if let Some(forgery) = forgery {
            let code = args.get(1).and_then(DynSolValue::as_bytes).filter(|_| name == "etch" && !is_within);
            let subject = if name == "etch" && is_within { Address::ZERO } else { subject };
            let data = Bytes::copy_from_slice(code.unwrap_or_default());
            self.transcribe(context, caller, Act::Forge(forgery, subject), data, U256::ZERO);
        }
    }

    fn transcribe(
        &mut self,
        context: &Context,
        from: Address,
        act: Act,
        data: Bytes,
        value: U256,
    ) -> Option<&mut Transcript> {
        let transcript = self.transcript.as_mut()?;
        if transcript.moves.len() == MAX_MOVES {
            transcript.is_cut_short = true;
            return None;
        }
        if transcript.pause_at == Some(transcript.moves.len()) {
            transcript.snapshot = Some((accounts::state_so_far(context), self.notes.clone().unwrap_or_default()));
        }
        let (origin, time, block) = (context.tx.caller, context.block.timestamp, context.block.number);
        transcript.moves.push(Move { from, origin, act, data, value, time, block, ok: true });
        Some(transcript)
    }
}

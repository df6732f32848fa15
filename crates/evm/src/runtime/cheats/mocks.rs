//! `mockCall` and its kin. A mock that a fixture sets stays in its world.

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{Address, Bytes, U256};
use revm::context::JournalTr;
use revm::handler::FrameResult;
use revm::interpreter::{CallInputs, InstructionResult};

use super::{Answer, Cheat, DONE, UNKNOWN, accounts};
use crate::runtime::probe::Probe;
use crate::runtime::{Context, frames};

pub(super) const SIGNATURES: &str = "
    <mockCall|mockCallRevert>(address,<|uint256,><bytes|bytes4>,bytes) mockCalls(address,<|uint256,>bytes,bytes[])
    mockFunction(address,address,bytes) clearMockedCalls()";

#[derive(Clone)]
pub(super) struct Mock {
    callee: Address,
    /// It matches any call whose data starts so.
    prefix: Vec<u8>,
    value: Option<U256>,
    reply: Reply,
}

#[derive(Clone)]
enum Reply {
    /// One for each call. The last is repeated.
    Return(Vec<Bytes>),
    Revert(Bytes),
    /// The code at this address runs instead.
    Code(Address),
}

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let bytes = |value: &V| Bytes::copy_from_slice(value.as_bytes().unwrap_or_default());
    let (callee, value, data, reply) = match (name, args) {
        ("clearMockedCalls", []) => {
            cheat.lasting_mut().mocks.retain(|mock| matches!(mock.reply, Reply::Code(_)));
            return DONE;
        }
        ("mockFunction", [V::Address(callee), V::Address(code), data]) => (*callee, None, data, Reply::Code(*code)),
        (_, [V::Address(callee), value @ .., data, answer]) => {
            let reply = match answer {
                _ if name == "mockCallRevert" => Reply::Revert(bytes(answer)),
                V::Array(answers) => Reply::Return(answers.iter().map(bytes).collect()),
                _ => Reply::Return(vec![bytes(answer)]),
            };
            (*callee, value.first().and_then(V::as_uint).map(|(value, _)| value), data, reply)
        }
        _ => return Err(UNKNOWN),
    };
    let prefix = data.as_bytes().or_else(|| data.as_fixed_bytes().map(|(word, size)| &word[..size]));
    let mock = Mock { callee, prefix: prefix.unwrap_or_default().to_vec(), value, reply };
    accounts::ensure_code(cheat.context, callee);
    cheat.note_forged(callee, "mockCall");
    cheat.cheats.work += 64 * cheat.lasting().mocks.len();
    let mocks = &mut cheat.lasting_mut().mocks;
    mocks.retain(|old| (old.callee, &old.prefix, old.value) != (mock.callee, &mock.prefix, mock.value));
    mocks.push(mock);
    DONE
}

/// The answer of the mock that matches the call most closely.
pub(in crate::runtime) fn mocked(
    context: &mut Context,
    probe: &mut Probe,
    call: &mut CallInputs,
) -> Option<FrameResult> {
    let mocks = &context.journaled_state.database.cheats.mocks;
    if mocks.is_empty() {
        return None;
    }
    let data = call.input.bytes(context);
    let matches = |(_, mock): &(usize, &Mock)| {
        let is_paid_so = mock.value.is_none_or(|value| call.transfer_value() == Some(value));
        mock.callee == call.bytecode_address && data.starts_with(&mock.prefix) && is_paid_so
    };
    let closeness = |(_, mock): &(usize, &Mock)| (mock.prefix.len(), mock.value.is_some());
    let (index, mock) = mocks.iter().enumerate().filter(matches).max_by_key(closeness)?;
    probe.note_made_up(call.bytecode_address);
    match mock.reply.clone() {
        Reply::Code(code) => {
            call.known_bytecode = frames::code_at(context, code);
            probe.replace_code(call);
            None
        }
        Reply::Revert(output) => Some(frames::answer(call, InstructionResult::Revert, output)),
        Reply::Return(mut outputs) => {
            let value = call.transfer_value().unwrap_or_default();
            let Ok(failure) = context.journaled_state.transfer(call.caller, call.target_address, value);
            if let Some(failure) = failure {
                return Some(frames::answer(call, failure.into(), Bytes::new()));
            }
            let output = outputs.first()?.clone();
            if outputs.len() > 1 {
                context.journaled_state.database.cheats_mut().mocks[index].reply = Reply::Return(outputs.split_off(1));
            }
            Some(frames::answer(call, InstructionResult::Return, output))
        }
    }
}

//! Why a call failed, in words.

use alloy_primitives::{U256, hex};
use alloy_sol_types::{Panic, Revert, SolError, SolValue};
use revm::interpreter::InstructionResult;

use super::machine::Outcome;
use super::program::Build;

/// `Panic(0x11)`.
pub(crate) const OVERFLOW_PANIC: [u8; 36] =
    alloy_primitives::hex!("4e487b710000000000000000000000000000000000000000000000000000000000000011");

const LONGEST_REASON: usize = 120;
/// The selector of `CheatcodeError(string)`.
pub(crate) const CHEATCODE_ERROR: [u8; 4] = hex!("eeaa9e6f");

/// The text of an `Error(string)` or a `CheatcodeError(string)`.
pub(crate) fn message(output: &[u8]) -> Option<Vec<u8>> {
    let text = output.strip_prefix(&Revert::SELECTOR).or_else(|| output.strip_prefix(&CHEATCODE_ERROR))?;
    alloy_primitives::Bytes::abi_decode(text).ok().map(Vec::from)
}

/// Completes "the call", as in "reverts with `Unauthorized`". Text from the code is quoted and escaped.
pub(crate) fn describe(build: &Build, outcome: &Outcome) -> String {
    match &outcome.seen.unavailable {
        Some(cheatcode) => cheatcode.to_string(),
        None if outcome.seen.ran_out_of_gas && outcome.output.is_empty() => "runs out of gas".to_owned(),
        None if outcome.ok && outcome.failed_assertion => "fails an assertion".to_owned(),
        None => describe_end(build, outcome.halt, &outcome.output),
    }
}

pub(crate) fn describe_end(build: &Build, halt: Option<InstructionResult>, output: &[u8]) -> String {
    match halt {
        Some(halt) if is_out_of_gas(halt) => "runs out of gas".to_owned(),
        Some(InstructionResult::OutOfFunds) => "sends more ether than there is".to_owned(),
        Some(halt) => format!("halts with {halt:?}"),
        None if output.is_empty() => "reverts".to_owned(),
        None => format!("reverts with {}", error(build, output)),
    }
}

pub(crate) fn is_out_of_gas(halt: InstructionResult) -> bool {
    use InstructionResult::{
        InvalidOperandOOG, MemoryLimitOOG, MemoryOOG, OutOfGas, PrecompileOOG, ReentrancySentryOOG,
    };
    matches!(halt, OutOfGas | MemoryOOG | MemoryLimitOOG | PrecompileOOG | InvalidOperandOOG | ReentrancySentryOOG)
}

pub(crate) fn error(build: &Build, output: &[u8]) -> String {
    if let Some(text) = message(output) {
        let reason: String = String::from_utf8_lossy(&text).chars().take(LONGEST_REASON).collect();
        return format!("{reason:?}");
    }
    if let Ok(Panic { code }) = Panic::abi_decode(output) {
        return format!("a panic: {}", panic_cause(code));
    }
    let selector = &output[..output.len().min(4)];
    let mut errors = build.programs.iter().flat_map(|program| program.abi.errors());
    match errors.find(|error| error.selector()[..] == *selector) {
        Some(error) => format!("`{}`", error.name),
        None => format!("the error {}", hex::encode_prefixed(selector)),
    }
}

fn panic_cause(code: U256) -> &'static str {
    match code.saturating_to::<u8>() {
        0x01 => "an `assert` fails",
        0x11 => "a number overflows",
        0x12 => "a division by zero",
        0x21 => "a number is no member of its enum",
        0x31 => "`pop` on an empty array",
        0x32 => "an index is out of bounds",
        0x41 => "too much memory is asked for",
        _ => "the compiler's own check fails",
    }
}

//! The interpreter's loop. The commonest instructions are inlined, and the probe is called only where it has a hook.

use alloy_primitives::U256;
use revm::bytecode::opcode as op;
use revm::interpreter::instructions::{GasTable, InstructionTable, gas_table_spec, instruction_table};
use revm::interpreter::interpreter::EthInterpreter;
use revm::interpreter::interpreter_types::{Immediates, Jumps, LoopControl};
use revm::interpreter::{InstructionContext, InstructionExecResult, InstructionResult, Interpreter, InterpreterAction};

use super::probe::Probe;
use super::{Context, SPEC};

const INSTRUCTIONS: InstructionTable<EthInterpreter, Context> = instruction_table();
const GAS: GasTable = gas_table_spec(SPEC);

/// As `Interpreter::step`, for an opcode that is known when this is compiled.
#[inline(always)]
fn execute<const OPCODE: u8>(interpreter: &mut Interpreter, host: &mut Context) -> InstructionExecResult {
    interpreter.bytecode.relative_jump(1);
    if interpreter.gas.record_cost_unsafe(const { GAS[OPCODE as usize] as u64 }) {
        return Err(InstructionResult::OutOfGas);
    }
    if const { op::PUSH1 <= OPCODE && OPCODE <= op::PUSH8 } {
        return push_short(interpreter, usize::from(OPCODE.saturating_sub(op::PUSH0)));
    }
    const { INSTRUCTIONS[OPCODE as usize] }.execute(InstructionContext { interpreter, host })
}

/// A quarter of all instructions are these, and revm's routine for any length is not inlined.
#[inline(always)]
fn push_short(interpreter: &mut Interpreter, length: usize) -> InstructionExecResult {
    let mut bytes = [0; 8];
    bytes[8 - length..].copy_from_slice(interpreter.bytecode.read_slice(length));
    if !interpreter.stack.push(U256::from_limbs([u64::from_be_bytes(bytes), 0, 0, 0])) {
        return Err(InstructionResult::StackOverflow);
    }
    interpreter.bytecode.relative_jump(length as isize);
    Ok(())
}

/// A `JUMP`, and the `JUMPDEST` that it has to land on.
#[inline(always)]
fn jump(interpreter: &mut Interpreter, context: &mut Context, probe: &mut Probe) -> InstructionExecResult {
    execute::<{ op::JUMP }>(interpreter, context)?;
    land(interpreter, context, probe)
}

#[inline(always)]
fn land(interpreter: &mut Interpreter, context: &mut Context, probe: &mut Probe) -> InstructionExecResult {
    if probe.knows_program() {
        probe.reach(interpreter.bytecode.pc(), false);
    }
    execute::<{ op::JUMPDEST }>(interpreter, context)
}

#[inline(always)]
fn branch(interpreter: &mut Interpreter, context: &mut Context, probe: &mut Probe) -> InstructionExecResult {
    if probe.knows_program() {
        probe.branch(interpreter);
    }
    execute::<{ op::JUMPI }>(interpreter, context)
}

/// Runs on to the frame's next call or its end.
pub(super) fn run(interpreter: &mut Interpreter, context: &mut Context, probe: &mut Probe) -> InterpreterAction {
    let does_sums = probe.does_sums();
    let mut count = 0;
    macro_rules! dispatch {
        (plain: $($plain:ident)*; sums: $($sum:ident)*;) => {
            match interpreter.bytecode.opcode() {
                $(op::$plain => execute::<{ op::$plain }>(interpreter, context),)*
                $(op::$sum => {
                    if does_sums {
                        probe.sum(op::$sum, interpreter);
                    }
                    execute::<{ op::$sum }>(interpreter, context)
                })*
                // It most often pushes the target of a jump, which then needs no dispatch of its own.
                op::PUSH2 => match (execute::<{ op::PUSH2 }>(interpreter, context), interpreter.bytecode.opcode()) {
                    (Ok(()), op::JUMP) => {
                        count += 2;
                        jump(interpreter, context, probe)
                    }
                    (Ok(()), op::JUMPI) => {
                        count += 1;
                        branch(interpreter, context, probe)
                    }
                    (result, _) => result,
                },
                op::JUMP => {
                    count += 1;
                    jump(interpreter, context, probe)
                }
                op::JUMPI => branch(interpreter, context, probe),
                op::JUMPDEST => land(interpreter, context, probe),
                opcode @ (op::SLOAD | op::SSTORE | op::EXTCODESIZE | op::CALL..) => {
                    probe.watch(opcode, interpreter, &context.journaled_state.database);
                    interpreter.step(&INSTRUCTIONS, &GAS, context)
                }
                op::BLOCKHASH..=op::DIFFICULTY => {
                    probe.seen.read_clock = true;
                    interpreter.step(&INSTRUCTIONS, &GAS, context)
                }
                _ => interpreter.step(&INSTRUCTIONS, &GAS, context),
            }
        };
    }
    let end = loop {
        count += 1;
        let result = dispatch! {
            plain: POP PUSH0 PUSH1 PUSH3 PUSH4 PUSH8 PUSH16 PUSH20 PUSH32 DUP1 DUP2 DUP3 DUP4 DUP5 DUP6 DUP7 DUP8
                SWAP1 SWAP2 SWAP3 SWAP4 SWAP5 SWAP6 ISZERO AND OR NOT SHL SHR MLOAD MSTORE;
            sums: ADD MUL SUB LT GT SLT SGT EQ;
        };
        if let Err(end) = result {
            break end;
        }
    };
    probe.seen.instructions += count;
    if interpreter.bytecode.action().is_none() {
        interpreter.halt(end);
    }
    interpreter.take_next_action()
}

//! Watches a transaction from inside the EVM.

use std::sync::{Arc, LazyLock};

use alloy_primitives::{Address, U256};
use revm::Inspector;
use revm::bytecode::opcode as op;
use revm::handler::{FrameResult, MainnetContext};
use revm::interpreter::instructions::{GasTable, InstructionTable, gas_table_spec, instruction_table};
use revm::interpreter::interpreter::EthInterpreter;
use revm::interpreter::interpreter_types::{Jumps, LoopControl};
use revm::interpreter::{
    CallInputs, CallOutcome, CallScheme, FrameInput, Gas, InstructionResult, Interpreter, InterpreterResult,
};
use revm::primitives::hardfork::SpecId;
use rustc_hash::FxHashSet;

use crate::cast::{self, StandIn};
use crate::program::{Build, Mark, Point, ProgramId, Site};
use crate::state::State;

/// The most of any one kind of note that is kept for a transaction.
const MAX_NOTES: usize = 256;

/// The opcodes to watch: in any code; in audited code; and where sums and comparisons matter too.
static WATCHED: LazyLock<[[bool; 256]; 3]> = LazyLock::new(|| {
    let level = |opcode| match opcode {
        op::EXTCODESIZE => 0,
        op::JUMPDEST | op::JUMPI | op::SSTORE | op::CALL.. => 1,
        op::ADD | op::MUL | op::SUB | op::LT..=op::EQ => 2,
        _ => 3,
    };
    [0, 1, 2].map(|most| std::array::from_fn(|opcode| level(opcode as u8) <= most))
});

pub(crate) const SPEC: SpecId = SpecId::OSAKA;
static INSTRUCTIONS: InstructionTable<EthInterpreter, Context> = instruction_table();
static GAS: GasTable = gas_table_spec(SPEC);

pub(crate) type Context = MainnetContext<State>;

/// Something that happened and was not undone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    /// Audited code sent ether to the outsider, or called a function that moves tokens.
    Paid(Site),
    /// The accomplice, called from here, made a call of its own.
    Reentered(Site),
    Delegated(Site),
    Destroyed(Site, Address),
    Stored(Site, Address, U256),
    Overflowed(Site),
    /// The result of an overflow went into this slot.
    StoredWrapped(Site, Address, U256, U256),
}

impl Event {
    pub(crate) fn site(&self) -> Site {
        match *self {
            Self::Paid(site)
            | Self::Reentered(site)
            | Self::Delegated(site)
            | Self::Destroyed(site, _)
            | Self::Stored(site, ..)
            | Self::Overflowed(site)
            | Self::StoredWrapped(site, ..) => site,
        }
    }
}

#[derive(Default)]
pub(crate) struct Seen {
    pub instructions: u64,
    /// The points reached, but for those that were known.
    pub points: FxHashSet<Point>,
    pub events: Vec<Event>,
    /// The operands of the latest comparisons.
    pub comparisons: Vec<(U256, U256)>,
    pub last_assert: Option<Site>,
    pub ran_invalid_assert: bool,
    /// Where the refuser was called.
    pub refused: Option<Site>,
    /// Audited code made a call that can change state.
    pub called_out: bool,
    /// A payment failed for lack of funds.
    pub starved: bool,
    /// The calls to which a stand-in made up an answer.
    pub made_up: Vec<(Address, [u8; 4])>,
    /// The accounts that were called, or checked for code.
    pub called: FxHashSet<Address>,
    /// The last account that was taken for a contract and has no code.
    pub missing: Option<Address>,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    program: Option<ProgramId>,
    first_point: Point,
    /// The instruction of audited code that led to this frame.
    called_from: Option<Site>,
    events_before: usize,
}

pub(crate) struct Probe<'b> {
    build: &'b Build,
    pub known: Arc<PointSet>,
    pub notes_comparisons: bool,
    pub notes_calls: bool,
    seen: Seen,
    frame: Frame,
    outer: Vec<Frame>,
    marks: &'b [Mark],
    /// By opcode, for the current frame.
    watched: &'static [bool; 256],
    last_call: Option<Site>,
    wrapped: Option<(Site, U256, usize)>,
}

impl<'b> Probe<'b> {
    pub(crate) fn new(build: &'b Build) -> Self {
        Self {
            build,
            known: Arc::default(),
            notes_comparisons: false,
            notes_calls: false,
            seen: Seen::default(),
            frame: Frame::default(),
            outer: Vec::new(),
            marks: &[],
            watched: &WATCHED[0],
            last_call: None,
            wrapped: None,
        }
    }

    pub(crate) fn take(&mut self) -> Seen {
        (self.last_call, self.wrapped) = (None, None);
        std::mem::take(&mut self.seen)
    }

    fn enter(&mut self, frame: Frame) {
        self.marks = frame.program.map_or(&[], |program| &self.build.programs[program].hints.marks);
        let does_sums = self.notes_comparisons || !self.marks.is_empty();
        self.watched = &WATCHED[if does_sums { 2 } else { usize::from(frame.program.is_some()) }];
        self.frame = frame;
    }

    fn site(&self, pc: usize) -> Option<Site> {
        Some(Site { program: self.frame.program?, pc })
    }

    #[inline]
    fn reach(&mut self, pc: usize, taken: bool) {
        let point = self.frame.first_point + 2 * pc as Point + Point::from(taken);
        if self.frame.program.is_some() && !self.known.contains(point) {
            self.seen.points.insert(point);
        }
    }

    fn record(&mut self, site: Option<Site>, event: impl FnOnce(Site) -> Event) {
        self.seen.events.extend(site.filter(|_| self.seen.events.len() < MAX_NOTES).map(event));
    }

    fn compare(&mut self, a: U256, b: U256) {
        let comparisons = &mut self.seen.comparisons;
        if comparisons.len() == MAX_NOTES {
            comparisons.drain(..MAX_NOTES / 2);
        }
        comparisons.push((a, b));
    }

    fn arithmetic(&mut self, pc: usize, opcode: u8, bits: usize, a: U256, b: U256) {
        let mask = mask(bits);
        let (result, overflowed) = match opcode {
            op::ADD => (a & mask).overflowing_add(b & mask),
            op::SUB => (a & mask).overflowing_sub(b & mask),
            _ => (a & mask).overflowing_mul(b & mask),
        };
        if overflowed || result > mask {
            self.wrapped = self.site(pc).map(|site| (site, result & mask, bits));
            self.record(self.site(pc), Event::Overflowed);
        }
    }

    fn store(&mut self, pc: usize, contract: Address, slot: U256, value: U256) {
        self.record(self.site(pc), |site| Event::Stored(site, contract, slot));
        let Some((site, result, bits)) = self.wrapped else { return };
        let mask = mask(bits);
        if (0..=256 - bits).step_by(8).any(|shift| (value >> shift) & mask == result) {
            self.record(Some(site), |site| Event::StoredWrapped(site, contract, slot, value));
        }
        // A later zero is far likelier to be another zero.
        if result.is_zero() {
            self.wrapped = None;
        }
    }

    /// Kept out of the interpreter's loop, which most instructions pass through unwatched.
    #[inline(never)]
    fn watch(&mut self, opcode: u8, interpreter: &Interpreter, state: &State) {
        let (pc, contract) = (interpreter.bytecode.pc(), interpreter.input.target_address);
        match (opcode, interpreter.stack.data().as_slice()) {
            (op::JUMPDEST, _) => self.reach(pc, false),
            (op::JUMPI, [live @ .., condition, _]) => {
                self.reach(pc, !condition.is_zero());
                if self.marks.get(pc) == Some(&Mark::Assert) {
                    self.seen.last_assert = self.site(pc);
                }
                // A sum that was only compared must not be taken for an equal number that is stored later.
                self.wrapped.take_if(|&mut (_, result, bits)| !live.iter().any(|word| word & mask(bits) == result));
            }
            (op::ADD..=op::EQ, [.., b, a]) => match self.marks.get(pc) {
                Some(&Mark::Wraps(bits)) => self.arithmetic(pc, opcode, bits.into(), *a, *b),
                // The optimizer tests for equality by subtracting.
                _ if self.notes_comparisons && opcode >= op::SUB && a != b => self.compare(*a, *b),
                _ => {}
            },
            (op::SSTORE, &[.., value, slot]) => self.store(pc, contract, slot, value),
            (op::EXTCODESIZE, &[.., account]) => self.expect_code(Address::from_word(account.into()), state),
            (op::SELFDESTRUCT, _) => self.record(self.site(pc), |site| Event::Destroyed(site, contract)),
            (op::INVALID, _) if self.marks.get(pc) == Some(&Mark::Assert) => {
                (self.seen.last_assert, self.seen.ran_invalid_assert) = (self.site(pc), true);
            }
            (op::CALL | op::CALLCODE | op::DELEGATECALL | op::STATICCALL, _) => self.last_call = self.site(pc),
            _ => {}
        }
    }

    fn expect_code(&mut self, account: Address, state: &State) {
        if self.notes_calls {
            self.seen.called.insert(account);
        }
        if state.code(account).is_empty() {
            self.seen.missing = Some(account);
        }
    }
}

impl Inspector<Context> for Probe<'_> {
    fn initialize_interp(&mut self, interpreter: &mut Interpreter, _: &mut Context) {
        if let Some(program) = self.build.identify(interpreter.bytecode.original_byte_slice()) {
            self.enter(Frame { program: Some(program), first_point: self.build.first_point(program), ..self.frame });
            self.reach(0, false);
        }
    }

    /// Runs on to the frame's next call or its end. revm's own loop would also look for logs after each instruction.
    fn step(&mut self, interpreter: &mut Interpreter, context: &mut Context) {
        let (watched, mut count) = (self.watched, 0);
        let end = loop {
            count += 1;
            let opcode = interpreter.bytecode.opcode();
            if watched[usize::from(opcode)] {
                self.watch(opcode, interpreter, &context.journaled_state.database);
            }
            if let Err(end) = interpreter.step(&INSTRUCTIONS, &GAS, context) {
                break end;
            }
        };
        self.seen.instructions += count;
        if interpreter.bytecode.action().is_none() {
            interpreter.halt(end);
        }
    }

    fn frame_start(&mut self, _: &mut Context, _: &mut FrameInput) -> Option<FrameResult> {
        let called_from = self.last_call.take();
        self.outer.push(self.frame);
        self.enter(Frame { called_from, events_before: self.seen.events.len(), ..Frame::default() });
        None
    }

    fn call(&mut self, context: &mut Context, call: &mut CallInputs) -> Option<CallOutcome> {
        let site = self.frame.called_from;
        let selector = call.input.as_bytes(context).first_chunk::<4>().copied();
        let is_to_outsider = cast::OUTSIDERS.contains(&call.bytecode_address);
        if self.notes_calls {
            self.seen.called.insert(call.target_address);
        }
        self.seen.called_out |= site.is_some() && call.scheme == CallScheme::Call;
        if call.caller == cast::ACCOMPLICE && call.scheme == CallScheme::Call {
            self.record(self.outer.last().and_then(|accomplice| accomplice.called_from), Event::Reentered);
        }
        if is_to_outsider && matches!(call.scheme, CallScheme::DelegateCall | CallScheme::CallCode) {
            self.record(site, Event::Delegated);
        } else if call.bytecode_address == cast::REFUSER {
            self.seen.refused = site.or(self.seen.refused);
        }
        if is_to_outsider && call.transfers_value() || selector.is_some_and(moves_tokens) {
            self.record(site, Event::Paid);
        }

        let selector = selector?;
        if call.known_bytecode.1.is_empty() && call.bytecode_address[..18] != [0; 18] {
            self.seen.missing = Some(call.bytecode_address);
        }
        StandIn::with_code(call.known_bytecode.0).filter(|stand_in| !stand_in.implements(selector))?;
        if self.seen.made_up.len() < MAX_NOTES {
            self.seen.made_up.push((call.bytecode_address, selector));
        }
        let result =
            InterpreterResult::new(InstructionResult::Return, self.build.answer(selector), Gas::new(call.gas_limit));
        Some(CallOutcome::new(result, call.return_memory_offset.clone()))
    }

    fn call_end(&mut self, _: &mut Context, call: &CallInputs, outcome: &mut CallOutcome) {
        let token_refused = outcome.result.is_revert() && call.known_bytecode.0 == cast::TOKEN.code.hash;
        self.seen.starved |= outcome.result.result == InstructionResult::OutOfFunds || token_refused;
    }

    fn frame_end(&mut self, _: &mut Context, _: &FrameInput, result: &mut FrameResult) {
        if !result.instruction_result().is_ok() {
            self.seen.events.truncate(self.frame.events_before);
        }
        let outer = self.outer.pop().unwrap_or_default();
        self.enter(outer);
    }
}

fn mask(bits: usize) -> U256 {
    U256::MAX >> (256 - bits)
}

/// `transfer` and `transferFrom`.
fn moves_tokens(selector: [u8; 4]) -> bool {
    matches!(u32::from_be_bytes(selector), 0xa905_9cbb | 0x23b8_72dd)
}

#[derive(Clone, Default)]
pub(crate) struct PointSet(Vec<u64>);

impl PointSet {
    #[inline]
    pub(crate) fn contains(&self, point: Point) -> bool {
        self.0.get(point as usize / 64).is_some_and(|word| word >> (point % 64) & 1 == 1)
    }

    /// Whether it was new.
    pub(crate) fn insert(&mut self, point: Point) -> bool {
        let (index, is_new) = (point as usize / 64, !self.contains(point));
        self.0.resize(self.0.len().max(index + 1), 0);
        self.0[index] |= 1 << (point % 64);
        is_new
    }
}

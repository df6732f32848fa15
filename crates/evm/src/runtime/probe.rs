//! Watches a transaction from inside the EVM.

use std::sync::Arc;

use alloy_primitives::{Address, B256, U256, hex};
use revm::bytecode::opcode as op;
use revm::handler::FrameResult;
use revm::interpreter::interpreter_types::Jumps;
use revm::interpreter::{CallInputs, CallScheme, FrameInput, InstructionResult, Interpreter};
use rustc_hash::FxHashMap;

use super::helpers;
use super::program::{Build, Kind, Mark, Point, ProgramId, Site};
use super::seen::{Event, Forward, Payment, PointSet, Recovery, Rejection, Reverted, Seen, Transfer};
use super::stand_ins::StandIn;
use super::state::State;
use super::{Context, frames, revert};

/// The most of any one kind of note that is kept for a transaction.
const MAX_NOTES: usize = 256;
/// The gas that `transfer` and `send` pass on.
const STIPEND: u64 = 2300;
const ECRECOVER: Address = Address::with_last_byte(1);

/// What is known of some deployed code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Identity {
    pub program: Option<ProgramId>,
    first_point: Point,
    is_audited: bool,
    pub is_mock: bool,
    /// It is not audited, and uses cheatcodes.
    pub is_test: bool,
    stand_in: Option<StandIn>,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    code: Identity,
    selector: Option<[u8; 4]>,
    value: U256,
    is_recovery: bool,
    /// The ether or tokens that it moves, with their payee.
    payment: Option<(Payment, Address)>,
    /// The instruction of known code that led to this frame.
    called_from: Option<Site>,
    events_before: usize,
}

pub(crate) struct Probe<'b> {
    pub build: &'b Build,
    pub known: Arc<PointSet>,
    pub outsiders: [Address; 4],
    pub notes_comparisons: bool,
    pub notes_calls: bool,
    /// For `vm.record`: each contract and slot that was read, with whether it was also written.
    pub accesses: Vec<(Address, U256, bool)>,
    pub notes_accesses: bool,
    pub(super) seen: Seen,
    identities: FxHashMap<B256, Identity>,
    frame: Frame,
    outer: Vec<Frame>,
    /// The open calls from one audited contract to another, each with its depth.
    handovers: Vec<(usize, Rejection)>,
    marks: &'b [Mark],
    last_call: Option<Site>,
    wrapped: Option<(Site, U256, usize)>,
}

impl<'b> Probe<'b> {
    pub(crate) fn new(build: &'b Build) -> Self {
        Self {
            build,
            known: Arc::default(),
            outsiders: [helpers::ACCOMPLICE; 4],
            notes_comparisons: false,
            notes_calls: false,
            accesses: Vec::new(),
            notes_accesses: false,
            seen: Seen::default(),
            identities: FxHashMap::default(),
            frame: Frame::default(),
            outer: Vec::new(),
            handovers: Vec::new(),
            marks: &[],
            last_call: None,
            wrapped: None,
        }
    }

    pub(super) fn take(&mut self) -> Seen {
        (self.last_call, self.wrapped, self.notes_accesses) = (None, None, false);
        self.accesses.clear();
        std::mem::take(&mut self.seen)
    }

    pub(super) fn identify(&mut self, call: &CallInputs) -> Identity {
        let (build, (hash, code)) = (self.build, &call.known_bytecode);
        *self.identities.entry(*hash).or_insert_with(|| {
            let Some(id) = build.identify(code.original_byte_slice()) else {
                return Identity { stand_in: StandIn::with_code(*hash), ..Identity::default() };
            };
            let kind = build.programs[id].kind;
            Identity {
                program: Some(id),
                first_point: build.first_point(id),
                is_audited: kind == Kind::Audited,
                is_mock: kind == Kind::Mock,
                is_test: kind != Kind::Audited && build.uses_cheatcodes(id),
                stand_in: None,
            }
        })
    }

    pub(super) fn knows_program(&self) -> bool {
        self.frame.code.program.is_some()
    }

    pub(super) fn does_sums(&self) -> bool {
        self.notes_comparisons || !self.marks.is_empty()
    }

    fn switch_to(&mut self, frame: Frame) {
        self.marks = frame.code.program.map_or(&[], |program| &self.build.programs[program].hints.marks);
        self.frame = frame;
    }

    fn site(&self, pc: usize) -> Option<Site> {
        Some(Site { program: self.frame.code.program?, pc })
    }

    #[inline(always)]
    pub(super) fn reach(&mut self, pc: usize, taken: bool) {
        let point = self.frame.code.first_point + 2 * pc as Point + Point::from(taken);
        if !self.known.contains(point) {
            self.note(point);
        }
    }

    #[inline(never)]
    fn note(&mut self, point: Point) {
        self.seen.points.insert(point);
    }

    #[inline(always)]
    pub(super) fn branch(&mut self, interpreter: &Interpreter) {
        let [live @ .., condition, _] = interpreter.stack.data().as_slice() else { return };
        let pc = interpreter.bytecode.pc();
        self.reach(pc, !condition.is_zero());
        if !self.marks.is_empty() {
            self.marked_branch(pc, live);
        }
    }

    #[inline(never)]
    fn marked_branch(&mut self, pc: usize, live: &[U256]) {
        if self.marks.get(pc) == Some(&Mark::Assert) {
            self.seen.last_assert = self.site(pc);
        }
        // A sum that was only compared must not be taken for an equal number that is stored later.
        self.wrapped.take_if(|&mut (_, result, bits)| !live.iter().any(|word| word & mask(bits) == result));
    }

    #[inline(never)]
    pub(super) fn sum(&mut self, opcode: u8, interpreter: &Interpreter) {
        let &[.., b, a] = interpreter.stack.data().as_slice() else { return };
        let pc = interpreter.bytecode.pc();
        match self.marks.get(pc) {
            Some(&Mark::Wraps(bits)) => self.arithmetic(pc, opcode, bits.into(), a, b),
            // The optimizer tests for equality by subtracting.
            _ if self.notes_comparisons && opcode >= op::SUB && a != b => self.compare(a, b),
            _ => {}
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

    #[inline(never)]
    pub(super) fn watch(&mut self, opcode: u8, interpreter: &Interpreter, state: &State) {
        let (pc, contract) = (interpreter.bytecode.pc(), interpreter.input.target_address);
        let stack = interpreter.stack.data().as_slice();
        if let (true, op::SLOAD | op::SSTORE, Some(&slot)) = (self.notes_accesses, opcode, stack.last()) {
            self.accesses.push((contract, slot, opcode == op::SSTORE));
        }
        match (opcode, stack) {
            (op::SSTORE, &[.., value, slot]) => self.store(pc, contract, slot, value),
            (op::EXTCODESIZE, &[.., account]) => self.expect_code(Address::from_word(account.into()), state),
            (op::SELFDESTRUCT, _) => self.record(self.site(pc), |site| Event::Destroyed(site, contract)),
            (op::REVERT | op::INVALID, _) => {
                if opcode == op::INVALID && self.marks.get(pc) == Some(&Mark::Assert) {
                    (self.seen.last_assert, self.seen.ran_invalid_assert) = (self.site(pc), true);
                }
                self.revert(pc, stack, interpreter.bytecode.original_byte_slice());
            }
            (op::CALL | op::CALLCODE | op::DELEGATECALL | op::STATICCALL, _) => self.last_call = self.site(pc),
            _ => {}
        }
    }

    /// A revert that only passes on that of the last call keeps the place of the first.
    fn revert(&mut self, pc: usize, stack: &[U256], code: &[u8]) {
        let Identity { program: Some(program), is_audited: true, .. } = self.frame.code else { return };
        self.seen.reverted.get_or_insert_with(|| {
            let small = stack.iter().rev().filter_map(|word| usize::try_from(word).ok());
            let returns = small.filter(|&target| code.get(target) == Some(&op::JUMPDEST));
            let mut pcs = [pc].into_iter().chain(returns);
            Reverted { program, pcs: std::array::from_fn(|_| pcs.next().unwrap_or_default() as u32) }
        });
    }

    fn expect_code(&mut self, account: Address, state: &State) {
        if self.notes_calls {
            self.seen.called.insert(account);
        }
        if state.code(account).is_empty() {
            self.seen.missing = Some(account);
        }
    }

    pub(super) fn enter(&mut self, context: &Context, input: &FrameInput) {
        let mut frame =
            Frame { called_from: self.last_call.take(), events_before: self.seen.events.len(), ..Frame::default() };
        (self.seen.reverted, self.seen.rejection) = (None, None);
        match input {
            FrameInput::Call(call) => self.call(call, &call.input.as_bytes(context), &mut frame),
            FrameInput::Create(create) => frame.value = create.value(),
            FrameInput::Empty => {}
        }
        if let Some((ref mut payment, payee)) = frame.payment {
            let Payment { payer, token, amount, .. } = *payment;
            let has_code = |account: Address| !context.journaled_state.database.code(account).is_empty();
            let (is_by_contract, is_to_contract) = (has_code(payer), has_code(payee));
            payment.is_by_contract = is_by_contract;
            if self.frame.code.is_audited && !amount.is_zero() && self.seen.transfers.len() < MAX_NOTES {
                self.seen.transfers.push(Transfer { token, payer, payee, is_by_contract, is_to_contract });
            }
            if is_by_contract && (!is_to_contract || self.outsiders.contains(&payee)) {
                (self.seen.paid_person, self.seen.paid_out) = (true, self.seen.paid_out.saturating_add(amount));
            }
        }
        self.outer.push(self.frame);
        self.switch_to(frame);
    }

    /// The frame is to run other code than its account has.
    pub(super) fn replace_code(&mut self, call: &CallInputs) {
        let code = self.identify(call);
        self.switch_to(Frame { code, ..self.frame });
    }

    /// The frame has code to run.
    pub(super) fn begin(&mut self) {
        if self.knows_program() {
            self.seen.ran_audited_code |= self.frame.code.is_audited;
            self.reach(0, false);
        }
    }

    fn call(&mut self, call: &CallInputs, data: &[u8], frame: &mut Frame) {
        (frame.code, frame.selector) = (self.identify(call), data.first_chunk::<4>().copied());
        frame.value = call.value.get();
        let site = frame.called_from;
        frame.payment = if self.outer.is_empty() { None } else { payment(call, data) };
        if self.frame.code.is_audited && frame.selector == Some(MINT) && self.seen.minted_for.len() < MAX_NOTES {
            self.seen.minted_for.extend(data.get(16..36).map(Address::from_slice));
        }
        let is_handover = call.scheme != CallScheme::DelegateCall;
        let is_request = self.frame.code.is_audited && frame.selector.is_some() && frame.payment.is_none();
        let is_own_pull = self.frame.code.is_audited
            && frame.selector == Some(TRANSFER_FROM)
            && frame.payment.is_some_and(|(payment, _)| payment.payer == call.caller);
        let is_plain_payment = frame.code.is_audited && data.is_empty() && frame.payment.is_some();
        if is_handover && (is_request || is_own_pull || is_plain_payment) {
            let data = if self.notes_calls { data.to_vec() } else { Vec::new() };
            self.handovers.push((
                self.outer.len() + 1,
                Rejection { caller: call.caller, callee: call.target_address, site, data, is_own_pull },
            ));
        }
        let is_to_outsider = self.outsiders.contains(&call.bytecode_address);
        if self.notes_calls {
            self.note_call(call, data, frame);
        }
        let is_from_another = !self.outsiders.contains(&call.caller) && !self.outer.is_empty();
        self.seen.called_outsider |= is_to_outsider && is_from_another && call.gas_limit > STIPEND;
        if call.target_address == helpers::ACCOMPLICE && is_from_another && self.seen.questions.len() < MAX_NOTES {
            self.seen.questions.extend(frame.selector);
        }
        self.seen.called_out |= site.is_some() && call.scheme == CallScheme::Call;
        if call.scheme == CallScheme::Call && self.outsiders.contains(&call.caller) {
            // A stand-in's hook has no site of its own.
            let way_out = self.outer.iter().chain([&self.frame]).rev().find_map(|frame| frame.called_from);
            self.record(way_out, Event::Reentered);
        }
        if is_to_outsider && matches!(call.scheme, CallScheme::DelegateCall | CallScheme::CallCode) {
            self.record(site, Event::Delegated);
        } else if call.bytecode_address == helpers::REFUSER {
            self.seen.refused = site.or(self.seen.refused);
            self.seen.refused_payment |=
                call.transfers_value() || frame.selector.is_none_or(|it| RECEIVER_HOOKS.contains(&it));
        }
        if is_to_outsider && call.transfers_value() || frame.selector.is_some_and(moves_tokens) {
            self.record(site, Event::Paid);
        }
        if frame.selector.is_some() && call.known_bytecode.1.is_empty() && call.bytecode_address[..18] != [0; 18] {
            self.seen.missing = Some(call.bytecode_address);
        }
        if call.bytecode_address == ECRECOVER && data.len() >= 128 && self.seen.recoveries.len() < MAX_NOTES {
            let (digest, r) = (B256::from_slice(&data[..32]), B256::from_slice(&data[64..96]));
            self.seen.recoveries.push(Recovery { digest, r, signer: None });
            frame.is_recovery = true;
        }
    }

    fn note_call(&mut self, call: &CallInputs, data: &[u8], frame: &Frame) {
        self.seen.called.insert(call.target_address);
        if call.scheme == CallScheme::DelegateCall && frame.selector == self.frame.selector {
            self.seen.forwarded.push(Forward { proxy: call.target_address, implementation: call.bytecode_address });
        }
        // `authority.canCall(msg.sender, …)`, where a mock says yes to everyone.
        let is_mock_judge = || {
            let is_token = |id: ProgramId| self.build.programs[id].abi.function("balanceOf").is_some();
            let names_outsider = data.windows(20).any(|bytes| self.outsiders.iter().any(|it| it[..] == *bytes));
            frame.code.is_mock && names_outsider && !frame.code.program.is_some_and(is_token)
        };
        self.seen.consulted_tests |= frame.code.is_test || is_mock_judge();
    }

    pub(super) fn stand_in_answer(&mut self, call: &CallInputs) -> Option<FrameResult> {
        let selector = self.frame.selector?;
        if self.frame.code.stand_in?.implements(selector) {
            return None;
        }
        self.note_made_up(call.bytecode_address);
        Some(frames::answer(call, InstructionResult::Return, self.build.answer(selector)))
    }

    pub(super) fn note_made_up(&mut self, callee: Address) {
        if self.seen.made_up.len() < MAX_NOTES {
            self.seen.made_up.push((callee, self.frame.selector.unwrap_or_default()));
        }
    }

    pub(super) fn leave(&mut self, result: &FrameResult) {
        let (frame, end) = (self.frame, result.instruction_result());
        let handover = self.handovers.pop_if(|(depth, _)| *depth == self.outer.len());
        self.seen.outsider_paid |= end.is_ok()
            && frame.payment.is_some_and(|(it, _)| !it.amount.is_zero() && self.outsiders.contains(&it.payer));
        if !end.is_ok() {
            // A function that is sent ether may fail for reasons of its own.
            let is_payment =
                |it: &Payment| it.token.is_some() || frame.selector.is_none() || end == InstructionResult::OutOfFunds;
            self.seen.failed_payment =
                frame.payment.map(|(payment, _)| payment).filter(is_payment).or(self.seen.failed_payment);
            self.seen.rejection = self
                .seen
                .rejection
                .take()
                .or(handover.filter(|_| end != InstructionResult::OutOfFunds).map(|(_, it)| it));
            self.seen.events.truncate(frame.events_before);
            let is_token = frame.code.stand_in.is_some_and(StandIn::is_token)
                || !frame.code.is_audited && frame.selector == Some(TRANSFER) && frame.called_from.is_some();
            self.seen.starved |= end == InstructionResult::OutOfFunds || is_token && end == InstructionResult::Revert;
            self.seen.ran_out_of_gas |= revert::is_out_of_gas(end);
            if end == InstructionResult::OutOfFunds {
                self.seen.unaffordable = Some(frame.value);
            }
        } else if frame.is_recovery {
            let signer = result.interpreter_result().output.get(12..32).map(Address::from_slice);
            self.seen.recoveries.last_mut().into_iter().for_each(|recovery| recovery.signer = signer);
        } else if let (true, Some(function)) = (frame.code.is_audited, frame.code.program.zip(frame.selector))
            && self.outer.len() > 1
            && !self.seen.succeeded.contains(&function)
        {
            self.seen.succeeded.push(function);
        }
        let outer = self.outer.pop().unwrap_or_default();
        self.switch_to(outer);
    }
}

fn mask(bits: usize) -> U256 {
    U256::MAX >> (256 - bits)
}

const MINT: [u8; 4] = hex!("40c10f19");
const TRANSFER: [u8; 4] = hex!("a9059cbb");
const TRANSFER_FROM: [u8; 4] = hex!("23b872dd");
/// Those of ERC-721, of ERC-1155 for one and for a batch, of ERC-777, and of ERC-1363.
const RECEIVER_HOOKS: [[u8; 4]; 5] =
    [hex!("150b7a02"), hex!("f23a6e61"), hex!("bc197c81"), hex!("0023de29"), hex!("88a7ca5c")];

/// With its payee.
fn payment(call: &CallInputs, data: &[u8]) -> Option<(Payment, Address)> {
    // A call to an account with no code succeeds, and moves no tokens.
    let (payer, arguments) = match data.first_chunk::<4>().copied().filter(|_| !call.known_bytecode.1.is_empty()) {
        Some(TRANSFER_FROM) => (Address::from_slice(data.get(16..36)?), data.get(36..100)?),
        Some(TRANSFER) => (call.caller, data.get(4..68)?),
        _ => {
            let payment = Payment { payer: call.caller, token: None, amount: call.value.get(), is_by_contract: true };
            return call.transfers_value().then_some((payment, call.target_address));
        }
    };
    let (token, amount) = (Some(call.target_address), U256::from_be_slice(&arguments[32..]));
    Some((Payment { payer, token, amount, is_by_contract: true }, Address::from_slice(&arguments[12..32])))
}

fn moves_tokens(selector: [u8; 4]) -> bool {
    matches!(selector, TRANSFER | TRANSFER_FROM)
}

//! Runs a call and all that it leads to. revm's own handler would also validate and charge for a transaction, which
//! takes as long as a short call does.

use alloy_primitives::{Address, Bytes, U256};
use revm::context::{ContextTr, JournalTr, LocalContextTr};
use revm::handler::{EvmTr, FrameResult, ItemOrResult};
use revm::interpreter::interpreter_action::FrameInit;
use revm::interpreter::{
    CallInput, CallInputs, CallOutcome, CallScheme, CallValue, CreateInputs, CreateScheme, FrameInput, Gas,
    InstructionResult, InterpreterResult, SharedMemory,
};
use revm::state::Bytecode;

use super::machine::Machine;
use super::{Context, cheats, interpret};

const INFALLIBLE: &str = "the state is in memory, and cannot fail";

impl Machine<'_> {
    pub(super) fn run_frames(&mut self, frame_input: FrameInput, may_cheat: bool) -> FrameResult {
        let memory = SharedMemory::new_with_buffer(self.evm.ctx.local().shared_memory_buffer().clone());
        let mut ended = self.start(FrameInit { depth: 0, memory, frame_input }, may_cheat);
        let result = loop {
            if let Some(mut result) = ended {
                if let Some(tracer) = &mut self.tracer {
                    tracer.leave(&self.evm.ctx, &result, self.probe.seen.reverted);
                }
                self.probe.leave(&result);
                if may_cheat {
                    self.cheats.after_frame(&mut self.evm.ctx, self.probe.build, &mut result);
                }
                if self.evm.frame_stack.index().is_none() {
                    break result;
                }
                if let Some(last) = self.evm.frame_return_result(result).expect(INFALLIBLE) {
                    break last;
                }
            }
            let (frame, context) = (self.evm.frame_stack.get(), &mut self.evm.ctx);
            let action = interpret::run(&mut frame.interpreter, context, &mut self.probe);
            if may_cheat {
                self.cheats.read_logs(context);
            }
            if let Some(tracer) = &mut self.tracer {
                tracer.read_logs(context);
            }
            let next = frame.process_next_action::<_, revm::handler::evm::ContextDbError<Context>>(context, action);
            ended = match next.expect(INFALLIBLE) {
                ItemOrResult::Item(init) => self.start(init, may_cheat),
                ItemOrResult::Result(result) => {
                    frame.set_finished(true);
                    Some(result)
                }
            };
        };
        self.evm.ctx.local_mut().clear();
        self.evm.frame_stack.clear();
        result
    }

    /// The result, if no code has to run for it.
    fn start(&mut self, mut init: FrameInit, may_cheat: bool) -> Option<FrameResult> {
        let context = &mut self.evm.ctx;
        let mut result = None;
        if may_cheat {
            result = self.cheats.before_frame(context, &mut self.probe, &mut init.frame_input);
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.enter(context, &init.frame_input);
        }
        self.probe.enter(context, &init.frame_input);
        if let (None, FrameInput::Call(call)) = (&result, &mut init.frame_input) {
            result = cheats::mocked(context, &mut self.probe, call).or_else(|| self.probe.stand_in_answer(call));
        }
        if result.is_some() {
            return result;
        }
        match self.evm.frame_init(init).expect(INFALLIBLE) {
            ItemOrResult::Item(_) => {
                self.probe.begin();
                None
            }
            ItemOrResult::Result(result) => Some(result),
        }
    }
}

pub(super) fn call(
    context: &mut Context,
    from: Address,
    to: Address,
    value: U256,
    data: Bytes,
    gas: u64,
) -> FrameInput {
    let Ok(_) = context.journaled_state.load_account(from);
    FrameInput::Call(Box::new(CallInputs {
        input: CallInput::Bytes(data),
        return_memory_offset: 0..0,
        gas_limit: gas,
        reservoir: 0,
        bytecode_address: to,
        known_bytecode: code_at(context, to),
        target_address: to,
        caller: from,
        value: CallValue::Transfer(value),
        scheme: CallScheme::Call,
        is_static: false,
        charged_new_account_state_gas: false,
    }))
}

pub(super) fn create(from: Address, scheme: CreateScheme, value: U256, code: Bytes, gas: u64) -> FrameInput {
    FrameInput::Create(Box::new(CreateInputs::new(from, scheme, value, code, gas, 0)))
}

/// What a call to the account runs, which is another's code if it has delegated by EIP-7702.
pub(super) fn code_at(context: &mut Context, account: Address) -> (alloy_primitives::B256, Bytecode) {
    let mut own_code = |account| {
        let Ok(loaded) = context.journaled_state.load_account_with_code(account);
        (loaded.info.code_hash, loaded.info.code.clone().unwrap_or_default())
    };
    let own = own_code(account);
    own.1.eip7702_address().map_or(own, own_code)
}

/// The end of a call that ran no code and used no gas.
pub(super) fn answer(call: &CallInputs, result: InstructionResult, output: Bytes) -> FrameResult {
    let result = InterpreterResult::new(result, output, Gas::new(call.gas_limit));
    FrameResult::Call(CallOutcome::new(result, call.return_memory_offset.clone()))
}

//! Runs the IR on symbolic values, to make a contract's [`Trace`].
//!
//! Both sides of every branch are run and then joined, a loop's body is run once, and modifiers and internal calls
//! are inlined. So the work follows the size of the code, not the number of its paths.

mod assign;
mod branch;
mod entry;
mod expr;
mod external;
mod inline;
mod memory;
mod stmt;
mod storage;

use miesc_syntax::{FileId, Loc, Span};
use rustc_hash::FxHashMap;

use crate::ir::{Body, RoutineId};
use crate::model::{ContractId, FunctionId, Model, VariableId};
use crate::term::{Term, TermId, Terms};
use crate::trace::*;

/// After this many expressions in one entry point, calls are no longer inlined. After twice as many, the rest is skipped.
const MAX_STEPS: u32 = 40_000;
/// Once a contract's entry points have taken this many together, each further one inlines calls for only a few.
const MAX_STEPS_IN_CONTRACT: u32 = 1_000_000;
const FEW_STEPS: u32 = 2_000;
/// After this many outside calls that may change state, the rest of an entry point is skipped. Rules weigh each such
/// call against every later step.
const MAX_CALLS: u32 = 256;

pub(crate) struct Evaluator<'m, 'p> {
    model: &'m Model<'p>,
    trace: Trace,
    /// The compiler of the deployed contract adds no overflow checks.
    wraps: bool,
    constants: FxHashMap<VariableId, TermId>,
    fresh: u32,
    /// Those of the entry points before this one.
    earlier_steps: u32,
    pub(crate) notes_bindings: bool,

    run: Run,
    state: State,
    /// False once the current path has reverted or left its block.
    live: bool,
    activation: Activation<'m>,
    /// For each modifier being run, what its `_` goes on to.
    continuations: Vec<inline::Continuation<'m>>,
}

/// What is counted over one entry point.
#[derive(Default)]
struct Run {
    steps: u32,
    calls: u32,
    depth: u32,
    halts: u32,
    repeat: Option<LoopId>,
    last_call: Option<TermId>,
    missing_code: Vec<Loc>,
    truncated: bool,
}

/// What differs from one path to another.
#[derive(Clone)]
struct State {
    arm: ArmId,
    locals: Vec<TermId>,
    /// The places written so far, with their values.
    storage: Vec<(TermId, TermId)>,
    memory: Vec<memory::Word>,
}

/// The body being run, and the paths that have left the current block of it.
struct Activation<'m> {
    body: &'m Body,
    /// The assembly functions being run.
    routines: Vec<RoutineId>,
    file: FileId,
    frame: FrameId,
    returns: Vec<State>,
    breaks: Vec<State>,
    continues: Vec<State>,
}

impl<'m> Activation<'m> {
    fn new(body: &'m Body, file: FileId, frame: FrameId) -> Self {
        let (routines, returns, breaks, continues) = Default::default();
        Self { body, routines, file, frame, returns, breaks, continues }
    }
}

impl<'m, 'p> Evaluator<'m, 'p> {
    pub(crate) fn new(model: &'m Model<'p>, file: FileId, contract: Option<ContractId>) -> Self {
        static NO_BODY: std::sync::LazyLock<Body> = std::sync::LazyLock::new(Body::default);
        Self {
            model,
            trace: Trace::new(contract),
            wraps: model.predates(file, 8, 0),
            constants: FxHashMap::default(),
            fresh: 0,
            earlier_steps: 0,
            notes_bindings: false,
            run: Run::default(),
            state: State { arm: ArmId::new(0), locals: Vec::new(), storage: Vec::new(), memory: Vec::new() },
            live: true,
            activation: Activation::new(&NO_BODY, file, FrameId::new(0)),
            continuations: Vec::new(),
        }
    }

    pub(crate) fn frames(&self) -> &[Frame] {
        &self.trace.frames
    }

    pub(crate) fn finish(mut self) -> Trace {
        self.trace.order_arms();
        self.trace
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.trace.terms
    }

    fn loc(&self, span: Span) -> Loc {
        Loc::new(self.activation.file, span)
    }

    fn next_event(&self) -> EventId {
        EventId::new(self.trace.events.len())
    }

    fn emit(&mut self, kind: EventKind, span: Span) {
        if matches!(&kind, EventKind::Call(call) if !call.read_only) {
            self.run.calls += 1;
        }
        self.trace.events.push(Event {
            id: self.next_event(),
            kind: if self.live { kind } else { EventKind::Undone },
            loc: self.loc(span),
            entry: EntryId::new(self.trace.entries.len()),
            arm: self.state.arm,
            frame: self.activation.frame,
            repeat: self.run.repeat,
        });
    }

    fn fresh(&mut self) -> u32 {
        self.fresh += 1;
        self.fresh
    }

    fn unknown(&mut self, operands: Vec<TermId>) -> TermId {
        let term = Term::Unknown(self.fresh(), operands.into());
        self.terms().intern(term)
    }
}

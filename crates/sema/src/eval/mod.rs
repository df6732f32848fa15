//! Runs the IR on symbolic values, to make a contract's [`Trace`].
//!
//! Both sides of every branch are run and then joined, a loop's body is run once, and modifiers and internal calls
//! are inlined. So the work follows the size of the code, not the number of its paths.

mod arithmetic;
mod assign;
mod branch;
mod changes;
mod entry;
mod expr;
mod external;
mod function_values;
mod inline;
mod loops;
mod memory;
mod references;
mod self_calls;
mod slots;
mod stmt;
mod storage;

use std::rc::Rc;

use expr::is_plain;
use miesc_syntax::{FileId, Loc, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Body, Callee, Footprint, RoutineId, StorageWrites};
use crate::layout::{Layout, Layouts};
use crate::model::{ContractId, FunctionId, Model, Type, VariableId};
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
    /// The one whose code runs: that of the trace, or one of its facets.
    contract: Option<ContractId>,
    /// The compiler of the deployed contract adds no overflow checks.
    wraps: bool,
    constants: FxHashMap<VariableId, TermId>,
    /// By the deployed contract, the calling one, and the name called.
    resolved: FxHashMap<(Option<ContractId>, Option<ContractId>, Callee), Option<FunctionId>>,
    /// Numbers unknown values, and tells the time of writes and changes.
    fresh: u32,
    /// Those of the entry points before this one.
    earlier_steps: u32,
    deep_calls: u32,
    pub(crate) notes_bindings: bool,

    /// What a call back into any entry point may write. Like the next two, it is worked out when first needed.
    call_back: Option<Rc<StorageWrites>>,
    function_values: Option<function_values::FunctionValues>,
    layout: Option<Option<Rc<Layout>>>,
    layouts: Layouts<'m>,
    any_write: Rc<StorageWrites>,
    /// The places that are mappings.
    mappings: FxHashSet<TermId>,
    /// Of the places whose `.slot` assembly has asked for.
    slot_types: FxHashMap<TermId, Type>,
    /// The first state variable, if it is a struct.
    app_storage: Option<VariableId>,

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
    /// If the last call was to `ecrecover`: where in memory its answer went, and the signer.
    last_recovery: Option<(TermId, TermId)>,
    /// How many conditions of branches are being evaluated.
    open_conditions: u32,
    is_deployment: bool,
    /// `None` outside calls to `this`.
    message: Option<self_calls::Message>,
    /// The paths that have ended the current call to `this`.
    halted: Vec<State>,
    missing_code: Vec<Loc>,
    unfollowed: Vec<(Loc, Unfollowed)>,
    truncated: bool,
}

/// What differs from one path to another.
#[derive(Clone)]
struct State {
    arm: ArmId,
    locals: Vec<TermId>,
    storage: Vec<storage::Written>,
    changes: Vec<changes::Change>,
    /// The time of the last call that could move ether, or zero.
    last_payment: u32,
    memory: Vec<memory::Word>,
}

impl State {
    fn new(arm: ArmId) -> Self {
        let (locals, storage, changes, memory) = Default::default();
        Self { arm, locals, storage, changes, last_payment: 0, memory }
    }

    fn has_same_values(&self, other: &Self) -> bool {
        (&self.locals, &self.storage, &self.changes, self.last_payment)
            == (&other.locals, &other.storage, &other.changes, other.last_payment)
    }
}

/// The body being run, and the paths that have left the current block of it.
struct Activation<'m> {
    body: &'m Body,
    /// The assembly functions being run.
    routines: Vec<RoutineId>,
    file: FileId,
    frame: FrameId,
    /// How many calls lie between the entry point and this body.
    depth: u32,
    aliases: Vec<references::Alias>,
    returns: Vec<State>,
    breaks: Vec<State>,
    continues: Vec<State>,
}

impl<'m> Activation<'m> {
    fn new(body: &'m Body, file: FileId, frame: FrameId, depth: u32) -> Self {
        let (routines, aliases, returns, breaks, continues) = Default::default();
        Self { body, routines, file, frame, depth, aliases, returns, breaks, continues }
    }
}

impl<'m, 'p> Evaluator<'m, 'p> {
    pub(crate) fn new(model: &'m Model<'p>, file: FileId, contract: Option<ContractId>, facets: &[ContractId]) -> Self {
        let first_variable = contract.iter().chain(facets).find_map(|&it| model.stored_variables(it).next());
        static NO_BODY: std::sync::LazyLock<Body> = std::sync::LazyLock::new(Body::default);
        Self {
            model,
            trace: Trace::new(contract, facets),
            contract,
            wraps: model.predates(file, 8, 0),
            constants: FxHashMap::default(),
            resolved: FxHashMap::default(),
            fresh: 0,
            earlier_steps: 0,
            deep_calls: 0,
            notes_bindings: false,
            call_back: None,
            function_values: None,
            layout: None,
            layouts: Layouts::new(model),
            any_write: Rc::new(StorageWrites::anything()),
            mappings: FxHashSet::default(),
            slot_types: FxHashMap::default(),
            app_storage: first_variable.filter(|&variable| matches!(model[variable].ty, Type::Struct(_))),
            run: Run::default(),
            state: State::new(ArmId::new(0)),
            live: true,
            activation: Activation::new(&NO_BODY, file, FrameId::new(0), 0),
            continuations: Vec::new(),
        }
    }

    /// Goes on with the code of a facet.
    pub(crate) fn switch_to(&mut self, facet: ContractId) {
        self.contract = Some(facet);
        self.wraps = self.model.predates(self.model[facet].file, 8, 0);
        (self.earlier_steps, self.function_values, self.layout) = Default::default();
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

    fn unfollowed(&mut self, reason: Unfollowed, span: Span) {
        if self.live {
            self.run.unfollowed.push((self.loc(span), reason));
        }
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

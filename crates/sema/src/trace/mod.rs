//! What a contract does: for each way into it, the steps in order, and the conditions under which each is taken.

mod paths;
mod words;

use std::ops::Range;

use miesc_syntax::Loc;
use miesc_syntax::ast::Name;

pub(crate) use words::{Spelling, SpellingKind};

use crate::arena::{ids, index_by};
use crate::ir::{CallKind, LocalId};
use crate::model::{ContractId, FunctionId, Int, Model, Type};
use crate::term::{Op, TermId, Terms};

ids!(EntryId, EventId, ArmId, FrameId, LoopId);

#[derive(Default)]
pub struct Trace {
    /// `None` for a file's free functions.
    pub contract: Option<ContractId>,
    /// The other contracts that run on its storage, as a diamond's facets do. Their entry points are among its own.
    pub facets: Vec<ContractId>,
    pub terms: Terms,
    pub entries: Vec<Entry>,
    pub events: Vec<Event>,
    pub arms: Vec<Arm>,
    pub frames: Vec<Frame>,
    pub loops: Vec<Loop>,
    /// Empty in a survey, where nothing reads them. [`crate::Facts::of`] has them.
    pub bindings: Vec<Binding>,
    /// By arm.
    order: Vec<paths::Position>,
    /// By term.
    spellings: Vec<Option<Spelling>>,
}

index_by!('a, Trace:
    EntryId => entries: Entry,
    EventId => events: Event,
    ArmId => arms: Arm,
    FrameId => frames: Frame,
    LoopId => loops: Loop,
);

pub struct Entry {
    pub id: EntryId,
    pub kind: EntryKind,
    /// `None` for a deployment with no constructor of the contract's own.
    pub function: Option<FunctionId>,
    pub events: Range<usize>,
    pub root: ArmId,
    pub returned: TermId,
    /// Modifiers and hooks on the way whose source is missing, or is left to an heir.
    pub missing_code: Vec<Loc>,
    /// The step limit was reached, so some calls were not followed.
    pub truncated: bool,
    pub always_reverts: bool,
    /// Calls on the way whose steps are missing from the trace.
    pub unfollowed: Vec<(Loc, Unfollowed)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfollowed {
    FunctionValue,
    CallToSelf,
    MovingPointer,
}

impl Unfollowed {
    pub fn reason(self) -> &'static str {
        match self {
            Self::FunctionValue => "it is not known which function this value holds",
            Self::CallToSelf => "it is not known which of its own functions the contract calls here",
            Self::MovingPointer => {
                "this loop moves a storage pointer to another variable, and only the first is followed"
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Deployment,
    External,
    /// Code that no entry point reaches, such as a library's. Its callers are unknown.
    Internal,
}

pub struct Event {
    pub id: EventId,
    pub kind: EventKind,
    pub loc: Loc,
    pub entry: EntryId,
    pub arm: ArmId,
    pub frame: FrameId,
    /// The innermost loop around it.
    pub repeat: Option<LoopId>,
}

pub enum EventKind {
    Read(TermId),
    Write(Write),
    Call(Box<Call>),
    Condition(TermId, Test),
    Arithmetic(Arithmetic),
    /// A conversion that can lose part of a number.
    Narrowing {
        value: TermId,
        from: Int,
        to: Int,
    },
    /// A use of the environment or of a built-in function.
    Compute(TermId),
    Emit(Box<[TermId]>),
    SelfDestruct(TermId),
    /// A step on a path that always reverts, and so leaves no mark.
    Undone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// The transaction reverts unless the condition holds, whether by `require` or by `if` and `revert`.
    Require,
    Assert,
    Branch,
    Loop,
}

#[derive(Clone, Copy)]
pub struct Write {
    pub place: TermId,
    pub old: TermId,
    pub value: TermId,
    /// `delete`, or the assignment of a whole array, whose cost grows with its length.
    pub clears: bool,
}

#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub op: Op,
    pub left: TermId,
    pub right: TermId,
    pub result: TermId,
    pub ty: Int,
    /// The compiler adds no overflow check.
    pub wraps: bool,
    /// In an `unchecked` block or in assembly, and so meant to go unchecked.
    pub deliberate: bool,
    pub in_assembly: bool,
}

#[derive(Clone)]
pub struct Call {
    pub kind: CallKind,
    /// For a creation, the new account.
    pub target: TermId,
    /// The function called, also when a low-level call encodes it.
    pub name: Option<Name>,
    /// For `new`, the constructor.
    pub declaration: Option<FunctionId>,
    pub args: Vec<TermId>,
    /// The bytes of a low-level call, if it has any, or the code that assembly deploys.
    pub data: Option<TermId>,
    pub value: Option<TermId>,
    pub gas: Option<TermId>,
    pub read_only: bool,
    /// `None` if a failure reverts the caller too.
    pub success: Option<TermId>,
    pub returned: TermId,
    pub returns: Type,
    pub in_assembly: bool,
    /// The places that the function has written so far, with their values: what a call back into the contract finds.
    pub storage: Vec<(TermId, TermId)>,
}

/// One side of a branch. Arms nest, and an entry's root arm is always taken.
pub struct Arm {
    pub parent: Option<ArmId>,
    pub depth: u32,
    pub condition: TermId,
    /// What else must hold, sooner or later, for a transaction that takes this arm to succeed.
    pub checks: Vec<TermId>,
}

/// One inlined call of a function or a modifier.
pub struct Frame {
    pub function: Option<FunctionId>,
    /// The calling frame, and the call in it.
    pub caller: Option<(FrameId, Loc)>,
}

/// A value that a parameter or a local variable takes.
pub struct Binding {
    pub entry: EntryId,
    pub frame: FrameId,
    pub local: LocalId,
    pub value: TermId,
}

pub struct Loop {
    pub parent: Option<LoopId>,
    pub loc: Loc,
    pub frame: FrameId,
    pub condition: TermId,
    /// The arm that every round takes.
    pub arm: ArmId,
    pub events: Range<usize>,
}

impl Event {
    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            EventKind::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn write(&self) -> Option<&Write> {
        match &self.kind {
            EventKind::Write(write) => Some(write),
            _ => None,
        }
    }

    /// Whether it may change state, here or in another contract.
    pub fn acts(&self) -> bool {
        matches!(self.kind, EventKind::Write(_) | EventKind::SelfDestruct(_))
            || self.call().is_some_and(|call| !call.read_only)
    }

    pub fn read(&self) -> Option<TermId> {
        match self.kind {
            EventKind::Read(place) => Some(place),
            _ => None,
        }
    }

    pub fn condition(&self) -> Option<TermId> {
        match self.kind {
            EventKind::Condition(condition, _) => Some(condition),
            _ => None,
        }
    }

    pub fn arithmetic(&self) -> Option<&Arithmetic> {
        match &self.kind {
            EventKind::Arithmetic(arithmetic) => Some(arithmetic),
            _ => None,
        }
    }
}

impl Call {
    pub fn is(&self, name: &str, arguments: usize) -> bool {
        self.name.as_deref() == Some(name) && self.args.len() == arguments
    }

    /// The ether sent, unless it is plainly none.
    pub fn ether(&self) -> Option<TermId> {
        self.value.filter(|&value| value != TermId::ZERO)
    }
}

impl Trace {
    pub(crate) fn new(contract: Option<ContractId>, facets: &[ContractId]) -> Self {
        Self { contract, facets: facets.to_vec(), ..Self::default() }
    }

    pub fn events_of(&self, entry: EntryId) -> &[Event] {
        &self.events[self[entry].events.clone()]
    }

    pub fn calls(&self) -> impl Iterator<Item = (&Event, &Call)> {
        self.events.iter().filter_map(|event| Some((event, event.call()?)))
    }

    pub fn writes(&self) -> impl Iterator<Item = (&Event, &Write)> {
        self.events.iter().filter_map(|event| Some((event, event.write()?)))
    }

    pub fn calls_in(&self, entry: EntryId) -> impl Iterator<Item = (&Event, &Call)> {
        self.events_of(entry).iter().filter_map(|event| Some((event, event.call()?)))
    }

    pub fn writes_in(&self, entry: EntryId) -> impl Iterator<Item = (&Event, &Write)> {
        self.events_of(entry).iter().filter_map(|event| Some((event, event.write()?)))
    }

    /// Where a step is written, then each call on the way to it, with the function that the place lies in.
    pub fn call_stack(&self, frame: FrameId, loc: Loc) -> impl Iterator<Item = (Option<FunctionId>, Loc)> {
        std::iter::successors(Some((frame, loc)), |&(frame, _)| self[frame].caller)
            .map(|(frame, loc)| (self[frame].function, loc))
    }

    pub fn entry_name<'m>(&self, model: &'m Model, entry: EntryId) -> &'m str {
        self[entry].function.map_or("constructor", |function| model[function].name())
    }
}

//! One small language for Solidity and inline assembly.
//!
//! Control flow stays structured, so the tree is also the flow graph. Names are resolved and every expression has a
//! type. What depends on the deployed contract is left open: which override a call reaches, and whether the
//! compiler checks arithmetic.

mod footprint;
mod memory_writes;
mod print;
mod walk;

use std::sync::{Arc, OnceLock};

use miesc_syntax::Span;
use miesc_syntax::ast::{BinaryOp, Name};

pub(crate) use footprint::{Footprint, StorageWrites, is_plain_slot};
pub(crate) use memory_writes::MemoryWrites;
pub use print::print;

use crate::U256;
use crate::arena::{ids, index_by};
use crate::model::{ContractId, FunctionId, Type, VariableId};

ids!(LocalId, RoutineId);

/// A function, a modifier or an initialiser.
#[derive(Debug, Default)]
pub struct Body {
    pub locals: Vec<Local>,
    pub main: Routine,
    pub modifiers: Vec<Modifier>,
    /// In a constructor: the arguments that it gives to its bases' constructors.
    pub base_arguments: Vec<(ContractId, Vec<Expr>)>,
    /// Assembly functions, which keep their variables among `locals`.
    pub routines: Vec<Routine>,
    pub gaps: Vec<Gap>,
    /// Its assembly asks for some variable's `.slot`, or has a number that may be one.
    pub(crate) takes_slots: bool,
    pub(crate) footprint: OnceLock<Footprint>,
    pub(crate) pointers: OnceLock<memory_writes::Pointers>,
}

index_by!('a, Body: LocalId => locals: Local, RoutineId => routines: Routine);

#[derive(Debug, Default)]
pub struct Routine {
    pub params: Vec<LocalId>,
    pub returns: Vec<LocalId>,
    pub block: Block,
}

#[derive(Debug)]
pub struct Local {
    pub name: Name,
    pub ty: Type,
    /// Refers to storage, where any other variable would hold a copy.
    pub points_to_storage: bool,
    pub in_calldata: bool,
    /// It is assigned as a whole somewhere after its declaration.
    pub is_reassigned: bool,
    pub span: Span,
}

impl Local {
    /// Whether it refers to a struct or an array in memory, which other variables may refer to as well.
    pub fn points_to_memory(&self) -> bool {
        self.ty.is_reference() && !self.points_to_storage && !self.in_calldata
    }
}

#[derive(Debug)]
pub struct Modifier {
    /// `None` if its source is missing.
    pub function: Option<FunctionId>,
    pub args: Vec<Expr>,
    pub span: Span,
}

/// Code whose meaning is not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub kind: GapKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GapKind {
    UnknownName(Name),
    /// Jumps and stack operations, which assembly had before 0.5.
    StackAssembly,
    SyntaxError,
}

pub type Block = Vec<Stmt>;

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Eval(Expr),
    Declare(Vec<Option<LocalId>>, Option<Expr>),
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Block,
    },
    Loop(Box<Loop>),
    Try {
        call: Expr,
        results: Vec<LocalId>,
        success: Block,
        /// The parameters of all `catch` clauses.
        errors: Vec<LocalId>,
        failures: Vec<Block>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    /// Where a modifier runs the rest of the function.
    Placeholder,
}

#[derive(Debug)]
pub struct Loop {
    pub condition: Option<Expr>,
    pub body: Block,
    pub step: Block,
    /// The variables that change from one round to the next.
    pub assigned: Vec<LocalId>,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Const(U256),
    Text(Arc<[u8]>),
    /// The selector of a function with this name.
    Selector(Name),
    Function(Callee),
    Env(Env),
    Local(LocalId),
    State(VariableId),
    /// Storage addressed by number, as assembly does.
    Slot {
        slot: Box<Expr>,
        transient: bool,
    },
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Length(Box<Expr>),
    Not(Box<Expr>),
    Binary(BinaryOp, Arithmetic, Box<Expr>, Box<Expr>),
    /// To the type of this expression.
    Convert(Box<Expr>),
    Choice(Box<[Expr; 3]>),
    Tuple(Vec<Option<Expr>>),
    Record(Vec<(Name, Expr)>),
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `+=`, `++` and their kin.
    Update {
        target: Box<Expr>,
        op: BinaryOp,
        arithmetic: Arithmetic,
        operand: Box<Expr>,
        yields_old: bool,
    },
    Delete(Box<Expr>),
    Push(Box<Expr>, Option<Box<Expr>>),
    Pop(Box<Expr>),
    Internal(Callee, Vec<Expr>),
    /// A call through an internal function value.
    Indirect(Box<Expr>, Vec<Expr>),
    External(Box<External>),
    Builtin(Builtin, Vec<Expr>),
    Effect(Effect, Vec<Expr>),
    /// Some function of its operands.
    Unknown(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// Checked from 0.8 on.
    Default,
    Unchecked,
    Assembly,
    /// No amount is meant: a negation, an inversion of bits, or an offset that assembly adds to an address.
    Modular,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Static(FunctionId),
    Virtual(FunctionId),
    Super(FunctionId),
    Routine(RoutineId),
}

#[derive(Debug)]
pub struct External {
    pub kind: CallKind,
    pub target: Option<Expr>,
    pub payload: Payload,
    pub value: Option<Expr>,
    pub gas: Option<Expr>,
    /// Where in memory assembly wants the answer.
    pub output: Option<Expr>,
}

#[derive(Debug)]
pub enum Payload {
    /// A call by name; `declaration` is missing for a getter or an unknown interface. If the target is a function
    /// value, the name is empty.
    Named { name: Name, declaration: Option<FunctionId>, read_only: bool, args: Vec<Expr> },
    /// The arguments of a low-level call or a constructor.
    Bytes(Vec<Expr>),
    /// An offset into memory, and a length.
    Memory(Expr, Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// `token.transfer(...)`, which reverts if the callee does.
    Typed,
    Call,
    Static,
    /// Also `callcode`.
    Delegate,
    Send,
    Transfer,
    Create,
}

/// What a transaction and its block say of themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Env {
    Sender,
    Value,
    Data,
    DataSize,
    Signature,
    Origin,
    GasPrice,
    GasLeft,
    This,
    Timestamp,
    Number,
    Coinbase,
    Randao,
    GasLimit,
    BaseFee,
    ChainId,
    FreeMemory,
}

/// Built-in functions that change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Hash,
    Recover,
    BlockHash,
    Balance,
    CodeSize,
    Encode,
    EncodePacked,
    /// The first operand is a selector or a signature.
    EncodeCall,
    Decode,
    /// A new array in memory, of this length.
    Allocate,
    /// Assembly's `variable.slot`.
    Slot,
    /// Assembly's `variable.offset`, for a variable in storage.
    Offset,
    /// Operations that no rule looks into. The last operand is a text that tells them apart.
    Other,
}

/// Built-in operations on control and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Require,
    Assert,
    Revert,
    /// Assembly's `return` and `stop`, which end the whole call.
    Halt,
    SelfDestruct,
    Emit,
    MemoryLoad,
    MemoryStore,
    MemoryHash,
    /// Any other instruction that overwrites memory, from its first operand on.
    MemoryCopy,
    CalldataCopy,
    /// The size or the bytes of what the last call returned.
    ReturnData,
}

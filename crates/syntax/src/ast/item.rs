//! Declarations.

use super::{Args, Block, Expr, Ident, Path, TypeName};
use crate::Span;

#[derive(Debug, Default)]
pub struct SourceUnit {
    pub items: Vec<Item>,
}

impl SourceUnit {
    pub fn imports(&self) -> impl Iterator<Item = &Import> {
        self.items.iter().filter_map(|item| match item {
            Item::Import(import) => Some(import),
            _ => None,
        })
    }
}

/// A declaration in a file or in a contract.
#[derive(Debug)]
pub enum Item {
    Pragma(Pragma),
    Import(Import),
    Using(Using),
    Contract(Contract),
    Function(Function),
    Variable(StateVariable),
    Struct(Record),
    Event(Record),
    Error(Record),
    Enum(Enum),
    ValueType(ValueType),
}

#[derive(Debug)]
pub struct Pragma {
    pub name: Ident,
    /// What follows the name, without comments.
    pub value: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Import {
    pub path: String,
    pub path_span: Span,
    pub names: ImportNames,
    pub span: Span,
}

#[derive(Debug)]
pub enum ImportNames {
    /// `import "p";`
    All,
    /// `import "p" as M;` or `import * as M from "p";`
    Module(Ident),
    /// `import {A, B as C} from "p";`, as names with their aliases.
    Symbols(Vec<(Ident, Option<Ident>)>),
}

#[derive(Debug)]
pub struct Using {
    /// One library, or the functions between braces, each with the operator that it defines.
    pub attached: Vec<(Path, Option<super::Name>)>,
    /// `None` for `*`.
    pub target: Option<TypeName>,
    pub global: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Contract {
    pub kind: ContractKind,
    pub name: Ident,
    pub bases: Vec<Invocation>,
    /// The expression after `layout at`.
    pub layout: Option<Expr>,
    pub items: Vec<Item>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContractKind {
    Contract,
    Abstract,
    Interface,
    Library,
}

/// A base contract or a modifier, with its arguments if it has parentheses.
#[derive(Debug)]
pub struct Invocation {
    pub path: Path,
    pub args: Option<Args>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    pub kind: FunctionKind,
    pub name: Option<Ident>,
    pub params: Vec<Variable>,
    pub returns: Vec<Variable>,
    pub visibility: Option<Visibility>,
    pub mutability: Mutability,
    pub is_virtual: bool,
    pub overrides: Option<Vec<Path>>,
    pub modifiers: Vec<Invocation>,
    pub body: Option<Block>,
    /// From the first keyword to the last token before the body.
    pub header: Span,
    pub span: Span,
}

/// As written: a 0.4 constructor that is named after its contract is a `Function`; `function ()` is a `Fallback`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    Constructor,
    Fallback,
    Receive,
    Modifier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    Private,
    Internal,
    Public,
    External,
}

/// 0.4's `constant` on a function is `View`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutability {
    Pure,
    View,
    NonPayable,
    Payable,
}

/// A state variable or a file-level constant.
#[derive(Debug)]
pub struct StateVariable {
    pub ty: TypeName,
    pub name: Ident,
    pub visibility: Option<Visibility>,
    pub storage: Storage,
    pub overrides: Option<Vec<Path>>,
    pub value: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Persistent,
    Transient,
    Immutable,
    Constant,
}

/// A parameter, a local variable or a field.
#[derive(Debug)]
pub struct Variable {
    pub ty: TypeName,
    pub location: Option<DataLocation>,
    pub indexed: bool,
    pub name: Option<Ident>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataLocation {
    Storage,
    Memory,
    Calldata,
}

/// A struct, an event or an error.
#[derive(Debug)]
pub struct Record {
    pub name: Ident,
    pub fields: Vec<Variable>,
    pub anonymous: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Ident,
    pub variants: Vec<Ident>,
    pub span: Span,
}

/// `type Name is Underlying;`
#[derive(Debug)]
pub struct ValueType {
    pub name: Ident,
    pub underlying: TypeName,
    pub span: Span,
}

//! A project's declarations, with names, types and inheritance resolved.

mod callees;
mod declare;
mod inheritance;
mod scope;
mod types;

use std::sync::OnceLock;

use miesc_project::{File, Project};
use miesc_syntax::ast::{self, ContractKind, FunctionKind, Mutability, Name, Storage, Visibility};
use miesc_syntax::{FileId, Loc};
use rustc_hash::FxHashSet;
use semver::Version;

pub(crate) use scope::{FileScope, Members};
pub use scope::{Site, Symbol};
pub use types::{Int, Type};

use crate::arena::{ids, index_by};
use crate::facts::Summaries;
use crate::{ir, lower};

ids!(ContractId, FunctionId, VariableId, StructId, EnumId, ValueTypeId);

pub struct Model<'p> {
    pub project: &'p Project,
    pub contracts: Vec<Contract<'p>>,
    pub functions: Vec<Function<'p>>,
    pub variables: Vec<Variable<'p>>,
    structs: Vec<Struct<'p>>,
    enums: Vec<&'p ast::Enum>,
    value_types: Vec<ValueType<'p>>,
    files: Vec<FileScope<'p>>,
    /// Lets the look-up of a built-in name skip the search through imports.
    top_level_names: FxHashSet<Name>,
    deployers: OnceLock<callees::Deployers>,
}

index_by!('p, Model<'p>:
    ContractId => contracts: Contract<'p>,
    FunctionId => functions: Function<'p>,
    VariableId => variables: Variable<'p>,
    StructId => structs: Struct<'p>,
    EnumId => enums: &'p ast::Enum,
    ValueTypeId => value_types: ValueType<'p>,
);

pub struct Contract<'p> {
    pub id: ContractId,
    pub file: FileId,
    pub ast: &'p ast::Contract,
    /// The contract itself, then its bases from the most derived on.
    pub linearization: Vec<ContractId>,
    /// Bases, direct or not, whose source is missing.
    pub missing_bases: Vec<Name>,
    /// The contracts that name it as a base.
    pub derived: Vec<ContractId>,
    pub functions: Vec<FunctionId>,
    pub variables: Vec<VariableId>,
    members: Members<'p>,
    summaries: OnceLock<Summaries>,
}

pub struct Function<'p> {
    pub id: FunctionId,
    pub site: Site,
    pub ast: &'p ast::Function,
    /// Unlike in the syntax tree, a function named after its contract is a constructor.
    pub kind: FunctionKind,
    pub params: Vec<Type>,
    pub returns: Vec<Type>,
    body: OnceLock<ir::Body>,
}

/// A state variable or a constant.
pub struct Variable<'p> {
    pub id: VariableId,
    pub site: Site,
    pub ast: &'p ast::StateVariable,
    pub ty: Type,
    initializer: OnceLock<ir::Body>,
}

pub struct Struct<'p> {
    pub site: Site,
    pub ast: &'p ast::Record,
    pub fields: Vec<(Name, Type)>,
}

pub struct ValueType<'p> {
    pub site: Site,
    pub ast: &'p ast::ValueType,
}

impl<'p> Model<'p> {
    pub fn build(project: &'p Project) -> Self {
        let mut model = Self::declare(project);
        model.linearize();
        model.resolve_declared_types();
        model
    }

    pub fn file(&self, id: FileId) -> &'p File {
        self.project.file(id)
    }

    pub fn text(&self, loc: Loc) -> &'p str {
        &self.file(loc.file).source.as_str()[loc.span.range()]
    }

    /// Whether some compiler older than `0.minor.patch` can build the file.
    pub fn predates(&self, file: FileId, minor: u64, patch: u64) -> bool {
        self.file(file).versions.allows_below(&Version::new(0, minor, patch))
    }

    /// Lowered on first use, so that the unused bulk of a dependency costs nothing.
    pub fn body(&self, function: FunctionId) -> &ir::Body {
        self[function].body.get_or_init(|| lower::function(self, &self[function]))
    }

    /// A body that returns the value given at the declaration.
    pub fn initializer(&self, variable: VariableId) -> Option<&ir::Body> {
        let variable = &self[variable];
        let value = variable.ast.value.as_ref()?;
        Some(variable.initializer.get_or_init(|| lower::initializer(self, variable.site, value)))
    }

    /// Whether a contract in scope inherits it.
    pub fn is_base(&self, contract: ContractId) -> bool {
        self[contract].derived.iter().any(|&derived| self.file(self[derived].file).in_scope)
    }

    /// Whether a contract is meant to be deployed as it is. A base leaves its set-up and its checks to others.
    pub fn is_final(&self, contract: ContractId) -> bool {
        !self.is_base(contract) && self.is_deployable(contract)
    }

    pub fn in_library(&self, function: FunctionId) -> bool {
        self[function].site.contract.is_none_or(|contract| self[contract].ast.kind == ContractKind::Library)
    }
}

impl Contract<'_> {
    pub fn name(&self) -> &Name {
        &self.ast.name.name
    }

    pub fn site(&self) -> Site {
        Site { file: self.file, contract: Some(self.id) }
    }

    pub fn name_loc(&self) -> Loc {
        Loc::new(self.file, self.ast.name.span)
    }
}

impl Function<'_> {
    pub fn name(&self) -> &str {
        match (self.kind, &self.ast.name) {
            (FunctionKind::Constructor, _) => "constructor",
            (FunctionKind::Receive, _) => "receive",
            (_, Some(name)) => &name.name,
            (_, None) => "fallback",
        }
    }

    pub fn header(&self) -> Loc {
        Loc::new(self.site.file, self.ast.header)
    }

    pub fn loc(&self) -> Loc {
        Loc::new(self.site.file, self.ast.span)
    }

    /// Whether a transaction can start here.
    pub fn is_entry(&self) -> bool {
        self.site.contract.is_some()
            && !matches!(self.kind, FunctionKind::Constructor | FunctionKind::Modifier)
            && !matches!(self.ast.visibility, Some(Visibility::Internal | Visibility::Private))
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.ast.mutability, Mutability::Pure | Mutability::View)
    }

    pub fn is_payable(&self) -> bool {
        self.ast.mutability == Mutability::Payable
    }
}

impl Variable<'_> {
    pub fn name(&self) -> &Name {
        &self.ast.name.name
    }

    pub fn loc(&self) -> Loc {
        Loc::new(self.site.file, self.ast.span)
    }

    pub fn is_constant(&self) -> bool {
        self.ast.storage == Storage::Constant
    }

    pub fn is_public(&self) -> bool {
        self.ast.visibility == Some(Visibility::Public)
    }
}

//! Where a contract keeps its variables, by the rules of solc and with no compiler.

mod placed;
mod slot_values;
mod types;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::model::{ContractId, Site, StructId, Symbol};
use crate::{Model, U256};
use miesc_syntax::Loc;
use miesc_syntax::ast::{self, Storage};
pub use placed::{Placed, PlacedStruct};
use rustc_hash::FxHashMap;
pub use types::{Size, Ty};

use crate::{constant, natspec};

const WORD: u8 = 32;
/// Of structs within structs. It also ends a struct that contains itself.
const MAX_DEPTH: u32 = 256;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the source of its base `{0}` is missing")]
    MissingBase(String),
    #[error("{0} has a syntax error")]
    Syntax(String),
    #[error("the type `{0}` is not declared in any file that was read")]
    UnknownType(String),
    #[error("the value of `{0}` is not known")]
    UnknownNumber(String),
    #[error("it does not fit in storage, or its structs nest more than {MAX_DEPTH} deep")]
    TooLarge,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub slot: U256,
    pub offset: u8,
}

/// A variable, or a field of a struct.
#[derive(Clone, Debug)]
pub struct Item {
    pub name: ast::Name,
    /// The contract that declares it.
    pub owner: Option<ContractId>,
    pub ty: Ty,
    pub start: Position,
    /// Exclusive.
    pub end: Position,
    pub loc: Loc,
}

/// Items in the order of their places.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub items: Vec<Item>,
    pub slots: U256,
}

pub struct Layout {
    pub storage: Record,
    pub transient: Record,
    /// Those that the contract and its bases declare. [`Layouts::placed`] follows the code to all that it uses.
    pub namespaces: Vec<Namespace>,
}

pub struct Namespace {
    /// As `erc7201:example.main`.
    pub id: String,
    pub root: U256,
    /// With slots counted from the root.
    pub record: Rc<Record>,
}

/// Lays out the contracts and structs of one project.
pub struct Layouts<'m> {
    pub model: &'m Model<'m>,
    records: RefCell<FxHashMap<StructId, Result<Rc<Record>>>>,
    depth: Cell<u32>,
}

impl<'m> Layouts<'m> {
    pub fn new(model: &'m Model<'m>) -> Self {
        Self { model, records: RefCell::default(), depth: Cell::new(0) }
    }

    pub fn contract(&self, id: ContractId) -> Result<Layout> {
        let (model, contract) = (self.model, &self.model[id]);
        if let Some(base) = contract.missing_bases.first() {
            return Err(Error::MissingBase(base.to_string()));
        }
        contract.linearization.iter().try_for_each(|&base| self.parsed(model[base].site()))?;
        let base = contract.ast.layout.as_ref().map(|slot| self.number(contract.site(), slot)).transpose()?;
        let in_area = |area| {
            let variables = model.state_variables(id).map(|id| &model[id]).filter(move |it| it.ast.storage == area);
            variables.map(|variable| (variable.name(), variable.site, &variable.ast.ty, variable.loc()))
        };
        Ok(Layout {
            storage: self.place(base.unwrap_or_default(), in_area(Storage::Persistent))?,
            transient: self.place(U256::ZERO, in_area(Storage::Transient))?,
            namespaces: self.namespaces(id)?,
        })
    }

    pub fn record(&self, id: StructId) -> Result<Rc<Record>> {
        if let Some(known) = self.records.borrow().get(&id) {
            return known.clone();
        }
        if self.depth.get() == MAX_DEPTH {
            return Err(Error::TooLarge);
        }
        let (site, fields) = (self.model[id].site, self.model[id].ast.fields.iter());
        let fields =
            fields.filter_map(|it| Some((&it.name.as_ref()?.name, site, &it.ty, Loc::new(site.file, it.span))));
        self.depth.update(|depth| depth + 1);
        let record = self.parsed(site).and_then(|()| self.place(U256::ZERO, fields)).map(Rc::new);
        self.depth.update(|depth| depth - 1);
        self.records.borrow_mut().insert(id, record.clone());
        record
    }

    /// A declaration that did not parse is not in the tree, and would shift the rest unseen.
    fn parsed(&self, site: Site) -> Result<()> {
        let file = self.model.file(site.file);
        if file.errors.is_empty() { Ok(()) } else { Err(Error::Syntax(file.path.clone())) }
    }

    fn place<'a>(
        &self,
        base: U256,
        declared: impl Iterator<Item = (&'a ast::Name, Site, &'a ast::TypeName, Loc)>,
    ) -> Result<Record> {
        let mut next = Position { slot: base, offset: 0 };
        let mut items = Vec::new();
        for (name, site, ty, loc) in declared {
            let ty = self.resolve(site, ty)?;
            let (start, end) = next.fit(self.size(&ty)?).ok_or(Error::TooLarge)?;
            items.push(Item { name: name.clone(), owner: site.contract, ty, start, end, loc });
            next = end;
        }
        Ok(Record { items, slots: next.aligned().ok_or(Error::TooLarge)?.slot - base })
    }

    fn namespaces(&self, contract: ContractId) -> Result<Vec<Namespace>> {
        let mut namespaces = Vec::new();
        for (declaration, id) in self.annotated_structs(contract) {
            if let Some(root) = root_by_formula(&id) {
                namespaces.push(Namespace { id, root, record: self.record(declaration)? });
            }
        }
        Ok(namespaces)
    }

    /// The structs of a contract and its bases that have a storage location, each with it.
    fn annotated_structs(&self, contract: ContractId) -> Vec<(StructId, String)> {
        let model = self.model;
        let mut annotated = Vec::new();
        for base in model[contract].linearization.iter().rev().map(|&base| &model[base]) {
            for item in &base.ast.items {
                if let ast::Item::Struct(ast) = item
                    && let Some(&Symbol::Struct(declaration)) = model.members(base.id, &ast.name.name).first()
                {
                    annotated.extend(self.storage_location(declaration).map(|id| (declaration, id)));
                }
            }
        }
        annotated
    }

    fn storage_location(&self, id: StructId) -> Option<String> {
        let declaration = &self.model[id];
        natspec::tag(self.model, Loc::new(declaration.site.file, declaration.ast.span), "storage-location")
    }
}

/// The first slot of `erc7201:ID` or `erc8042:ID`.
fn root_by_formula(location: &str) -> Option<U256> {
    match location.split_once(':')? {
        ("erc7201", id) => Some(constant::erc7201(id.as_bytes())),
        ("erc8042", id) => Some(constant::keccak(id.as_bytes())),
        _ => None,
    }
}

impl Position {
    /// The start and the end of something that comes next.
    pub fn fit(self, size: Size) -> Option<(Self, Self)> {
        match size {
            Size::Bytes(bytes) => {
                let start = if self.offset + bytes > WORD { self.aligned()? } else { self };
                let end = Self { offset: start.offset + bytes, ..start };
                Some((start, if end.offset == WORD { end.aligned()? } else { end }))
            }
            Size::Slots(slots) => {
                let start = self.aligned()?;
                Some((start, Self { slot: start.slot.checked_add(slots)?, offset: 0 }))
            }
        }
    }

    /// The first start of a slot from here on.
    pub fn aligned(self) -> Option<Self> {
        Some(Self { slot: self.slot.checked_add(U256::from(self.offset.min(1)))?, offset: 0 })
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let slot = if self.slot.bit_len() > 32 { format!("{:#x}", self.slot) } else { self.slot.to_string() };
        f.pad(&if self.offset == 0 { slot } else { format!("{slot}+{}", self.offset) })
    }
}

impl Item {
    /// Room that is kept free for later versions.
    pub fn is_gap(&self) -> bool {
        (self.name == "__gap" || self.name.starts_with("__gap_") || self.name == "______gap")
            && matches!(self.ty, Ty::Array { length: Some(_), .. })
    }
}

impl Record {
    /// The items that share a byte with `other`.
    pub fn overlapping(&self, other: &Item) -> &[Item] {
        let from = &self.items[self.items.partition_point(|item| item.end <= other.start)..];
        &from[..from.partition_point(|item| item.start < other.end)]
    }
}

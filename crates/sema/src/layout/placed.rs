//! Storage whose place the code chooses, and which the compiler's layout therefore does not list.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use miesc_syntax::Loc;

use super::slot_values::{Code, SlotValues};
use super::{Layouts, Record, Result, Size, root_by_formula};
use crate::U256;
use crate::ir::{Builtin, Expr, ExprKind};
use crate::model::{ContractId, FunctionId, StructId, Type};

/// A slot below this is an ordinary variable's, which the layout has already.
const FIRST_HASHED_SLOT: u64 = u32::MAX as u64;

#[derive(Default)]
pub struct Placed {
    pub structs: Vec<PlacedStruct>,
    /// Single slots that it may write, as in `sstore(OWNER_SLOT, owner)`, each with the expression that names it.
    pub slots_written: BTreeMap<U256, Loc>,
    /// Single slots that it reads or writes.
    pub slots_used: BTreeSet<U256>,
    /// The functions that write to a slot which is not a constant, such as the hash of a key.
    pub computing: BTreeSet<FunctionId>,
}

/// `assembly { $.slot := LOCATION }`, or a struct whose annotation promises that.
pub struct PlacedStruct {
    pub declaration: StructId,
    /// From its `@custom:storage-location`, as `erc7201:example.main`.
    pub namespace: Option<String>,
    /// The slot in the code or, if no code places it, in the annotation. `None` if it is not a constant.
    pub root: Option<U256>,
    /// With slots counted from the root.
    pub record: Rc<Record>,
}

/// The slots at which code puts each struct.
type Roots = BTreeMap<StructId, BTreeSet<Option<U256>>>;

impl Layouts<'_> {
    /// Follows the contract's code, into libraries and free functions too.
    pub fn placed(&self, contract: ContractId) -> Result<Placed> {
        let model = self.model;
        let own = [model.effective_functions(contract), model.constructors(contract)].concat();
        let functions = model.reachable(Some(contract), own);
        let values = SlotValues::new(model, contract, &functions);
        let mut placed = Placed::default();
        let mut roots: Roots = self.annotated_structs(contract).into_iter().map(|(id, _)| (id, [].into())).collect();
        for &function in &functions {
            self.parsed(model[function].site)?;
            let code = Code::of(model, function);
            for local in code.body.locals.iter().filter(|local| local.points_to_storage) {
                if let Type::Struct(id) = local.ty
                    && self.storage_location(id).is_some()
                {
                    roots.entry(id).or_default();
                }
            }
            for expr in code.body.exprs() {
                if let Some(slot) = slot_of(expr) {
                    placed.slots_used.extend(values.of(code, slot).into_iter().flatten());
                }
                let Some((slot, pointee)) = slot_assigned(expr) else { continue };
                let slots = values.of(code, slot);
                match pointee.filter(|&id| !self.wraps_one_value(id)) {
                    Some(id) => roots.entry(id).or_default().extend(slots),
                    None => placed.add_writes(function, Loc::new(code.file, slot.span), &slots),
                }
            }
        }
        for (declaration, mut roots) in roots {
            let (namespace, record) = (self.storage_location(declaration), self.record(declaration)?);
            if roots.is_empty() {
                roots.extend(namespace.as_deref().map(root_by_formula));
            }
            let at =
                |root| PlacedStruct { declaration, namespace: namespace.clone(), root, record: Rc::clone(&record) };
            placed.structs.extend(roots.into_iter().map(at));
        }
        Ok(placed)
    }

    /// `struct AddressSlot { address value; }`, which stands for any one slot.
    fn wraps_one_value(&self, id: StructId) -> bool {
        let Ok(record) = self.record(id) else { return false };
        let [only] = &record.items[..] else { return false };
        self.storage_location(id).is_none() && matches!(self.size(&only.ty), Ok(Size::Bytes(_)))
    }
}

impl Placed {
    fn add_writes(&mut self, function: FunctionId, loc: Loc, slots: &[Option<U256>]) {
        for slot in slots {
            match *slot {
                Some(slot) if slot < U256::from(FIRST_HASHED_SLOT) => {}
                Some(slot) => _ = self.slots_written.entry(slot).or_insert(loc),
                None => _ = self.computing.insert(function),
            }
        }
    }
}

/// The number by which an expression addresses persistent storage. `total.slot` is only another name for `total`.
fn slot_of(expr: &Expr) -> Option<&Expr> {
    let ExprKind::Slot { slot, transient: false } = &expr.kind else { return None };
    (!matches!(slot.kind, ExprKind::Builtin(Builtin::Slot, _))).then_some(slot)
}

/// The slot in `sstore(slot, 1)` or in `pointer.slot := slot`, and the struct that the pointer is for.
fn slot_assigned(expr: &Expr) -> Option<(&Expr, Option<StructId>)> {
    let ExprKind::Assign { target, value } = &expr.kind else { return None };
    match &target.ty {
        &Type::Struct(id) => Some((slot_of(value)?, Some(id))),
        pointee if pointee.is_reference() => Some((slot_of(value)?, None)),
        _ => Some((slot_of(target)?, None)),
    }
}

//! What a piece of code may change, read off its text with no regard to conditions.

use rustc_hash::FxHashSet;

use super::*;
use crate::model::ContractId;

/// Variables are laid out from slot zero on, and hashes lie far above.
const MAX_PLAIN_SLOT_BITS: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Footprint {
    pub(crate) storage: StorageWrites,
    pub(crate) memory: MemoryWrites,
    /// It makes an outside call that may change state.
    pub(crate) calls_out: bool,
    pub(crate) delegates: bool,
    pub(crate) callees: Vec<Callee>,
    /// `new Pool(token)`
    pub(crate) created: Vec<ContractId>,
    /// The functions of other contracts that it calls, where they may change state.
    pub(crate) outside_callees: Vec<FunctionId>,
    /// The functions that it uses as values, as in `handler = settle`.
    pub(crate) function_values: Vec<Callee>,
    /// Each assignment that may put a function in storage: the variable and the function, where they are named.
    pub(crate) stored_functions: Vec<(Option<VariableId>, Option<Callee>)>,
}

#[derive(Debug, Default)]
pub(crate) struct StorageWrites {
    /// `total = 1`, `held[a] = 1`
    pub(crate) variables: FxHashSet<VariableId>,
    /// `account.debt = 1`
    pub(crate) fields: FxHashSet<Name>,
    /// `delete pool.accounts[a]`, which changes every field within.
    pub(crate) whole_fields: FxHashSet<Name>,
    /// `list[i] = 1`, where `list` is a storage pointer.
    pub(crate) elements: bool,
    /// `sstore(slot, 1)`
    pub(crate) slots: bool,
    pub(crate) anything: bool,
}

impl StorageWrites {
    pub(crate) fn anything() -> Self {
        Self { anything: true, ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.fields.is_empty() && !(self.elements || self.slots || self.anything)
    }

    pub(crate) fn include(&mut self, other: &Self) {
        self.variables.extend(&other.variables);
        self.fields.extend(other.fields.iter().cloned());
        self.whole_fields.extend(other.whole_fields.iter().cloned());
        self.elements |= other.elements;
        self.slots |= other.slots;
        self.anything |= other.anything;
    }
}

impl Body {
    pub(crate) fn footprint(&self) -> &Footprint {
        self.footprint.get_or_init(|| {
            let mut exprs = self.exprs();
            self.base_arguments.iter().flat_map(|(_, args)| args).for_each(|arg| arg.collect(&mut exprs));
            let mut footprint = Footprint::of(self, &exprs);
            footprint.callees.extend(self.modifiers.iter().filter_map(|it| it.function).map(Callee::Virtual));
            footprint
        })
    }
}

impl Footprint {
    pub(crate) fn of(body: &Body, exprs: &[&Expr]) -> Self {
        let mut footprint = Self::default();
        exprs.iter().for_each(|expr| footprint.add(body, expr));
        footprint
    }

    fn add(&mut self, body: &Body, expr: &Expr) {
        match &expr.kind {
            ExprKind::Assign { target, value } => self.add_write(body, target, Some(value)),
            ExprKind::Push(target, value) => self.add_write(body, target, value.as_deref()),
            ExprKind::Update { target, .. } | ExprKind::Delete(target) | ExprKind::Pop(target) => {
                self.add_write(body, target, None);
            }
            ExprKind::Internal(callee, _) => self.callees.push(*callee),
            ExprKind::Function(callee) => self.function_values.push(*callee),
            ExprKind::Indirect(..) => {
                (self.storage.anything, self.memory.anything, self.calls_out) = (true, true, true);
            }
            ExprKind::External(call) => {
                let is_view = matches!(call.payload, Payload::Named { read_only: true, .. });
                self.calls_out |= call.kind != CallKind::Static && !is_view;
                self.delegates |= call.kind == CallKind::Delegate;
                match (&call.payload, &expr.ty) {
                    (_, &Type::Contract(created)) if call.kind == CallKind::Create => self.created.push(created),
                    (Payload::Named { declaration, .. }, _) if !is_view => self.outside_callees.extend(declaration),
                    _ => {}
                }
                if let Some(output) = call.output.as_ref().filter(|it| !body.variables_behind(it).is_empty()) {
                    self.memory.add_store(body, output);
                }
            }
            ExprKind::Effect(
                Effect::MemoryStore | Effect::MemoryCopy | Effect::CalldataCopy | Effect::ReturnData,
                operands,
            ) => operands.iter().take(1).for_each(|address| self.memory.add_store(body, address)),
            _ => {}
        }
    }

    fn add_write(&mut self, body: &Body, target: &Expr, value: Option<&Expr>) {
        let base = target.base();
        let variable = match &base.kind {
            ExprKind::Tuple(targets) => {
                return targets.iter().flatten().for_each(|target| self.add_write(body, target, value));
            }
            ExprKind::Slot { slot, transient } => return self.add_slot_write(body, slot, *transient),
            ExprKind::Local(local) if !body[*local].points_to_storage => {
                return self.memory.add_assignment(*local, target);
            }
            ExprKind::State(variable) => Some(*variable),
            _ => None,
        };
        // `pointer = lists[a]` moves the pointer, and `pointer.push(1)` writes through it.
        let moves_pointer = matches!(target.kind, ExprKind::Local(_))
            && value.is_some_and(|value| value.ty == target.ty || matches!(value.kind, ExprKind::Slot { .. }));
        if moves_pointer {
            return;
        }
        let fields = fields_on_the_way(target);
        match (fields.first(), variable) {
            (Some(&innermost), _) if target.ty.is_reference() => {
                self.storage.whole_fields.insert(innermost.clone());
            }
            (Some(_), _) => {}
            (None, Some(variable)) => {
                self.storage.variables.insert(variable);
            }
            (None, None) => self.storage.elements = true,
        }
        self.storage.fields.extend(fields.first().copied().cloned());
        match value {
            Some(Expr { kind: ExprKind::Function(callee), .. }) => {
                self.stored_functions.push((variable, Some(*callee)));
            }
            Some(value) if may_hold_function(&value.ty) => self.stored_functions.push((variable, None)),
            _ => {}
        }
    }

    /// `sstore(0, 1)` and `sstore(total.slot, 1)` write variables, and whatever is packed with them.
    /// So may `sstore(slot, 1)` in a helper that is given the slot.
    fn add_slot_write(&mut self, body: &Body, slot: &Expr, transient: bool) {
        let is_plain = match slot.kind {
            ExprKind::Const(number) => is_plain_slot(number),
            ExprKind::Local(local) => !transient && body.main.params.contains(&local),
            _ => false,
        };
        self.storage.slots = true;
        self.storage.anything |= is_plain || body.takes_slots;
    }
}

pub(crate) fn is_plain_slot(number: U256) -> bool {
    number.bit_len() <= MAX_PLAIN_SLOT_BITS
}

/// The innermost first.
pub(super) fn fields_on_the_way(target: &Expr) -> Vec<&Name> {
    let parts = std::iter::successors(Some(target), |part| match &part.kind {
        ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Length(base) => Some(base),
        _ => None,
    });
    parts.filter_map(|part| if let ExprKind::Field(_, name) = &part.kind { Some(name) } else { None }).collect()
}

fn may_hold_function(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } => may_hold_function(element),
        _ => matches!(ty, Type::Function { .. } | Type::Struct(_) | Type::Tuple(_)),
    }
}

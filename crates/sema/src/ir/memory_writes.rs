//! What a piece of code may change in memory, read off its text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::fields_on_the_way;
use super::*;
use crate::model::Model;

/// Structs that nest deeper than this are taken to change.
const MAX_NESTING: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct MemoryWrites {
    /// `order.amount = 1`
    fields: FxHashSet<Name>,
    /// Any part of a value of these types may change: `list[i] = 1`, `mstore(add(order, 32), 1)`.
    types: Vec<Type>,
    /// `mstore(list, 1)`
    pub(crate) lengths: bool,
    /// Its own variables that it assigns a part of.
    pub(crate) locals: Vec<LocalId>,
    /// `mstore(address, 1)`
    pub(crate) words: bool,
    /// It calls a function value.
    pub(super) anything: bool,
}

/// By word: the structs and arrays that it may point into, as after `let field := add(order, 32)`.
pub(super) type Pointers = FxHashMap<LocalId, Vec<LocalId>>;

impl MemoryWrites {
    pub(crate) fn include(&mut self, other: &Self) {
        self.fields.extend(other.fields.iter().cloned());
        other.types.iter().for_each(|ty| self.add_type(ty));
        self.lengths |= other.lengths;
        self.words |= other.words;
        self.anything |= other.anything;
    }

    pub(crate) fn leaves_variables_alone(&self) -> bool {
        self.fields.is_empty() && self.types.is_empty() && !self.anything
    }

    pub(crate) fn may_assign_field(&self, owner: &Type, field: &Name) -> bool {
        self.anything || self.fields.contains(field) || self.types.contains(owner)
    }

    /// Whether something within a value of this type may change, under whatever name.
    pub(crate) fn may_reach_into(&self, model: &Model, ty: &Type) -> bool {
        self.reaches(model, ty, MAX_NESTING)
    }

    fn reaches(&self, model: &Model, ty: &Type, depth: usize) -> bool {
        match ty {
            _ if !ty.is_reference() => false,
            _ if depth == 0 || self.anything || self.types.contains(ty) => true,
            Type::Array { element, .. } => self.reaches(model, element, depth - 1),
            Type::Struct(id) => {
                let mut fields = model[*id].fields.iter();
                fields.any(|(name, ty)| self.fields.contains(name) || self.reaches(model, ty, depth - 1))
            }
            _ => false,
        }
    }

    pub(super) fn add_assignment(&mut self, local: LocalId, target: &Expr) {
        match &target.kind {
            ExprKind::Local(_) => return,
            ExprKind::Index(list, _) | ExprKind::Length(list) => self.add_type(&list.ty),
            _ => {}
        }
        self.locals.push(local);
        self.fields.extend(fields_on_the_way(target).into_iter().cloned());
    }

    pub(super) fn add_store(&mut self, body: &Body, address: &Expr) {
        self.words = true;
        for local in body.variables_behind(address) {
            let ty = &body[local].ty;
            self.add_type(ty);
            if !ty.has_dynamic_length() {
                self.locals.push(local);
            } else if matches!(address.kind, ExprKind::Local(start) if start == local) {
                self.lengths = true;
            }
        }
    }

    fn add_type(&mut self, ty: &Type) {
        if !self.types.contains(ty) {
            self.types.push(ty.clone());
        }
    }
}

impl Body {
    /// The structs and arrays that an address in assembly may lie in: the `order` of `add(order, 32)`.
    pub(crate) fn variables_behind(&self, address: &Expr) -> Vec<LocalId> {
        self.pointed_into(address, self.pointers.get_or_init(|| self.find_pointers()))
    }

    fn find_pointers(&self) -> Pointers {
        let mut pointers = Pointers::default();
        for stmt in self.stmts() {
            let (word, value) = match &stmt.kind {
                StmtKind::Declare(locals, Some(value)) if let &[Some(local)] = locals.as_slice() => (local, value),
                StmtKind::Eval(Expr { kind: ExprKind::Assign { target, value }, .. })
                    if let ExprKind::Local(local) = target.kind =>
                {
                    (local, &**value)
                }
                _ => continue,
            };
            let targets = self.pointed_into(value, &pointers);
            if !targets.is_empty() {
                let known = pointers.entry(word).or_default();
                known.extend(targets);
                known.sort();
                known.dedup();
            }
        }
        pointers
    }

    fn pointed_into(&self, address: &Expr, pointers: &Pointers) -> Vec<LocalId> {
        match &address.kind {
            ExprKind::Local(local) if self[*local].points_to_memory() => vec![*local],
            ExprKind::Local(local) => pointers.get(local).cloned().unwrap_or_default(),
            ExprKind::Binary(BinaryOp::Add, _, left, right) => {
                [self.pointed_into(left, pointers), self.pointed_into(right, pointers)].concat()
            }
            ExprKind::Binary(BinaryOp::Sub, _, start, _) => self.pointed_into(start, pointers),
            _ => Vec::new(),
        }
    }
}

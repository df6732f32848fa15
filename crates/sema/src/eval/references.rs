//! Structs and arrays in memory, which several variables may refer to. Storage and call data are copied on the way in.

use super::assign::Target;
use super::*;
use crate::ir::{Expr, ExprKind, LocalId};

/// A variable's whole value, or the part of it that these keys lead to.
#[derive(Clone)]
pub(super) struct Reference {
    pub(super) local: LocalId,
    pub(super) keys: Vec<TermId>,
}

/// `Item memory item = items[i];`
#[derive(Clone)]
pub(super) struct Alias {
    local: LocalId,
    of: Reference,
    /// Neither side can have been pointed elsewhere since.
    is_certain: bool,
}

impl<'m> Evaluator<'m, '_> {
    /// An expression's value, and the variables whose memory it may be part of.
    pub(super) fn eval_with_references(&mut self, expr: &'m Expr) -> (TermId, Vec<Reference>) {
        if !expr.ty.is_reference() {
            return (self.eval(expr), Vec::new());
        }
        if self.memory_variable(expr.base()).is_some() && !matches!(expr.kind, ExprKind::Local(_)) {
            let target = self.target(expr);
            let value = self.current(&target, expr.span);
            let value = self.terms().refine(value, (&expr.ty).into());
            self.spell(value, expr);
            return (value, if let Target::Local(reference) = target { vec![reference] } else { Vec::new() });
        }
        let sides = if let ExprKind::Choice(parts) = &expr.kind { &parts[1..] } else { std::slice::from_ref(expr) };
        let locals = sides.iter().filter_map(|side| self.memory_variable(side));
        let references = locals.map(|local| Reference { local, keys: Vec::new() }).collect();
        (self.eval(expr), references)
    }

    fn memory_variable(&self, expr: &Expr) -> Option<LocalId> {
        let ExprKind::Local(local) = expr.kind else { return None };
        self.activation.body[local].points_to_memory().then_some(local)
    }

    /// Notes that a variable was just set to one of these.
    pub(super) fn alias(&mut self, local: LocalId, references: Vec<Reference>) {
        let body = self.activation.body;
        if !body[local].points_to_memory() {
            return;
        }
        let is_only = references.len() == 1 && !body[local].is_reassigned;
        let aliases = &mut self.activation.aliases;
        aliases.retain(|alias| alias.local != local || body[local].is_reassigned);
        for of in references.into_iter().filter(|of| of.local != local) {
            aliases.push(Alias { local, is_certain: is_only && !body[of.local].is_reassigned, of });
        }
    }

    /// Changes part of a variable's memory, for every variable that refers to it.
    pub(super) fn edit(&mut self, local: LocalId, keys: &[TermId], value: TermId) {
        let variable = &mut self.state.locals[local.index()];
        *variable = replace(&mut self.trace.terms, *variable, keys, value);
        if self.activation.aliases.is_empty() {
            return;
        }
        let mut changed = vec![local];
        let mut next = 0;
        while let Some(&source) = changed.get(next) {
            next += 1;
            for Alias { local: alias, of, is_certain } in self.activation.aliases.clone() {
                let (whole, part) = (self.state.locals[of.local.index()], self.state.locals[alias.index()]);
                let (other, new) = if alias == source && !changed.contains(&of.local) {
                    (of.local, replace(self.terms(), whole, &of.keys, part))
                } else if of.local == source && !changed.contains(&alias) {
                    (alias, of.keys.iter().fold(whole, |whole, &key| self.terms().part(whole, key)))
                } else {
                    continue;
                };
                // `items[i] = other` leaves `item` with the struct that was there.
                let is_replaced = of.local == local && (1..=of.keys.len()).contains(&keys.len());
                let old = self.state.locals[other.index()];
                self.state.locals[other.index()] = if is_certain && !is_replaced { new } else { self.either(new, old) };
                changed.push(other);
            }
        }
    }

    /// What a callee wrote into an argument shows in the caller.
    pub(super) fn write_back(&mut self, references: &[Reference], value: TermId, is_certain: bool) {
        for Reference { local, keys } in references {
            let old = keys.iter().fold(self.state.locals[local.index()], |whole, &key| self.terms().part(whole, key));
            let value = if is_certain && references.len() == 1 { value } else { self.either(value, old) };
            self.edit(*local, keys, value);
        }
    }

    /// `mstore(list, 3)` and `mstore(add(order, 32), 1)` change what a variable refers to.
    pub(super) fn overwrite_referenced(&mut self, address: &Expr, value: TermId) {
        let start = address.start_of_address();
        let Some(local) = self.memory_variable(start) else { return };
        let old = self.state.locals[local.index()];
        let is_new = matches!(self.trace.terms[old], Term::Apply(crate::ir::Builtin::Allocate, _));
        if start.ty.has_dynamic_length() && std::ptr::eq(start, address) && (is_new || self.has_known_parts(old)) {
            self.edit(local, &[TermId::LENGTH], value);
        } else if !start.ty.has_dynamic_length() {
            let new = self.unknown(vec![old, value]);
            self.edit(local, &[], new);
        }
    }

    /// Whether a struct or an array was built or assigned to here, so that reading a part of it may give a constant.
    pub(super) fn has_known_parts(&self, value: TermId) -> bool {
        let terms = &self.trace.terms;
        matches!(terms[terms.unfolded(value)], Term::Const(_) | Term::With(..) | Term::Tuple(_) | Term::Choice(..))
    }

    fn either(&mut self, first: TermId, second: TermId) -> TermId {
        let which = self.unknown(Vec::new());
        self.terms().choice(which, first, second)
    }
}

fn replace(terms: &mut Terms, whole: TermId, keys: &[TermId], value: TermId) -> TermId {
    let Some((&key, deeper)) = keys.split_first() else { return value };
    let part = if deeper.is_empty() { TermId::ZERO } else { terms.part(whole, key) };
    let part = replace(terms, part, deeper, value);
    terms.intern(Term::With(whole, key, part))
}

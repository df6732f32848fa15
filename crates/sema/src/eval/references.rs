//! Structs and arrays in memory, which several variables may refer to. Storage and call data are copied on the way in.

use super::assign::Target;
use super::*;
use crate::U256;
use crate::ir::{Builtin, Expr, ExprKind, LocalId};

/// How deep within an argument a function's result is looked for.
const MAX_NESTING: usize = 2;

/// A variable's whole value, or the part of it that these keys lead to.
#[derive(Clone)]
pub(super) struct Reference {
    pub(super) local: LocalId,
    pub(super) keys: Vec<TermId>,
}

impl Reference {
    pub(super) fn whole(local: LocalId) -> Self {
        Self { local, keys: Vec::new() }
    }
}

/// Memory that a value has in common with a variable, as `Box(item)` has with `item`.
#[derive(Clone)]
pub(super) struct Shared {
    /// These lead from the value to the part that it shares.
    keys: Vec<TermId>,
    with: Reference,
    is_certain: bool,
}

/// Two names for one struct or array, as after `Item memory item = items[i];`
#[derive(Clone)]
pub(super) struct Alias {
    name: Reference,
    of: Reference,
    /// Neither side can have been pointed elsewhere since.
    is_certain: bool,
}

impl<'m> Evaluator<'m, '_> {
    /// An expression's value, and the memory that it may have in common with variables.
    pub(super) fn eval_with_shared(&mut self, expr: &'m Expr) -> (TermId, Vec<Shared>) {
        if !expr.ty.is_reference() && !matches!(expr.ty, Type::Tuple(_)) {
            return (self.eval(expr), Vec::new());
        }
        if self.memory_variable(expr.base()).is_none() {
            let value = self.eval(expr);
            return (value, self.maybe_shared(expr, value));
        }
        let target = self.target(expr);
        let value = self.current(&target, expr.span);
        let value = self.terms().refine(value, (&expr.ty).into());
        self.spell(value, expr);
        let Target::Local(with) = target else { return (value, Vec::new()) };
        (value, vec![Shared { keys: Vec::new(), with, is_certain: true }])
    }

    fn maybe_shared(&mut self, expr: &Expr, value: TermId) -> Vec<Shared> {
        let mut found = Vec::new();
        match &expr.kind {
            ExprKind::Choice(parts) => parts[1..].iter().for_each(|side| found.extend(self.maybe_shared(side, value))),
            ExprKind::Assign { target, .. } => return self.maybe_shared(target, value),
            ExprKind::Record(fields) => {
                for (name, field) in fields.iter().filter(|(_, field)| field.ty.is_reference()) {
                    let key = self.terms().intern(Term::Field(name.clone()));
                    found.extend(self.shared_by_part(field, value, key));
                }
            }
            ExprKind::Tuple(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    let Some(part) = part.as_ref().filter(|part| part.ty.is_reference()) else { continue };
                    let key = self.terms().number(U256::from(index));
                    found.extend(self.shared_by_part(part, value, key));
                }
            }
            ExprKind::Internal(_, args) | ExprKind::Indirect(_, args) => {
                return self.handed_back(args, &expr.ty, value);
            }
            _ => found.extend(self.reference(expr).map(|with| Shared { keys: Vec::new(), with, is_certain: false })),
        }
        found
    }

    fn shared_by_part(&mut self, expr: &Expr, whole: TermId, key: TermId) -> Vec<Shared> {
        let part = self.terms().part(whole, key);
        let mut found = self.maybe_shared(expr, part);
        found.iter_mut().for_each(|shared| shared.keys.insert(0, key));
        found
    }

    /// `find(items, id)` may give one of `items` itself.
    fn handed_back(&mut self, args: &[Expr], returns: &Type, result: TermId) -> Vec<Shared> {
        let mut found = Vec::new();
        if let Type::Tuple(types) = returns {
            for (index, ty) in types.iter().enumerate().filter(|(_, ty)| ty.is_reference()) {
                let (key, part) = (self.terms().number(U256::from(index)), self.terms().component(result, index));
                found.extend(self.handed_back(args, ty, part).into_iter().map(|it| Shared { keys: vec![key], ..it }));
            }
            return found;
        }
        for arg in args.iter().filter(|arg| arg.ty.is_reference()) {
            let Some(argument) = self.reference(arg) else { continue };
            for with in self.parts_of_type(argument, &arg.ty, returns, MAX_NESTING) {
                let is_element = with.keys.iter().any(|&key| matches!(self.trace.terms[key], Term::Unknown(..)));
                if is_element || matches!(self.trace.terms[result], Term::Choice(..)) || self.value_of(&with) == result
                {
                    found.push(Shared { keys: Vec::new(), with, is_certain: false });
                }
            }
        }
        found
    }

    fn parts_of_type(&mut self, whole: Reference, ty: &Type, wanted: &Type, depth: usize) -> Vec<Reference> {
        if ty == wanted {
            return vec![whole];
        }
        let (model, mut parts) = (self.model, Vec::new());
        match ty {
            _ if depth == 0 => {}
            Type::Array { element, .. } if element.is_reference() => parts.push((self.unknown(Vec::new()), &**element)),
            Type::Struct(id) => {
                for (name, ty) in model[*id].fields.iter().filter(|(_, ty)| ty.is_reference()) {
                    parts.push((self.terms().intern(Term::Field(name.clone())), ty));
                }
            }
            _ => {}
        }
        let mut found = Vec::new();
        for (key, ty) in parts {
            let part = Reference { local: whole.local, keys: [&whole.keys[..], &[key]].concat() };
            found.extend(self.parts_of_type(part, ty, wanted, depth - 1));
        }
        found
    }

    /// Of an expression that has been evaluated already, so its indices are left unknown.
    fn reference(&mut self, expr: &Expr) -> Option<Reference> {
        let (ExprKind::Field(base, _) | ExprKind::Index(base, _)) = &expr.kind else {
            return self.memory_variable(expr).map(Reference::whole);
        };
        let mut reference = self.reference(base)?;
        reference.keys.push(match &expr.kind {
            ExprKind::Field(_, name) => self.terms().intern(Term::Field(name.clone())),
            _ => self.unknown(Vec::new()),
        });
        Some(reference)
    }

    fn memory_variable(&self, expr: &Expr) -> Option<LocalId> {
        let ExprKind::Local(local) = expr.kind else { return None };
        self.activation.body[local].points_to_memory().then_some(local)
    }

    pub(super) fn value_of(&mut self, reference: &Reference) -> TermId {
        part_at(&mut self.trace.terms, self.state.locals[reference.local.index()], &reference.keys)
    }

    /// What one of several values that are assigned together shares.
    pub(super) fn shared_by_component(&mut self, shared: &[Shared], index: usize) -> Vec<Shared> {
        if shared.is_empty() {
            return Vec::new();
        }
        let key = self.terms().number(U256::from(index));
        let own = shared.iter().filter(|shared| shared.keys.first() == Some(&key));
        own.map(|shared| Shared { keys: shared.keys[1..].to_vec(), ..shared.clone() }).collect()
    }

    /// Notes that a variable, or a part of one, was just set to a value that shares this memory.
    pub(super) fn alias(&mut self, target: &Reference, shared: Vec<Shared>) {
        let (body, local) = (self.activation.body, target.local);
        if !body[local].points_to_memory() {
            return;
        }
        let is_declaration = target.keys.is_empty() && !body[local].is_reassigned;
        let aliases = &mut self.activation.aliases;
        aliases.retain(|alias| alias.name.local != local || !is_declaration);
        for Shared { keys, with, is_certain } in shared.into_iter().filter(|shared| shared.with.local != local) {
            let is_certain = is_certain && is_declaration && !body[with.local].is_reassigned;
            let name = Reference { local, keys: [&target.keys[..], &keys].concat() };
            aliases.push(Alias { name, of: with, is_certain });
        }
    }

    /// `items[i] = other` puts another struct there, and leaves `item` with the one that was.
    pub(super) fn assign_part(&mut self, part: &Reference, value: TermId) {
        let is_cut_off = |side: &Reference| side.local == part.local && side.keys.len() >= part.keys.len();
        let aliases = std::mem::take(&mut self.activation.aliases);
        let (mut cut_off, others): (Vec<_>, _) =
            aliases.into_iter().partition(|alias| is_cut_off(&alias.name) || is_cut_off(&alias.of));
        self.activation.aliases = others;
        let before = self.state.locals[part.local.index()];
        self.edit(part.local, &part.keys, value);
        for alias in &mut cut_off {
            let side = if is_cut_off(&alias.name) { &alias.name } else { &alias.of };
            let is_untouched = part_at(self.terms(), before, &side.keys) == self.value_of(side);
            alias.is_certain &= is_untouched;
        }
        self.activation.aliases.append(&mut cut_off);
    }

    /// Changes part of a variable's memory, for every variable that refers to it.
    pub(super) fn edit(&mut self, local: LocalId, keys: &[TermId], value: TermId) {
        let before = self.state.locals[local.index()];
        self.state.locals[local.index()] = replace(self.terms(), before, keys, value);
        if self.activation.aliases.is_empty() {
            return;
        }
        let aliases = std::mem::take(&mut self.activation.aliases);
        let mut changed = vec![(local, before)];
        let mut next = 0;
        while let Some(&(source, before)) = changed.get(next) {
            next += 1;
            for Alias { name, of, is_certain } in &aliases {
                let (from, to) = if name.local == source { (name, of) } else { (of, name) };
                if from.local != source || changed.iter().any(|&(done, _)| done == to.local) {
                    continue;
                }
                let (old, part) = (self.state.locals[to.local.index()], self.value_of(from));
                if part != part_at(self.terms(), before, &from.keys) {
                    let new = replace(self.terms(), old, &to.keys, part);
                    self.state.locals[to.local.index()] = if *is_certain { new } else { self.either(new, old) };
                    changed.push((to.local, old));
                }
            }
        }
        self.activation.aliases = aliases;
    }

    /// What a callee wrote into an argument shows in the caller.
    pub(super) fn write_back(&mut self, shared: &[Shared], argument: TermId, is_same_memory: bool) {
        for Shared { keys, with, is_certain } in shared {
            let (old, new) = (self.value_of(with), part_at(self.terms(), argument, keys));
            if new != old {
                let value = if is_same_memory && *is_certain { new } else { self.either(new, old) };
                self.edit(with.local, &with.keys, value);
            }
        }
    }

    /// An argument as it is once the caller's variables have changed.
    pub(super) fn read_back(&mut self, shared: &[Shared], mut argument: TermId) -> TermId {
        for Shared { keys, with, is_certain } in shared {
            let part = self.value_of(with);
            let new = replace(self.terms(), argument, keys, part);
            argument = if *is_certain { new } else { self.either(new, argument) };
        }
        argument
    }

    /// `mstore(list, 3)` and `mstore(add(order, 32), 1)` change what a variable refers to.
    pub(super) fn overwrite_referenced(&mut self, address: &Expr, value: TermId) {
        let body = self.activation.body;
        for local in body.variables_behind(address) {
            let old = self.state.locals[local.index()];
            if !body[local].ty.has_dynamic_length() {
                let new = self.unknown(vec![old, value]);
                self.edit(local, &[], new);
            } else if self.memory_variable(address).is_some() {
                if self.has_known_length(old) {
                    self.edit(local, &[TermId::LENGTH], value);
                }
            } else if self.has_known_parts(old) {
                let index = self.unknown(Vec::new());
                self.edit(local, &[index], value);
            }
        }
    }

    /// Whether a struct or an array was built or assigned to here, so that reading a part of it may give a constant.
    pub(super) fn has_known_parts(&self, value: TermId) -> bool {
        let terms = &self.trace.terms;
        matches!(terms[terms.unfolded(value)], Term::Const(_) | Term::With(..) | Term::Tuple(_) | Term::Choice(..))
    }

    pub(super) fn has_known_length(&self, list: TermId) -> bool {
        matches!(self.trace.terms[list], Term::Apply(Builtin::Allocate, _)) || self.has_known_parts(list)
    }

    fn either(&mut self, first: TermId, second: TermId) -> TermId {
        let which = self.unknown(Vec::new());
        self.terms().choice(which, first, second)
    }
}

/// `merge(item, item)` and `settle(box, box.item)` give the callee two names for one struct.
pub(super) fn aliases_among(params: &[LocalId], args: &[inline::Argument]) -> Vec<Alias> {
    let mut given = Vec::new();
    for (&param, (_, shared)) in params.iter().zip(args) {
        given.extend(shared.iter().filter(|shared| shared.keys.is_empty()).map(|shared| (param, &shared.with)));
    }
    let mut aliases = Vec::new();
    for &(inner, part) in &given {
        for &(outer, whole) in given.iter().filter(|&&(outer, whole)| outer != inner && whole.local == part.local) {
            if let Some(keys) = part.keys.strip_prefix(whole.keys.as_slice()) {
                let of = Reference { local: outer, keys: keys.to_vec() };
                aliases.push(Alias { name: Reference::whole(inner), of, is_certain: false });
            }
        }
    }
    aliases
}

fn part_at(terms: &mut Terms, whole: TermId, keys: &[TermId]) -> TermId {
    keys.iter().fold(whole, |whole, &key| terms.part(whole, key))
}

fn replace(terms: &mut Terms, whole: TermId, keys: &[TermId], value: TermId) -> TermId {
    let Some((&key, deeper)) = keys.split_first() else { return value };
    let part = if deeper.is_empty() { TermId::ZERO } else { terms.part(whole, key) };
    let part = replace(terms, part, deeper, value);
    terms.intern(Term::With(whole, key, part))
}

//! Storage that assembly addresses by slot, as the variables and fields that lie there.

use miesc_syntax::Span;
use miesc_syntax::ast::Storage;

use super::*;
use crate::U256;
use crate::ir::{Builtin, Expr, is_plain_slot};
use crate::layout::{Item, Layout, Record};
use crate::model::{Int, Type};
use crate::term::{Op, Origin};

const WORD_BITS: usize = 256;

/// Something that lies in a slot, perhaps beside others.
#[derive(Clone)]
pub(super) struct Occupant {
    place: TermId,
    ty: Type,
    /// In bits, from the low end of the word.
    start: usize,
    width: usize,
}

impl Occupant {
    fn whole(place: TermId, ty: Type) -> Vec<Self> {
        vec![Self { place, ty, start: 0, width: WORD_BITS }]
    }
}

impl<'m> Evaluator<'m, '_> {
    /// `variable.slot`
    pub(super) fn slot_of(&mut self, variable: &'m Expr) -> TermId {
        let place = self.locate(variable);
        self.slot_types.insert(place, variable.ty.clone());
        self.terms().intern(Term::Apply(Builtin::Slot, [place].into()))
    }

    /// `variable.offset`
    pub(super) fn offset_of(&mut self, variable: &'m Expr) -> TermId {
        let place = self.locate(variable);
        match self.position(place) {
            Some((_, offset)) => self.terms().number(U256::from(offset)),
            None => self.terms().intern(Term::Apply(Builtin::Offset, [place].into())),
        }
    }

    /// The place that `pointer.slot := slot` makes a pointer of this type refer to.
    pub(super) fn pointer_to(&mut self, slot: TermId, ty: &Type) -> TermId {
        if let Some(place) = self.place_with_slot(slot) {
            return place;
        }
        match self.app_storage {
            Some(variable) if slot == TermId::ZERO && self.model[variable].ty == *ty => {
                self.terms().intern(Term::State(variable))
            }
            _ => self.terms().intern(Term::Slot { slot, transient: false }),
        }
    }

    /// Facets each declare `AppStorage s` as their first variable, and so mean the same one.
    pub(super) fn is_app_storage(&self, variable: VariableId) -> bool {
        let is_same = |shared: VariableId| self.model[shared].ty == self.model[variable].ty;
        !self.trace.facets.is_empty() && self.app_storage.is_some_and(is_same)
    }

    /// What `sload` and `sstore` reach. A slot that no declaration explains is a place of its own.
    pub(super) fn occupants(&mut self, slot: TermId, transient: bool, expr: &Expr) -> Vec<Occupant> {
        let known = self.declared_at(slot, transient).filter(|occupants| !occupants.is_empty());
        known.unwrap_or_else(|| {
            let numbered = || Term::Slot { slot, transient };
            let place = self.place_with_slot(slot).unwrap_or_else(|| self.terms().intern(numbered()));
            self.spell(place, expr);
            Occupant::whole(self.terms().refine(place, (&Type::WORD).into()), Type::WORD)
        })
    }

    pub(super) fn read_slot(&mut self, occupants: &[Occupant], span: Span) -> TermId {
        let mut word = TermId::ZERO;
        for occupant in occupants {
            let mut value = self.read(occupant.place, span);
            let terms = self.terms();
            if matches!(occupant.ty, Type::Int(Int { signed: true, .. })) && occupant.width < WORD_BITS {
                value = terms.narrow(Int::unsigned(occupant.width as u16), value);
            }
            let distance = terms.number(U256::from(occupant.start));
            let shifted = terms.arithmetic(Op::Shl, value, distance);
            word = terms.arithmetic(Op::BitOr, shifted, word);
        }
        word
    }

    /// `sstore(fee.slot, x)` also overwrites the `owner` that is packed with `fee`, unless `x` keeps its bits.
    pub(super) fn write_slot(&mut self, occupants: &[Occupant], word: TermId, span: Span) {
        for occupant in occupants {
            let mut value = self.terms().bits(word, occupant.start, occupant.width);
            if let Type::Int(int @ Int { signed: true, bits: ..256 }) = occupant.ty {
                value = self.terms().narrow(int, value);
            }
            if occupants.len() == 1 || value != self.load(occupant.place) {
                self.forget_for_chosen_slot(occupant.place);
                self.store(occupant.place, value, false, span);
            }
        }
    }

    /// `sstore(slot, 1)` may hit any variable, if `slot` is neither a constant nor a hash.
    fn forget_for_chosen_slot(&mut self, place: TermId) {
        let terms = &self.trace.terms;
        if let Term::Slot { slot, .. } = terms[place]
            && terms.constant(slot).is_none()
            && !terms.origin(slot).contains(Origin::HASHED)
        {
            self.forget_everything();
        }
    }

    /// After `pointer.slot := 1`, a write through the pointer hits the variables that lie there.
    pub(super) fn forget_for_overlay(&mut self, place: TermId) {
        let terms = &self.trace.terms;
        if let Term::Slot { slot, transient } = terms[terms.root(place)]
            && let Some(number) = terms.constant(slot).filter(|&number| is_plain_slot(number))
            && self.variables_at(number, transient).is_some_and(|variables| !variables.is_empty())
        {
            self.forget_everything();
        }
    }

    fn place_with_slot(&self, slot: TermId) -> Option<TermId> {
        match &self.trace.terms[slot] {
            Term::Apply(Builtin::Slot, place) => place.first().copied(),
            _ => None,
        }
    }

    fn declared_at(&mut self, slot: TermId, transient: bool) -> Option<Vec<Occupant>> {
        let terms = &self.trace.terms;
        if let Some(number) = terms.constant(slot) {
            return self.variables_at(number, transient);
        }
        let sum = terms.operands_of(Op::Add, slot).and_then(|(base, offset)| Some((base, terms.constant(offset)?)));
        let (base, offset) = sum.unwrap_or((slot, U256::ZERO));
        if let Some(place) = self.place_with_slot(base) {
            return match self.position(place) {
                Some((first, _)) => self.variables_at(first.checked_add(offset)?, transient),
                None => self.within_place(place, self.slot_types.get(&place)?.clone(), offset),
            };
        }
        // `mstore(0, key) mstore(32, held.slot) sstore(keccak256(0, 64), 1)`
        let Some(&[key, mapping]) = self.hashed_words(base) else { return self.element_at(slot, transient) };
        let [Occupant { place, ty: ty @ Type::Mapping { .. }, .. }] = &self.declared_at(mapping, transient)?[..] else {
            return None;
        };
        self.mappings.insert(*place);
        let entry = self.terms().part(*place, key);
        self.within_place(entry, ty.element(), offset)
    }

    /// `mstore(0, list.slot) sstore(add(keccak256(0, 32), i), 1)`
    fn element_at(&mut self, slot: TermId, transient: bool) -> Option<Vec<Occupant>> {
        let (left, right) = self.trace.terms.operands_of(Op::Add, slot).unwrap_or((slot, TermId::ZERO));
        let (start, offset) = if self.hashed_words(left).is_some() { (left, right) } else { (right, left) };
        let &[head] = self.hashed_words(start)? else { return None };
        let length = self.declared_at(head, transient)?.first()?.place;
        let Term::Part(list, TermId::LENGTH) = self.trace.terms[length] else { return None };
        // An element may be wider or narrower than a slot, so the offset is not its index.
        let label = self.terms().intern(Term::Text(b"element".as_slice().into()));
        let index = self.terms().intern(Term::Apply(Builtin::Other, [offset, label].into()));
        let element = self.terms().part(list, index);
        Some(Occupant::whole(self.terms().refine(element, (&Type::WORD).into()), Type::WORD))
    }

    fn hashed_words(&self, hash: TermId) -> Option<&[TermId]> {
        let terms = &self.trace.terms;
        let Term::Apply(Builtin::Hash, words) = &terms[hash] else { return None };
        match **words {
            [only] if let Term::Apply(Builtin::Encode, words) = &terms[only] => Some(words),
            _ => Some(words),
        }
    }

    fn layout(&mut self) -> Option<Rc<Layout>> {
        let contract = self.contract?;
        self.layout.get_or_insert_with(|| self.layouts.contract(contract).ok().map(Rc::new)).clone()
    }

    /// The slot of a state variable, and its offset in bytes.
    fn position(&mut self, place: TermId) -> Option<(U256, u8)> {
        let Term::State(variable) = self.trace.terms[place] else { return None };
        let (layout, declaration) = (self.layout()?, self.model[variable].loc());
        let item = layout.storage.items.iter().chain(&layout.transient.items).find(|item| item.loc == declaration)?;
        Some((item.start.slot, item.start.offset))
    }

    fn variables_at(&mut self, slot: U256, transient: bool) -> Option<Vec<Occupant>> {
        let (model, layout) = (self.model, self.layout()?);
        let mut occupants = Vec::new();
        for item in items_at(if transient { &layout.transient } else { &layout.storage }, slot) {
            let is_it = |&id: &VariableId| model[id].loc() == item.loc && model[id].ast.storage != Storage::Constant;
            let variable = model[item.owner?].variables.iter().copied().find(is_it)?;
            let place = self.variable(variable, item.loc.span);
            occupants.extend(self.within_item(place, model[variable].ty.clone(), item, slot)?);
        }
        Some(occupants)
    }

    fn within_item(&mut self, place: TermId, ty: Type, item: &Item, slot: U256) -> Option<Vec<Occupant>> {
        if ty.is_reference() {
            return self.within_place(place, ty, slot - item.start.slot);
        }
        let start = 8 * usize::from(item.start.offset);
        let end = if item.end.offset == 0 { WORD_BITS } else { 8 * usize::from(item.end.offset) };
        self.terms().refine(place, (&ty).into());
        Some(vec![Occupant { place, ty, start, width: end - start }])
    }

    /// What lies so many slots after the start of a place.
    fn within_place(&mut self, place: TermId, ty: Type, slot: U256) -> Option<Vec<Occupant>> {
        let (key, ty) = match ty {
            Type::Struct(id) => {
                let (model, record) = (self.model, self.layouts.record(id).ok()?);
                let mut occupants = Vec::new();
                for item in items_at(&record, slot) {
                    let (name, ty) = model[id].fields.iter().find(|(name, _)| *name == item.name)?;
                    let key = self.terms().intern(Term::Field(name.clone()));
                    let field = self.terms().part(place, key);
                    occupants.extend(self.within_item(field, ty.clone(), item, slot)?);
                }
                return Some(occupants);
            }
            Type::Array { ref element, dynamic: false } if **element == Type::WORD => {
                (self.terms().number(slot), Type::WORD)
            }
            Type::Array { dynamic: false, .. } => (self.unknown(Vec::new()), Type::WORD),
            _ if !slot.is_zero() => return None,
            Type::Array { .. } => (TermId::LENGTH, Type::WORD),
            _ => return Some(Occupant::whole(self.terms().refine(place, (&ty).into()), ty)),
        };
        let part = self.terms().part(place, key);
        Some(Occupant::whole(self.terms().refine(part, (&ty).into()), ty))
    }
}

fn items_at(record: &Record, slot: U256) -> impl Iterator<Item = &Item> {
    let from_there = &record.items[record.items.partition_point(|item| item.end.slot < slot)..];
    let reaches = move |item: &&Item| item.end.slot > slot || item.end.offset > 0;
    from_there.iter().take_while(move |item| item.start.slot <= slot).filter(reaches)
}

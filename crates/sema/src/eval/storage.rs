//! Reading and writing storage. Places that are written differently are taken to be different.

use miesc_syntax::Span;
use smallvec::SmallVec;

use super::*;

/// Only so many of the latest writes are remembered, which keeps each read cheap.
const REMEMBERED: usize = 96;

impl Evaluator<'_, '_> {
    /// What a place holds, as a step of the trace. A value is returned as it is.
    pub(super) fn read(&mut self, place: TermId, span: Span) -> TermId {
        if !self.trace.terms.is_place(place) {
            return place;
        }
        for place in self.alternatives(place) {
            self.emit(EventKind::Read(place), span);
        }
        self.load(place)
    }

    /// A storage pointer that was set in a branch may be any of several places.
    fn alternatives(&self, place: TermId) -> SmallVec<[TermId; 4]> {
        let terms = &self.trace.terms;
        match terms[place] {
            Term::Choice(_, then, otherwise) => {
                [then, otherwise].into_iter().flat_map(|it| self.alternatives(it)).collect()
            }
            _ => terms.is_place(place).then_some(place).into_iter().collect(),
        }
    }

    pub(super) fn load(&mut self, place: TermId) -> TermId {
        if !self.trace.terms.is_place(place) {
            return place;
        }
        let storage = std::mem::take(&mut self.state.storage);
        let mut value = held(self.terms(), &storage, place);
        for &(inner, part) in &storage {
            if let Term::Part(outer, key) = self.trace.terms[inner]
                && outer == place
            {
                value = self.terms().intern(Term::With(value, key, part));
            }
        }
        self.state.storage = storage;
        value
    }

    pub(super) fn store(&mut self, place: TermId, value: TermId, clears: bool, span: Span) {
        for place in self.alternatives(place) {
            self.emit_write(place, value, clears, span);
            let (terms, storage) = (&self.trace.terms, &mut self.state.storage);
            storage.retain(|&(written, _)| terms.enclosing(written).all(|outer| outer != place));
            storage.push((place, value));
            storage.drain(..storage.len().saturating_sub(REMEMBERED));
        }
    }

    /// A struct is written field by field, so that each field's origin is its own.
    fn emit_write(&mut self, place: TermId, value: TermId, clears: bool, span: Span) {
        if let Term::With(rest, key, part) = self.trace.terms[value] {
            if rest != TermId::ZERO && self.trace.terms.loaded(rest) != Some(place) {
                self.emit_write(place, rest, clears, span);
            }
            let inner = self.terms().part(place, key);
            return self.emit_write(inner, part, false, span);
        }
        let old = self.load(place);
        self.emit(EventKind::Write(Write { place, old, value, clears }), span);
    }

    pub(super) fn join_storage(&mut self, condition: TermId, theirs: &[(TermId, TermId)]) {
        if self.state.storage == theirs {
            return;
        }
        let ours = std::mem::take(&mut self.state.storage);
        let only_theirs = theirs.iter().filter(|(place, _)| ours.iter().all(|(other, _)| other != place));
        for &(place, _) in ours.iter().chain(only_theirs).take(REMEMBERED) {
            let terms = self.terms();
            let (then, otherwise) = (held(terms, theirs, place), held(terms, &ours, place));
            let value = terms.choice(condition, then, otherwise);
            self.state.storage.push((place, value));
        }
    }
}

fn held(terms: &mut Terms, storage: &[(TermId, TermId)], place: TermId) -> TermId {
    if let Some(&(_, value)) = storage.iter().find(|(written, _)| *written == place) {
        return value;
    }
    match terms[place] {
        Term::Part(outer, key)
            if storage.iter().any(|&(written, _)| terms.enclosing(outer).any(|it| it == written)) =>
        {
            let whole = held(terms, storage, outer);
            terms.part(whole, key)
        }
        _ => terms.load(place),
    }
}

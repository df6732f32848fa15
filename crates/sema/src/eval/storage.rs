//! Reading and writing storage.

use miesc_syntax::Span;
use smallvec::SmallVec;

use super::*;
use crate::term::Sort;

/// Only so many of the latest writes are remembered, which keeps each read cheap.
const REMEMBERED: usize = 96;

/// What a path last put in a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Written {
    pub(super) place: TermId,
    pub(super) value: TermId,
    time: u32,
}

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
        if let Term::Choice(condition, then, otherwise) = self.trace.terms[place] {
            let (then, otherwise) = (self.load(then), self.load(otherwise));
            return self.terms().choice(condition, then, otherwise);
        }
        let mut value = self.load_whole(place);
        for key in self.keys_written_within(place) {
            let inner = self.terms().part(place, key);
            let part = self.load(inner);
            value = self.terms().intern(Term::With(value, key, part));
        }
        value
    }

    /// Without regard to later writes of its parts.
    fn load_whole(&mut self, place: TermId) -> TermId {
        let written = self.covering(&self.state, place);
        let before = self.held(written, place);
        let mut changed = self.last_change(&self.state, place, time_of(written));
        // `held[a]` and `held[b]` are separate amounts, but no branch is ruled out on that ground.
        let terms = &self.trace.terms;
        if self.run.open_conditions > 0 || terms.constant(before).is_some() || terms.sort(place) == Sort::Bool {
            changed = changed.max(self.last_alias(written, place, before));
        }
        self.read_anew(place, changed, before)
    }

    fn read_anew(&mut self, place: TermId, changed: Option<u32>, before: TermId) -> TermId {
        let Some(time) = changed else { return before };
        let first = self.terms().load(place);
        self.terms().renew(first, time, before)
    }

    fn keys_written_within(&self, whole: TermId) -> SmallVec<[TermId; 4]> {
        let terms = &self.trace.terms;
        let mut keys = SmallVec::new();
        for written in self.state.storage.iter().filter(|written| written.place > whole) {
            for part in terms.enclosing(written.place) {
                if let Term::Part(outer, key) = terms[part]
                    && outer == whole
                    && !keys.contains(&key)
                {
                    keys.push(key);
                }
            }
        }
        keys
    }

    /// A place, then those whose assignment would replace it. `delete club` leaves `club.members[a]` as it is.
    fn replaced_with(&self, place: TermId) -> impl Iterator<Item = TermId> {
        let outer = self.trace.terms.enclosing(place).skip(1);
        [place].into_iter().chain(outer.take_while(|outer| !self.mappings.contains(outer)))
    }

    /// The write that gave a place its value.
    fn covering(&self, state: &State, place: TermId) -> Option<Written> {
        if state.storage.is_empty() {
            return None;
        }
        self.replaced_with(place).find_map(|outer| state.storage.iter().find(|it| it.place == outer)).copied()
    }

    /// What a place holds if nothing but the path itself has changed it.
    fn held(&mut self, written: Option<Written>, place: TermId) -> TermId {
        match (written, &self.trace.terms[place]) {
            (Some(written), _) if written.place == place => written.value,
            (Some(_), &Term::Part(outer, key)) => {
                let whole = self.held(written, outer);
                self.terms().part(whole, key)
            }
            _ => self.terms().load(place),
        }
    }

    /// The latest write under other keys that may have been to this very place.
    fn last_alias(&self, own: Option<Written>, place: TermId, value: TermId) -> Option<u32> {
        let since = time_of(own);
        let later = self.state.storage.iter().filter(|&&it| it.time >= since && it.value != value && Some(it) != own);
        let aliases = |other: &&Written| {
            self.replaced_with(place)
                .any(|outer| outer != other.place && self.trace.terms.may_coincide(outer, other.place))
        };
        later.filter(aliases).map(|other| other.time).max()
    }

    pub(super) fn store(&mut self, place: TermId, value: TermId, clears: bool, span: Span) {
        let Term::Choice(condition, then, otherwise) = self.trace.terms[place] else {
            if self.trace.terms.is_place(place) {
                self.emit_write(place, value, clears, span);
                self.remember(place, value);
            }
            return;
        };
        // `(first ? a : b).total = 1` changes one of the two, and leaves the other.
        let opposite = self.terms().not(condition);
        let store_in = |this: &mut Self, place| {
            this.store(place, value, clears, span);
            TermId::ZERO
        };
        let first = self.aside(condition, true, |this| store_in(this, then));
        let second = self.aside(opposite, true, |this| store_in(this, otherwise));
        self.adopt(condition, first.state, second.state);
    }

    fn remember(&mut self, place: TermId, value: TermId) {
        let mut storage = std::mem::take(&mut self.state.storage);
        storage.retain(|it| it.place < place || self.replaced_with(it.place).all(|outer| outer != place));
        storage.push(Written { place, value, time: self.fresh() });
        self.keep_latest(storage);
    }

    fn keep_latest(&mut self, mut storage: Vec<Written>) {
        let dropped = storage.drain(..storage.len().saturating_sub(REMEMBERED));
        if let Some(time) = dropped.map(|written| written.time).max() {
            self.forget_until(time);
        }
        self.state.storage = storage;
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

    /// Joins another path's storage, which is the true one if the condition holds.
    pub(super) fn join_storage(&mut self, condition: TermId, theirs: &State) {
        if self.state.storage == theirs.storage {
            return self.join_changes(theirs);
        }
        let ours = self.state.storage.clone();
        let only_theirs = theirs.storage.iter().filter(|it| ours.iter().all(|other| other.place != it.place));
        let (mut common, mut differing) = (Vec::new(), Vec::new());
        for &Written { place, .. } in ours.iter().chain(only_theirs) {
            let (their_write, our_write) = (self.covering(theirs, place), self.covering(&self.state, place));
            if their_write == our_write {
                common.extend(our_write);
                continue;
            }
            let sides = [(theirs, their_write), (&self.state, our_write)];
            let sides = sides.map(|(state, written)| (written, self.last_change(state, place, time_of(written))));
            let [then, otherwise] = sides.map(|(written, changed)| {
                let before = self.held(written, place);
                self.read_anew(place, changed, before)
            });
            differing.push((place, self.terms().choice(condition, then, otherwise)));
        }
        self.join_changes(theirs);
        let time = self.fresh();
        common.extend(differing.into_iter().map(|(place, value)| Written { place, value, time }));
        self.keep_latest(common);
    }
}

fn time_of(written: Option<Written>) -> u32 {
    written.map_or(0, |written| written.time)
}

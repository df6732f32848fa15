//! What may have changed behind a path's back: by a call back during an outside call, or in an earlier round of a loop.

use std::rc::Rc;

use miesc_syntax::ast::Storage;

use super::*;
use crate::ir::{CallKind, StorageWrites};
use crate::term::Sort;

/// A path with more separate changes than this takes all of storage to have changed.
const MAX_CHANGES: usize = 32;

#[derive(Clone)]
pub(super) struct Change {
    writes: Rc<StorageWrites>,
    time: u32,
}

impl PartialEq for Change {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time && Rc::ptr_eq(&self.writes, &other.writes)
    }
}

impl Evaluator<'_, '_> {
    /// From here on, the places that these writes may reach are read anew.
    pub(super) fn forget(&mut self, writes: Rc<StorageWrites>) {
        if writes.is_empty() {
            return;
        }
        if self.state.changes.len() >= MAX_CHANGES && !writes.anything {
            return self.forget_everything();
        }
        let time = self.fresh();
        self.state.changes.retain(|change| !writes.anything && !Rc::ptr_eq(&change.writes, &writes));
        self.state.changes.push(Change { writes, time });
    }

    pub(super) fn forget_everything(&mut self) {
        self.forget(Rc::clone(&self.any_write));
    }

    /// A write has dropped out of memory, and nothing older than it can be relied on.
    pub(super) fn forget_until(&mut self, time: u32) {
        let writes = Rc::clone(&self.any_write);
        let known = self.state.changes.iter().find(|change| Rc::ptr_eq(&change.writes, &writes));
        let time = known.map_or(time, |known| known.time.max(time));
        self.state.changes.retain(|change| change.time > time);
        self.state.changes.push(Change { writes, time });
    }

    /// `flag = false; hook.run(); if (flag) …`: the callee may have called any entry point.
    pub(super) fn forget_after_call(&mut self, kind: CallKind) {
        self.state.last_payment = self.fresh();
        match kind {
            CallKind::Send | CallKind::Transfer | CallKind::Static => {}
            CallKind::Delegate => self.forget_everything(),
            // A contract under construction has no code to call back.
            _ if self.run.is_deployment => {}
            _ => {
                let writes = self.writes_of_entry_points();
                self.forget(writes);
            }
        }
    }

    fn writes_of_entry_points(&mut self) -> Rc<StorageWrites> {
        if let Some(known) = &self.call_back {
            return Rc::clone(known);
        }
        let mut writes = StorageWrites::default();
        for &contract in self.trace.contract.iter().chain(&self.trace.facets) {
            for function in self.model.reachable(Some(contract), self.model.entry_functions(contract)) {
                let footprint = self.model.body(function).footprint();
                writes.include(&footprint.storage);
                writes.anything |= footprint.delegates;
            }
        }
        Rc::clone(self.call_back.insert(Rc::new(writes)))
    }

    /// Forgets all that some code may change, together with the functions that it calls, and gives those functions.
    pub(super) fn forget_effects_of(&mut self, footprint: &Footprint) -> Vec<FunctionId> {
        let model = self.model;
        let callees = model.reachable(self.contract, model.named_by(self.contract, self.caller(), footprint).collect());
        self.run.steps += callees.len() as u32;
        let (mut writes, mut calls_out) = (StorageWrites::default(), false);
        for footprint in callees.iter().map(|&callee| model.body(callee).footprint()).chain([footprint]) {
            writes.include(&footprint.storage);
            writes.anything |= footprint.delegates;
            calls_out |= footprint.calls_out;
        }
        self.forget(Rc::new(writes));
        if calls_out {
            self.forget_after_call(CallKind::Call);
        }
        callees
    }

    /// When a place may last have changed, if that is after `since`.
    pub(super) fn last_change(&self, state: &State, place: TermId, since: u32) -> Option<u32> {
        let changes = state.changes.iter().filter(|change| change.time > since);
        changes.filter(|change| self.may_reach(&change.writes, place)).map(|change| change.time).max()
    }

    fn may_reach(&self, writes: &StorageWrites, place: TermId) -> bool {
        let terms = &self.trace.terms;
        let root = terms.root(place);
        let is_named = match terms[root] {
            Term::State(variable) if self.model[variable].ast.storage == Storage::Immutable => return false,
            Term::State(variable) => {
                writes.variables.contains(&variable) || self.is_app_storage(variable) && writes.elements
            }
            _ => writes.slots || writes.elements,
        };
        let mut fields = terms.enclosing(place).filter_map(|part| match terms[part] {
            Term::Part(_, key) if let Term::Field(name) = &terms[key] => Some(name),
            _ => None,
        });
        let is_whole = matches!(terms.sort(place), Sort::Aggregate | Sort::Sequence);
        writes.anything
            || is_named
            || writes.elements && (place != root || is_whole)
            || is_whole && !writes.fields.is_empty()
            || fields.next().is_some_and(|innermost| writes.fields.contains(innermost))
            || fields.any(|outer| writes.whole_fields.contains(outer))
    }

    /// What only one of two paths forgot is forgotten anew, since the other may have read it since.
    pub(super) fn join_changes(&mut self, other: &State) {
        if self.state.last_payment != other.last_payment {
            self.state.last_payment = self.fresh();
        }
        if self.state.changes == other.changes {
            return;
        }
        let ours = self.state.changes.iter().filter(|change| !other.changes.contains(change));
        let theirs = other.changes.iter().filter(|change| !self.state.changes.contains(change));
        let differing: Vec<_> = ours.chain(theirs).map(|change| Rc::clone(&change.writes)).collect();
        differing.into_iter().for_each(|writes| self.forget(writes));
    }
}

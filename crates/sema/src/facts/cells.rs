//! Which steps read and write each cell of storage.

use miesc_syntax::ast::Storage;
use rustc_hash::FxHashMap;

use super::Facts;
use crate::term::{Term, TermId};
use crate::trace::{EntryKind, Event, EventId, EventKind, Trace, Write};

pub(super) struct Cells {
    /// By term; anything but a place is its own cell.
    of_place: Vec<TermId>,
    /// By the cell at the root of the place.
    reads: FxHashMap<TermId, Vec<EventId>>,
    writes: FxHashMap<TermId, Vec<EventId>>,
}

impl Cells {
    pub(super) fn new(trace: &mut Trace) -> Self {
        let terms = &mut trace.terms;
        let mut of_place: Vec<_> =
            terms.ids().map(|id| if terms.is_place(id) { terms.intern_cell(id) } else { id }).collect();
        of_place.extend(terms.ids().skip(of_place.len()));
        let mut cells = Self { of_place, reads: FxHashMap::default(), writes: FxHashMap::default() };
        for event in &trace.events {
            let (index, place) = match event.kind {
                EventKind::Read(place) => (&mut cells.reads, place),
                EventKind::Write(Write { place, .. }) => (&mut cells.writes, place),
                _ => continue,
            };
            index.entry(terms.root(cells.of_place[place.index()])).or_default().push(event.id);
        }
        cells
    }
}

impl Facts<'_, '_> {
    pub fn cell(&self, place: TermId) -> TermId {
        self.cells.of_place[place.index()]
    }

    /// Whether two places may be, or contain, each other for some choice of keys.
    pub fn may_alias(&self, left: TermId, right: TermId) -> bool {
        self.terms.overlap(self.cell(left), self.cell(right))
    }

    /// The writes, in any entry point, that may change a place.
    pub fn writers(&self, place: TermId) -> impl Iterator<Item = (&Event, &Write)> {
        let events = self.cells.writes.get(&self.terms.root(self.cell(place))).into_iter().flatten();
        let writes = events.filter_map(|&id| Some((&self[id], self[id].write()?)));
        writes.filter(move |(_, write)| self.may_alias(write.place, place))
    }

    pub fn readers(&self, place: TermId) -> impl Iterator<Item = (&Event, TermId)> {
        let events = self.cells.reads.get(&self.terms.root(self.cell(place))).into_iter().flatten();
        events
            .filter_map(|&id| Some((&self[id], self[id].read()?)))
            .filter(move |(_, read)| self.may_alias(*read, place))
    }

    /// The writers that run after deployment.
    pub fn updaters(&self, place: TermId) -> impl Iterator<Item = (&Event, &Write)> {
        self.writers(place).filter(|(event, _)| self[event.entry].kind != EntryKind::Deployment)
    }

    /// The places whose starting values a term is computed from.
    pub fn sources(&self, term: TermId) -> impl Iterator<Item = TermId> {
        self.terms.ingredients(term).into_iter().filter_map(|id| self.terms.loaded(id))
    }

    /// Whether what a place holds is gone by the end of the transaction.
    pub fn is_transient(&self, place: TermId) -> bool {
        match self.terms[self.terms.root(place)] {
            Term::State(variable) => self.model[variable].ast.storage == Storage::Transient,
            Term::Slot { transient, .. } => transient,
            _ => false,
        }
    }

    /// Whether a write adds to or takes from what its place held.
    pub fn accumulates(&self, write: &Write) -> bool {
        write.value != write.old && self.sources(write.value).any(|source| source == write.place)
    }
}

//! What holds of a contract across all of its entry points. Computed once, and shared by every rule.

mod assets;
mod bounds;
mod cells;
mod guards;
mod latches;
mod locks;
mod origin;
mod print;
mod roles;
mod usage;
mod written;

use std::sync::OnceLock;

pub use assets::{Asset, Payment};
pub use bounds::Bounds;
pub use guards::{Access, Guard};
use miesc_syntax::Loc;
use rustc_hash::FxHashMap;
pub use usage::Usage;

use crate::model::{Contract, ContractId, Model, VariableId};
use crate::term::{Origin, TermId};
use crate::trace::{Entry, EntryId, Event, Trace};

pub struct Facts<'m, 'p> {
    pub model: &'m Model<'p>,
    trace: Trace,
    cells: cells::Cells,
    authority: roles::Authority,
    /// By term, with what earlier transactions stored taken into account.
    origins: Vec<Origin>,
    usage: Vec<Usage>,
    written_checks: OnceLock<FxHashMap<VariableId, Loc>>,
}

impl std::ops::Deref for Facts<'_, '_> {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.trace
    }
}

impl<'m, 'p> Facts<'m, 'p> {
    pub(crate) fn new(model: &'m Model<'p>, mut trace: Trace) -> Self {
        let cells = cells::Cells::new(&mut trace);
        let usage = usage::of_terms(&trace);
        let (authority, origins, written_checks) = Default::default();
        let mut facts = Self { model, trace, cells, authority, origins, usage, written_checks };
        facts.solve_authority();
        facts.solve_origins();
        facts
    }

    /// The contract, if it can be deployed and all that it does was traced. Only then does absence prove anything.
    pub fn complete_contract(&self) -> Option<&Contract<'p>> {
        let contract = &self.model[self.contract?];
        let is_whole = |entry: &Entry| !entry.truncated && entry.missing_code.is_empty();
        let has_errors = |&base: &ContractId| !self.model.file(self.model[base].file).errors.is_empty();
        let is_traced = self.entries.iter().all(is_whole) && !contract.linearization.iter().any(has_errors);
        let is_final = contract.missing_bases.is_empty() && contract.heirs.is_empty();
        (is_traced && is_final && self.model.is_deployable(contract.id)).then_some(contract)
    }

    /// Whether a step is written in a library or a free function.
    pub fn in_library(&self, event: &Event) -> bool {
        self[event.frame].function.is_some_and(|function| self.model.in_library(function))
    }

    pub fn show(&self, term: TermId) -> String {
        self.trace.show(self.model, term)
    }

    pub fn name(&self, entry: EntryId) -> &str {
        self.trace.entry_name(self.model, entry)
    }
}

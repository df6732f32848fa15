//! What holds of a contract across all of its entry points. Computed once, and shared by every rule.

mod amounts;
mod assets;
mod bounds;
mod cells;
mod changes;
mod comparisons;
mod custody;
mod entitlement;
mod flow;
mod guard;
mod guards;
mod inputs;
mod known_bits;
mod latches;
mod locks;
mod look_ups;
mod obstacles;
mod origin;
mod print;
mod ratios;
mod roles;
mod signatures;
mod summary;
mod takeover;
mod usage;
mod vetting;
mod written;

use std::collections::BTreeSet;
use std::sync::OnceLock;

pub use assets::{Asset, Payment};
pub use bounds::Bounds;
pub use changes::Change;
pub use comparisons::Comparison;
pub use entitlement::{Entitlement, Gain};
pub use guard::{Access, Assumption, Guard};
pub use inputs::Inputs;
pub use locks::GAS_STIPEND;
use miesc_syntax::Loc;
pub use ratios::{Ratio, Rounding};
use rustc_hash::FxHashMap;
pub use summary::{Payout, Summary};
pub(crate) use summary::{Summaries, summarize};
pub use usage::Usage;

use crate::memo::Memo;
use crate::model::{Contract, ContractId, Function, FunctionId, Model, VariableId};
use crate::proxy;
use crate::term::{Origin, TermId};
use crate::trace::{Entry, EntryId, EntryKind, Event, Trace};

pub struct Facts<'m, 'p> {
    pub model: &'m Model<'p>,
    trace: Trace,
    cells: cells::Cells,
    authority: roles::Authority,
    /// By term, with what earlier transactions stored taken into account.
    origins: Vec<Origin>,
    usage: Vec<Usage>,
    written_checks: OnceLock<FxHashMap<VariableId, Loc>>,
    /// False while a summary is made, so that contracts which call each other do not wait for each other.
    follows_calls: bool,
    part: OnceLock<Option<proxy::Part>>,
    ratios: Memo<TermId, Option<Ratio>>,
    /// By the result of an operation.
    rechecked: Memo<(EntryId, TermId), bool>,
    /// By place.
    records: Memo<TermId, look_ups::Record>,
}

impl std::ops::Deref for Facts<'_, '_> {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.trace
    }
}

impl<'m, 'p> Facts<'m, 'p> {
    pub(crate) fn new(model: &'m Model<'p>, trace: Trace) -> Self {
        Self::solve(model, trace, true)
    }

    /// With no knowledge of what other contracts do.
    fn alone(model: &'m Model<'p>, trace: Trace) -> Self {
        Self::solve(model, trace, false)
    }

    fn solve(model: &'m Model<'p>, mut trace: Trace, follows_calls: bool) -> Self {
        let cells = cells::Cells::new(&mut trace);
        let usage = usage::of_terms(&trace);
        let (authority, origins, written_checks, part, ratios, rechecked, records) = Default::default();
        let mut facts = Self {
            model,
            trace,
            cells,
            authority,
            origins,
            usage,
            written_checks,
            follows_calls,
            part,
            ratios,
            rechecked,
            records,
        };
        facts.solve_authority();
        facts.solve_origins();
        facts
    }

    /// The contract, if it can be deployed and all that it does was traced. Only then does absence prove anything.
    pub fn complete_contract(&self) -> Option<&Contract<'p>> {
        let contract = &self.model[self.contract?];
        let is_whole = |entry: &Entry| !entry.truncated && entry.missing_code.is_empty() && entry.unfollowed.is_empty();
        let has_errors = |&base: &ContractId| !self.model.file(self.model[base].file).errors.is_empty();
        let is_traced = self.entries.iter().all(is_whole) && !contract.linearization.iter().any(has_errors);
        (is_traced && contract.missing_bases.is_empty() && self.model.is_final(contract.id)).then_some(contract)
    }

    /// The contract, if it is final, and its part in an upgradeable system.
    pub fn final_contract(&self) -> Option<(&Contract<'p>, proxy::Part)> {
        let contract = self.contract?;
        let part = self.part.get_or_init(|| self.model.is_final(contract).then(|| proxy::Part::of(self, contract)));
        Some((&self.model[contract], (*part)?))
    }

    /// The entry points that a transaction can succeed in, each with its function.
    pub fn entry_points(&self) -> impl Iterator<Item = (&Entry, &Function<'p>)> {
        let entries = self.entries.iter().filter(|entry| entry.kind == EntryKind::External && !entry.always_reverts);
        entries.filter_map(|entry| Some((entry, &self.model[entry.function?])))
    }

    /// Each call of a function or a modifier that takes a step of its own or through another, in order.
    pub fn functions_run(&self, entry: EntryId) -> Vec<FunctionId> {
        let mut frames = BTreeSet::new();
        for event in self.events_of(entry) {
            let mut stack = std::iter::successors(Some(event.frame), |&frame| Some(self[frame].caller?.0));
            stack.all(|frame| frames.insert(frame));
        }
        frames.into_iter().filter_map(|frame| self[frame].function).collect()
    }

    /// The functions and modifiers on the way to a step, the innermost first.
    pub fn callers(&self, event: &Event) -> impl Iterator<Item = FunctionId> {
        self.call_stack(event.frame, event.loc).filter_map(|(function, _)| function)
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

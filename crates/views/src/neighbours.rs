//! What to read next to a function: its callers, its callees, and the functions that share its state.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use miesc_protocol::{ContractSummary, Protocol};
use miesc_sema::model::{FunctionId, VariableId};
use miesc_sema::{Facts, Model, survey};
use miesc_syntax::Loc;

#[derive(Default)]
pub struct Neighbours {
    /// Caller and callee, within a contract or between two.
    calls: BTreeSet<(FunctionId, FunctionId)>,
    /// Whether the function's own code writes the variable, or only reads it.
    uses: BTreeMap<(FunctionId, VariableId), bool>,
    /// The entry points that can succeed.
    working: BTreeSet<FunctionId>,
}

impl Neighbours {
    pub fn of(model: &Model, stopped: impl Fn() -> bool + Sync) -> Self {
        let (mut all, mut summaries) = (Self::default(), Vec::new());
        let surveyed = survey(model, stopped, |facts| (Self::within(facts), ContractSummary::of(facts)));
        for (part, summary) in surveyed.into_iter().filter_map(|it| it.result) {
            all.calls.extend(part.calls);
            part.uses.into_iter().for_each(|(key, writes)| *all.uses.entry(key).or_default() |= writes);
            summaries.extend(summary);
        }
        all.working = summaries.iter().flat_map(|it| &it.entries).filter_map(|entry| entry.function).collect();
        for edge in &Protocol::new(model, &summaries).edges {
            let callee = edge.entry().and_then(|entry| entry.function);
            let callers = [edge.from.function, function_at(model, edge.call.loc)].into_iter().flatten();
            all.calls.extend(callers.filter_map(|caller| Some((caller, callee?))));
        }
        all
    }

    fn within(facts: &Facts) -> Self {
        let calls = facts.frames.iter().filter_map(|frame| Some((facts[frame.caller?.0].function?, frame.function?)));
        let mut own = Self { calls: calls.collect(), ..Self::default() };
        for event in facts.entries.iter().flat_map(|entry| facts.events_of(entry.id)) {
            let variable = event.read().or(event.write().map(|it| it.place)).and_then(|it| facts.terms.variable(it));
            if let Some(key) = facts[event.frame].function.zip(variable) {
                *own.uses.entry(key).or_default() |= event.write().is_some();
            }
        }
        own
    }

    pub fn callers(&self, of: &[FunctionId]) -> Vec<FunctionId> {
        let calls = self.calls.iter().filter(|(caller, callee)| of.contains(callee) && !of.contains(caller));
        calls.map(|&(caller, _)| caller).unique().collect()
    }

    pub fn callees(&self, of: &[FunctionId]) -> Vec<FunctionId> {
        let calls = self.calls.iter().filter(|(caller, callee)| of.contains(caller) && !of.contains(callee));
        calls.map(|&(_, callee)| callee).unique().collect()
    }

    /// Each function that writes what these or their callees use, or reads what they write. It comes with those
    /// variables, and whether it writes each.
    pub fn sharing_state(&self, of: &[FunctionId]) -> BTreeMap<FunctionId, Vec<(VariableId, bool)>> {
        let near = [of, &self.callees(of)].concat();
        let mut ours: BTreeMap<VariableId, bool> = BTreeMap::new();
        for (&(_, variable), &writes) in self.uses.iter().filter(|((function, _), _)| near.contains(function)) {
            *ours.entry(variable).or_default() |= writes;
        }
        let mut others: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (&(function, variable), &writes) in self.uses.iter().filter(|((function, _), _)| !near.contains(function)) {
            if ours.get(&variable).is_some_and(|&we_write| writes || we_write) {
                others.entry(function).or_default().push((variable, writes));
            }
        }
        others
    }

    /// Whether some call of this entry point can end without a revert.
    pub fn can_succeed(&self, function: FunctionId) -> bool {
        self.working.contains(&function)
    }
}

pub fn function_at(model: &Model, loc: Loc) -> Option<FunctionId> {
    model.functions.iter().find(|function| function.loc().contains(loc)).map(|function| function.id)
}

/// As `Pool.withdraw`.
pub fn full_name(model: &Model, function: FunctionId) -> String {
    let (function, name) = (&model[function], model[function].name());
    function.site.contract.map_or_else(|| name.to_owned(), |contract| format!("{}.{name}", model[contract].name()))
}

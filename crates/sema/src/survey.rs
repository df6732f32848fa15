//! Chooses what to trace, so that all code in scope is seen, and as far as possible as it is deployed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use miesc_syntax::ast::{ContractKind, FunctionKind};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::Evaluator;
use crate::model::{ContractId, FunctionId, Model, Site};
use crate::trace::EntryKind;
use crate::{Facts, Trace};

/// What came of one contract, or of one file's free functions.
pub struct Surveyed<T> {
    pub site: Site,
    /// `None` if the analysis broke, or was told to stop.
    pub result: Option<T>,
}

/// Gives `visit` the facts of each contract in scope, in parallel. Facts are dropped after use, so memory follows the
/// largest contract and not the project.
///
/// A base contract or a library is judged as part of the contracts that use it. It gets a trace of its own only for
/// the functions that none of them reaches.
pub fn survey<T: Send>(
    model: &Model,
    stopped: impl Fn() -> bool + Sync,
    visit: impl Fn(&Facts) -> T + Sync,
) -> Vec<Surveyed<T>> {
    let mut reached = FxHashSet::default();
    let mut surveyed = Vec::new();
    for (wave, sites) in waves(model).into_iter().enumerate() {
        let has_news = |functions: &[FunctionId]| wave == 0 || functions.iter().any(|id| !reached.contains(id));
        let examine = |(site, functions): &(Site, Vec<FunctionId>)| {
            let facts = Facts::new(model, trace(model, *site, functions, &reached));
            let inlined: Vec<_> =
                facts.frames.iter().filter_map(|frame| frame.function).filter(|id| !reached.contains(id)).collect();
            (visit(&facts), inlined)
        };
        let outcomes: Vec<_> = sites
            .par_iter()
            // Their costs differ a hundredfold, so no core may keep several for itself.
            .with_max_len(1)
            .filter(|(_, functions)| has_news(functions))
            .map(|unit| (unit.0, (!stopped()).then(|| catch_unwind(AssertUnwindSafe(|| examine(unit))).ok()).flatten()))
            .collect();
        for (site, outcome) in outcomes {
            let (result, inlined) = outcome.unzip();
            reached.extend(inlined.into_iter().flatten());
            surveyed.push(Surveyed { site, result });
        }
    }
    surveyed
}

/// Contracts that nothing in scope inherits; then their bases; then libraries and free functions.
fn waves(model: &Model) -> [Vec<(Site, Vec<FunctionId>)>; 3] {
    let has_code = |id: &FunctionId| model[*id].ast.body.is_some() && model[*id].kind != FunctionKind::Modifier;
    let in_scope = || model.contracts.iter().filter(|contract| model.file(contract.file).in_scope);
    let inherited: FxHashSet<_> = in_scope().flat_map(|contract| &contract.linearization[1..]).collect();
    let mut waves: [Vec<_>; 3] = Default::default();
    for contract in in_scope() {
        let wave = match contract.ast.kind {
            ContractKind::Interface => continue,
            ContractKind::Library => 2,
            _ => usize::from(inherited.contains(&contract.id)),
        };
        waves[wave].push((contract.site(), contract.functions.iter().copied().filter(has_code).collect()));
    }
    let mut free: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for function in model.functions.iter().filter(|it| it.site.contract.is_none() && model.file(it.site.file).in_scope)
    {
        free.entry(function.site.file).or_default().push(function.id);
    }
    waves[2].extend(free.into_iter().map(|(file, functions)| (Site { file, contract: None }, functions)));
    waves[2].sort_by_key(|(site, _)| (site.file, site.contract));
    waves
}

fn trace(model: &Model, site: Site, own: &[FunctionId], reached: &FxHashSet<FunctionId>) -> Trace {
    let mut evaluator = Evaluator::new(model, site.file, site.contract);
    if let Some(contract) = site.contract.filter(|&id| model[id].ast.kind != ContractKind::Library) {
        trace_entries(model, &mut evaluator, contract);
    }
    let mut inlined = FxHashSet::default();
    let mut frames_seen = 0;
    for &function in own.iter().filter(|id| !reached.contains(id)) {
        let frames = &evaluator.frames()[frames_seen..];
        inlined.extend(frames.iter().filter_map(|frame| frame.function));
        frames_seen += frames.len();
        if !inlined.contains(&function) {
            evaluator.function(function, EntryKind::Internal);
        }
    }
    evaluator.finish()
}

fn trace_entries(model: &Model, evaluator: &mut Evaluator, contract: ContractId) {
    evaluator.deployment(contract);
    for function in model.effective_functions(contract) {
        if model[function].is_entry() && model[function].ast.body.is_some() {
            evaluator.function(function, EntryKind::External);
        }
    }
}

pub(crate) fn trace_contract(model: &Model, contract: ContractId) -> Trace {
    let mut evaluator = Evaluator::new(model, model[contract].file, Some(contract));
    evaluator.notes_bindings = true;
    trace_entries(model, &mut evaluator, contract);
    evaluator.finish()
}

impl<'m, 'p> Facts<'m, 'p> {
    /// The facts of one contract as it is deployed.
    pub fn of(model: &'m Model<'p>, contract: ContractId) -> Self {
        Self::new(model, trace_contract(model, contract))
    }
}

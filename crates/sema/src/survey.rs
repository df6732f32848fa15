//! Chooses what to trace, so that all code in scope is seen, and as far as possible as it is deployed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use miesc_syntax::ast::{ContractKind, FunctionKind};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::Evaluator;
use crate::model::{Contract, ContractId, FunctionId, Model, Site};
use crate::trace::EntryKind;
use crate::{Facts, Trace, facets};

/// Real contracts have fewer bases than this.
const USUAL_BASES: usize = 48;

/// What came of one contract, or of one file's free functions.
pub struct Surveyed<T> {
    pub site: Site,
    /// `None` if the analysis broke, or was told to stop.
    pub result: Option<T>,
}

/// What one trace covers.
struct Unit {
    site: Site,
    /// The other contracts that run on its storage.
    facets: Vec<ContractId>,
    /// Those with code that it or its facets declare.
    functions: Vec<FunctionId>,
}

impl Unit {
    fn new(site: Site, functions: Vec<FunctionId>) -> Self {
        Self { site, facets: Vec::new(), functions }
    }
}

/// Gives `visit` the facts of each contract in scope, in parallel. Facts are dropped after use, so memory follows the
/// largest contract and not the project.
///
/// A base contract or a library is judged as part of the contracts that use it. It gets a trace of its own only for
/// the functions that none of them reaches. A diamond's facets are judged together, under the diamond's name.
pub fn survey<T: Send>(
    model: &Model,
    stopped: impl Fn() -> bool + Sync,
    visit: impl Fn(&Facts) -> T + Sync,
) -> Vec<Surveyed<T>> {
    let mut reached = FxHashSet::default();
    let mut surveyed = Vec::new();
    for (wave, units) in waves(model).into_iter().enumerate() {
        let has_news = |unit: &&Unit| wave == 0 || unit.functions.iter().any(|id| !reached.contains(id));
        let examine = |unit: &Unit| {
            let facts = Facts::new(model, trace(model, unit, &reached));
            let inlined: Vec<_> =
                facts.frames.iter().filter_map(|frame| frame.function).filter(|id| !reached.contains(id)).collect();
            (visit(&facts), inlined)
        };
        let outcomes: Vec<_> = units
            .par_iter()
            // Their costs differ a hundredfold, so no core may keep several for itself.
            .with_max_len(1)
            .filter(has_news)
            .map(|unit| {
                (unit.site, (!stopped()).then(|| catch_unwind(AssertUnwindSafe(|| examine(unit))).ok()).flatten())
            })
            .collect();
        for (site, outcome) in outcomes {
            let (result, inlined) = outcome.unzip();
            reached.extend(inlined.into_iter().flatten());
            surveyed.push(Surveyed { site, result });
        }
    }
    surveyed
}

/// Contracts that nothing in scope inherits; then their bases, each after its heirs; then libraries and free functions.
fn waves(model: &Model) -> Vec<Vec<Unit>> {
    let has_code = |id: &FunctionId| model[*id].ast.body.is_some() && model[*id].kind != FunctionKind::Modifier;
    let mut contracts: Vec<_> = model.contracts.iter().filter(|it| model.file(it.file).in_scope).collect();
    let generations = generations(model, &contracts);
    contracts.retain(|contract| contract.ast.kind != ContractKind::Interface);
    let (mut waves, mut last) = (vec![Vec::new()], Vec::new());
    for contract in contracts {
        let unit = Unit::new(contract.site(), contract.functions.iter().copied().filter(has_code).collect());
        let generation = generations[contract.id.index()];
        waves.resize_with(waves.len().max(generation + 1), Vec::new);
        if contract.ast.kind == ContractKind::Library { last.push(unit) } else { waves[generation].push(unit) }
    }
    join_facets(model, &mut waves[0]);
    let mut free: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for function in model.functions.iter().filter(|it| it.site.contract.is_none() && model.file(it.site.file).in_scope)
    {
        free.entry(function.site.file).or_default().push(function.id);
    }
    last.extend(free.into_iter().map(|(file, functions)| Unit::new(Site { file, contract: None }, functions)));
    last.sort_by_key(|unit| (unit.site.file, unit.site.contract));
    waves.push(last);
    waves
}

/// By contract: zero if none of these inherits it, and otherwise when its turn comes. Bases share one turn, so that
/// they are traced in parallel. Only in a very long line does each wait for its heirs, which may reach all of its code.
fn generations(model: &Model, contracts: &[&Contract]) -> Vec<usize> {
    let mut generations = vec![0; model.contracts.len()];
    for contract in contracts {
        for (distance, base) in contract.linearization.iter().enumerate().skip(1) {
            let is_deep = contract.linearization.len() > USUAL_BASES;
            let known = &mut generations[base.index()];
            *known = (*known).max(if is_deep { distance } else { 1 });
        }
    }
    generations
}

/// Makes one unit of each group of contracts that share their storage.
fn join_facets(model: &Model, units: &mut Vec<Unit>) {
    let contracts: Vec<_> = units.iter().filter_map(|unit| unit.site.contract).collect();
    for group in facets::groups(model, &contracts) {
        let is_facet = |unit: &mut Unit| unit.site.contract.is_some_and(|it| group[1..].contains(&it));
        let functions: Vec<_> = units.extract_if(.., is_facet).flat_map(|unit| unit.functions).collect();
        if let Some(first) = units.iter_mut().find(|unit| unit.site.contract == Some(group[0])) {
            first.functions.extend(functions);
            first.facets = group[1..].to_vec();
        }
    }
}

fn trace(model: &Model, unit: &Unit, reached: &FxHashSet<FunctionId>) -> Trace {
    let mut evaluator = Evaluator::new(model, unit.site.file, unit.site.contract, &unit.facets);
    let mut inlined = FxHashSet::default();
    let mut frames_seen = 0;
    let contracts = unit.site.contract.iter().chain(&unit.facets);
    for &contract in contracts.filter(|&&id| model[id].ast.kind != ContractKind::Library) {
        evaluator.switch_to(contract);
        // Its heirs have traced what it inherits. To do so again at each level would take the square of the depth.
        if model.is_base(contract) && model[contract].linearization.len() > USUAL_BASES {
            let entries = unit.functions.iter().filter(|&&function| model[function].is_entry());
            entries.for_each(|&function| evaluator.function(function, EntryKind::External));
        } else {
            trace_entries(model, &mut evaluator, contract);
        }
    }
    for &function in unit.functions.iter().filter(|id| !reached.contains(id)) {
        let frames = &evaluator.frames()[frames_seen..];
        inlined.extend(frames.iter().filter_map(|frame| frame.function));
        frames_seen += frames.len();
        if !inlined.contains(&function) {
            if let Some(facet) = model[function].site.contract.filter(|_| !unit.facets.is_empty()) {
                evaluator.switch_to(facet);
            }
            evaluator.function(function, EntryKind::Internal);
        }
    }
    evaluator.finish()
}

fn trace_entries(model: &Model, evaluator: &mut Evaluator, contract: ContractId) {
    evaluator.deployment(contract);
    for function in model.entry_functions(contract) {
        evaluator.function(function, EntryKind::External);
    }
}

pub(crate) fn trace_contract(model: &Model, contract: ContractId) -> Trace {
    let mut evaluator = Evaluator::new(model, model[contract].file, Some(contract), &[]);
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

//! Each entry point: who may call it, and what it checks, writes and pays, here and through other contracts.

use itertools::Itertools;
use miesc_findings::threats::{Access, Place};
use miesc_sema::Model;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Filter;
use crate::access::Ways;
use crate::map::{CodeMap, Entry, Link, Step, StepKind};

/// How many entry points of other contracts are followed from one.
const MAX_REACHED: usize = 64;

#[derive(Serialize)]
pub struct EntryPoint {
    pub contract: String,
    pub function: String,
    /// With the types as they are written.
    pub signature: String,
    pub place: Place,
    pub read_only: bool,
    pub payable: bool,
    /// The least that a caller needs to make it change something or, if it changes nothing, to call it.
    pub access: Access,
    /// The same in full, with code between backticks.
    pub callers: String,
    /// The same as data: any one list is enough, and the caller must have all that it holds.
    pub needs: Ways,
    pub assumptions: Vec<String>,
    pub checks: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<Effect>,
    pub pays: Vec<Effect>,
    pub calls: Vec<Effect>,
    /// What it changes in other contracts in scope, directly or not.
    pub reaches: Vec<Reached>,
    /// The entry points of other contracts in scope that call it.
    pub called_from: Vec<Caller>,
    pub notes: Vec<String>,
    /// Why it may do more than is listed.
    pub gaps: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Effect {
    /// A variable, or a function of another contract.
    pub target: String,
    pub description: String,
    pub read_only: bool,
    /// Present if that takes more than it does to call the entry point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callers: Option<String>,
    pub place: Place,
}

#[derive(Serialize)]
pub struct Reached {
    pub contract: String,
    pub function: String,
    /// Whether no other contract in scope can answer on the way. Which address is called is not in the code.
    pub sole_candidate: bool,
    pub writes: Vec<String>,
    pub pays: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Caller {
    pub contract: String,
    pub function: String,
    pub callers: String,
}

pub(super) fn all(model: &Model, map: &CodeMap, filter: &Filter) -> Vec<EntryPoint> {
    let mut incoming: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for entry in map.entries().filter(|entry| entry.module_of.is_none()) {
        for link in entry.links.iter().unique_by(|link| (link.sheet, link.entry)) {
            incoming.entry((link.sheet, link.entry)).or_default().push(caller(model, entry));
        }
    }
    let mut found = Vec::new();
    for (sheet, it) in map.sheets.iter().enumerate() {
        for (position, entry) in it.entries.iter().enumerate().filter(|(_, entry)| !entry.is_deployment) {
            if is_shown(model, filter, entry) && filter.keeps_function_and_variable(model, entry) {
                let called_from = incoming.remove(&(sheet, position)).unwrap_or_default();
                found.extend(entry_point(model, map, entry, called_from));
            }
        }
    }
    found
}

/// A module is shown as part of the contract that runs it, unless it is asked for.
pub(super) fn is_shown(model: &Model, filter: &Filter, entry: &Entry) -> bool {
    filter.is_contract(model, entry.contract) && (entry.module_of.is_none() || filter.contract.is_some())
}

pub(super) fn caller(model: &Model, entry: &Entry) -> Caller {
    let contract = model[entry.contract].name().to_string();
    Caller { contract, function: entry.name.clone(), callers: entry.callers_in_words(model) }
}

fn entry_point(model: &Model, map: &CodeMap, entry: &Entry, called_from: Vec<Caller>) -> Option<EntryPoint> {
    let function = &model[entry.function?];
    let module = entry.module_of.map(|host| {
        format!(
            "`{}` runs this contract as a module. A direct call acts on the module's own storage.",
            model[host].name()
        )
    });
    Some(EntryPoint {
        contract: model[entry.contract].name().to_string(),
        function: entry.name.clone(),
        signature: entry.signature(model),
        place: Place::new(model.project, function.loc()),
        read_only: entry.is_read_only,
        payable: function.is_payable(),
        access: entry.callers.access(),
        callers: entry.callers_in_words(model),
        needs: entry.callers.clone(),
        assumptions: entry.all_assumptions(),
        checks: entry.checks.iter().unique().cloned().collect(),
        reads: entry.reads.iter().map(|read| &read.target).unique().cloned().collect(),
        writes: effects(model, entry, &[StepKind::Write]),
        pays: effects(model, entry, &[StepKind::Payment, StepKind::SelfDestruct]),
        calls: effects(model, entry, &[StepKind::Call, StepKind::Create, StepKind::Question]),
        reaches: reached(model, map, entry),
        called_from,
        notes: entry.notes.iter().cloned().chain(module).unique().collect(),
        gaps: entry.gaps.iter().copied().unique().collect(),
    })
}

fn effects(model: &Model, entry: &Entry, kinds: &[StepKind]) -> Vec<Effect> {
    // Two payments in one token differ by their recipients.
    let key = |step: &Step| (step.target.clone(), (step.kind == StepKind::Payment).then(|| step.text.clone()));
    let steps = || entry.steps.iter().filter(|step| kinds.contains(&step.kind));
    let mut callers: FxHashMap<_, Ways> = FxHashMap::default();
    for step in steps() {
        callers
            .entry(key(step))
            .and_modify(|ways| *ways = ways.or(&step.callers))
            .or_insert_with(|| step.callers.clone());
    }
    let home = model[entry.contract].name();
    let effect = |step: &Step| {
        let own = callers[&key(step)].words(home);
        Effect {
            target: step.target.clone(),
            description: step.text.clone(),
            read_only: step.kind == StepKind::Question,
            callers: (own != entry.callers.words(home) && step.kind != StepKind::Question).then_some(own),
            place: Place::new(model.project, step.loc),
        }
    };
    steps().unique_by(|step| key(step)).map(effect).collect()
}

fn reached(model: &Model, map: &CodeMap, start: &Entry) -> Vec<Reached> {
    let mut seen = FxHashSet::default();
    let mut queue: Vec<Link> = start.links.clone();
    let (mut next, mut found) = (0, Vec::new());
    while let Some(&link) = queue.get(next).filter(|_| found.len() < MAX_REACHED) {
        next += 1;
        let entry = map.linked(link);
        if entry.is_read_only || !seen.insert((link.sheet, link.entry)) {
            continue;
        }
        queue.extend(entry.links.iter().map(|it| Link { is_sole: it.is_sole && link.is_sole, ..*it }));
        let steps = |kind| entry.steps.iter().filter(move |step| step.kind == kind);
        found.push(Reached {
            contract: model[entry.contract].name().to_string(),
            function: entry.name.clone(),
            sole_candidate: link.is_sole,
            writes: steps(StepKind::Write).map(|step| step.target.clone()).unique().collect(),
            pays: steps(StepKind::Payment).map(|step| step.text.clone()).unique().collect(),
        });
    }
    found
}

//! One contract in brief: its entry points, what guards each, the state that each touches, and its outside calls.

use itertools::Itertools;
use miesc_findings::threats::{Access, Place};
use miesc_sema::ir::CallKind;
use miesc_sema::trace::{Call, EntryId, Event};
use miesc_sema::{Facts, naming};
use schemars::JsonSchema;
use serde::Serialize;

use crate::inspect::Filter;
use crate::map::{CodeMap, Entry, Options, on_one_line};

/// A public or external function, with its modifiers and internal calls followed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Function {
    /// As it is written, with its modifiers.
    pub header: String,
    pub place: Place,
    /// Who can make it change something. Null if it changes nothing.
    pub access: Option<Access>,
    /// The same in words, or who can call it if it changes nothing.
    pub callers: String,
    /// What `access` and `callers` rest on, and the code does not show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    /// The roles that its changes ask for.
    pub roles: Vec<String>,
    /// The checks that can revert it, as they are written, each with the modifier or helper that holds it.
    pub guards: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// In the order in which they are made.
    pub outside_calls: Vec<OutsideCall>,
    /// Why this account of it may mislead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct OutsideCall {
    pub call: String,
    /// The wei that it sends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    pub read_only: bool,
    /// The state that the function writes afterwards.
    pub writes_after: Vec<String>,
}

/// Those that can change something come first.
pub fn functions(facts: &Facts, filter: &Filter) -> Vec<Function> {
    let map = CodeMap::build(
        facts.model,
        &Options { also: facts.contract.into_iter().collect(), ..Options::default() },
        || false,
    );
    // A facet's entry points are listed under its diamond.
    let traced = |entry: &Entry| facts.entries.iter().find(|it| it.function == entry.function).map(|it| it.id);
    let has_own = map.entries().any(|entry| Some(entry.contract) == facts.contract);
    let entries =
        map.entries().filter(|entry| !entry.is_deployment && (!has_own || Some(entry.contract) == facts.contract));
    let chosen =
        entries.filter(|entry| filter.keeps_function_and_variable(facts.model, entry)).unique_by(|it| it.function);
    let mut functions: Vec<_> = chosen.filter_map(|entry| function(facts, entry, traced(entry)?)).collect();
    functions.sort_by_key(|function| function.access.is_none());
    functions
}

fn function(facts: &Facts, entry: &Entry, traced: EntryId) -> Option<Function> {
    let model = facts.model;
    let function = &model[entry.function?];
    let can_change = entry.changes().next().is_some() || function.is_payable();
    let reverts = facts[traced].always_reverts.then_some("it always reverts");
    let calls = facts.calls_in(traced).map(|(event, call)| outside_call(facts, event, call));
    Some(Function {
        header: on_one_line(model.text(function.header())),
        place: Place::new(model.project, function.loc()),
        access: can_change.then(|| entry.callers.access()),
        callers: entry.callers_in_words(model),
        assumptions: entry.all_assumptions(),
        roles: entry.changes().flat_map(|step| step.callers.roles()).map(|role| role.name.clone()).unique().collect(),
        guards: entry.checks.clone(),
        reads: entry.reads.iter().map(|read| read.target.clone()).unique().collect(),
        writes: entry.writes().map(|step| step.target.clone()).unique().collect(),
        outside_calls: calls.unique().collect(),
        caveats: entry.gaps.iter().copied().chain(reverts).collect(),
    })
}

fn outside_call(facts: &Facts, event: &Event, call: &Call) -> OutsideCall {
    let (target, name) = (facts.show(call.target), call.name.as_deref().unwrap_or_default());
    let text = match call.kind {
        CallKind::Typed => format!("{target}.{name}"),
        CallKind::Call => format!("{target}.call({name})"),
        CallKind::Static => format!("{target}.staticcall({name})"),
        CallKind::Delegate => format!("{target}.delegatecall({name})"),
        CallKind::Send => format!("{target}.send"),
        CallKind::Transfer => format!("{target}.transfer"),
        CallKind::Create => "deploys a contract".to_owned(),
    };
    let later = facts.writes_in(event.entry).filter(|(it, _)| it.id > event.id && facts.compatible(event.arm, it.arm));
    OutsideCall {
        call: text,
        value: call.ether().map(|value| facts.show(value)),
        read_only: call.read_only,
        writes_after: later.map(|(_, write)| naming::variable_name(facts, write.place)).unique().collect(),
    }
}

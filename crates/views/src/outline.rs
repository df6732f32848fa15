//! One contract in brief: its entry points, what guards each, the state that each touches, and its outside calls.

use itertools::Itertools;
use miesc_findings::threats::{Access, Place};
use miesc_sema::Facts;
use miesc_sema::ir::CallKind;
use miesc_sema::term::TermId;
use miesc_sema::trace::{Call, Entry, EntryKind, Event, EventKind, Test};
use miesc_syntax::Span;
use schemars::JsonSchema;
use serde::Serialize;

use miesc_sema::{effects, naming, roles};

use crate::access;

const MAX_GUARD_BYTES: usize = 240;

/// A public or external function, with its modifiers and internal calls followed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Function {
    /// As it is written, with its modifiers.
    pub header: String,
    pub place: Place,
    /// Who can make it change something. Null if it changes nothing.
    pub access: Option<Access>,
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
pub fn functions(facts: &Facts) -> Vec<Function> {
    let external = facts.entries.iter().filter(|entry| entry.kind == EntryKind::External);
    let mut functions: Vec<_> = external.filter_map(|entry| function(facts, entry)).collect();
    functions.sort_by_key(|function| function.access.is_none());
    functions
}

fn function(facts: &Facts, entry: &Entry) -> Option<Function> {
    let model = facts.model;
    let function = &model[entry.function?];
    let (events, changes): (_, Vec<_>) = (facts.events_of(entry.id), effects::changes(facts, entry.id).collect());
    let caveats = [
        (!entry.missing_code.is_empty(), "the source of a modifier or a hook is missing"),
        (entry.truncated, "it is too long for all of its calls to be followed"),
        (entry.always_reverts, "it always reverts"),
    ];
    Some(Function {
        header: on_one_line(model.text(function.header())),
        place: Place::new(model.project, function.loc()),
        access: access::to_function(facts, function, &changes),
        roles: changes
            .iter()
            .flat_map(|event| roles::required(facts, event.arm))
            .map(|role| role.name)
            .unique()
            .collect(),
        guards: events.iter().filter_map(|event| guard(facts, event)).unique().collect(),
        reads: variables(facts, events.iter().filter_map(Event::read)),
        writes: variables(facts, facts.writes_in(entry.id).map(|(_, write)| write.place)),
        outside_calls: facts
            .calls_in(entry.id)
            .map(|(event, call)| outside_call(facts, event, call))
            .unique()
            .collect(),
        caveats: caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect(),
    })
}

fn guard(facts: &Facts, event: &Event) -> Option<String> {
    let EventKind::Condition(_, Test::Require | Test::Assert) = event.kind else { return None };
    let (source, span) = (&facts.model.file(event.loc.file).source, event.loc.span);
    // The place of an `if` is only its condition, and its lines show which way that goes.
    let lines = Span::new(source.line_start(source.line(span.start)), source.line_span(source.line(span.end)).end);
    let text = source.slice(if lines.range().len() <= MAX_GUARD_BYTES { lines } else { span });
    let cut = text.floor_char_boundary(MAX_GUARD_BYTES);
    let text = on_one_line(&text[..cut]) + if cut < text.len() { "…" } else { "" };
    Some(match facts[event.frame].function.filter(|&holder| Some(holder) != facts[event.entry].function) {
        Some(holder) => format!("in {}: {text}", facts.model[holder].name()),
        None => text,
    })
}

fn on_one_line(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(" )", ")")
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
        writes_after: variables(facts, later.map(|(_, write)| write.place)),
    }
}

fn variables(facts: &Facts, places: impl Iterator<Item = TermId>) -> Vec<String> {
    places.map(|place| naming::variable_name(facts, place)).unique().collect()
}

//! Where in the source a step of a trace is reported.

use miesc_sema::trace::FrameId;
use miesc_syntax::ast::DataLocation;

use crate::prelude::*;

/// Longer excerpts are cut short in a message.
const MAX_QUOTE: usize = 60;

/// The contract's own override that an inherited entry point runs, such as a hook that should be its guard.
pub(crate) fn adopter(facts: &Facts, event: &Event) -> Option<Loc> {
    let model = facts.model;
    let entry = facts.call_stack(event.frame, event.loc).last()?.0;
    let is_under_entry =
        |&(frame, call): &(FrameId, Loc)| facts.call_stack(frame, call).last().is_some_and(|(root, _)| root == entry);
    let inlined = facts.frames.iter().filter(|frame| frame.caller.as_ref().is_some_and(is_under_entry));
    let mut headers = inlined.filter_map(|frame| frame.function).map(|function| model[function].header());
    headers.find(|header| model.file(header.file).in_scope)
}

pub(crate) fn place(facts: &Facts, event: &Event) -> Loc {
    effects::place_in_scope(facts, event).unwrap_or(event.loc)
}

/// A place if it is in scope, and else the name of the contract that inherits it.
pub(crate) fn own_place(model: &Model, contract: &Contract, loc: Loc) -> Loc {
    if model.file(loc.file).in_scope { loc } else { contract.name_loc() }
}

pub(crate) fn place_in_contract(facts: &Facts, event: &Event) -> Loc {
    let model = facts.model;
    // A library function that is handed storage does the contract's own work.
    let is_wrapper = |id| {
        model.in_library(id) && model[id].ast.params.iter().all(|param| param.location != Some(DataLocation::Storage))
    };
    let mut stack = facts.call_stack(event.frame, event.loc);
    let own = stack.find(|(function, loc)| model.file(loc.file).in_scope && !function.is_some_and(is_wrapper));
    own.map_or_else(|| place(facts, event), |(_, loc)| loc)
}

/// Source text for a message: on one line, short, and in backticks.
pub(crate) fn quote(model: &Model, loc: Loc) -> String {
    let mut characters = model.text(loc).split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let text: String = characters.by_ref().take(MAX_QUOTE).collect();
    format!("`{text}{}`", if characters.next().is_some() { "…" } else { "" })
}

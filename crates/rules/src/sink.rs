//! Where rules leave their findings, and where in the source a step of a trace is reported.

use miesc_findings::Observation;
use miesc_sema::trace::FrameId;
use miesc_syntax::ast::DataLocation;
use rustc_hash::FxHashSet;

use crate::prelude::*;

/// Longer excerpts are cut short in a message.
const MAX_QUOTE: usize = 60;

pub(crate) struct Sink<'m> {
    model: &'m Model<'m>,
    rule: &'static Rule,
    reports: Vec<Report>,
}

pub(crate) struct Report {
    observation: Observation,
    /// Further faults of the same kind. Several may share a place.
    listed: Vec<(Loc, String)>,
    /// The calls that lead to the place, which come after the rule's own notes.
    route: Vec<(Loc, String)>,
    /// A modifier or a function that may be the missing guard.
    unseen: Option<(Loc, String)>,
    /// Where to report a fault that lies wholly in a dependency's code, as this contract sets it up.
    adopter: Option<Loc>,
}

impl<'m> Sink<'m> {
    pub(crate) fn run(model: &'m Model<'m>, rule: &'static Rule, query: impl FnOnce(&mut Self)) -> Vec<Observation> {
        let mut sink = Self { model, rule, reports: Vec::new() };
        query(&mut sink);
        if sink.reports.is_empty() {
            return Vec::new();
        }
        sink.reports.into_iter().map(Report::finish).filter(|found| model.file(found.loc.file).in_scope).collect()
    }

    pub(crate) fn at(&mut self, loc: Loc, message: impl Into<String>) -> &mut Report {
        let Rule { weakness, name, confidence, .. } = *self.rule;
        let observation = Observation::new(weakness, name, loc, message).with_confidence(confidence);
        self.reports.push_mut(Report {
            observation,
            listed: Vec::new(),
            route: Vec::new(),
            unseen: None,
            adopter: None,
        })
    }

    /// At a step or, if that is out of scope, at the last place in scope on the way to it.
    pub(crate) fn step(&mut self, facts: &Facts, event: &Event, message: impl Into<String>) -> &mut Report {
        self.on_route(facts, event, place(facts, event), message)
    }

    /// Like [`Self::step`], but a library that merely makes the call for the contract is passed over.
    pub(crate) fn call(&mut self, facts: &Facts, event: &Event, message: impl Into<String>) -> &mut Report {
        self.on_route(facts, event, place_in_contract(facts, event), message)
    }

    /// At the entry point that leads to a step, for a fault of the function as a whole.
    pub(crate) fn entry(&mut self, facts: &Facts, event: &Event, message: impl Into<String>) -> &mut Report {
        let header = facts[event.entry].function.map(|function| self.model[function].header());
        let loc = header.filter(|header| self.model.file(header.file).in_scope).unwrap_or(place(facts, event));
        self.on_route(facts, event, loc, message)
    }

    fn on_route(&mut self, facts: &Facts, event: &Event, loc: Loc, message: impl Into<String>) -> &mut Report {
        let model = self.model;
        let callers = facts.call_stack(event.frame, event.loc).skip_while(|&(_, at)| at != loc).skip(1);
        let note = |(function, at): (Option<FunctionId>, Loc)| {
            Some((at, format!("reached from `{}`", model[function?].name())))
        };
        let mut route: Vec<_> = callers.filter_map(note).collect();
        route.reverse();
        let report = self.at(loc, message);
        report.route = route;
        report.adopter = (!model.file(loc.file).in_scope).then(|| adopter(facts, event)).flatten();
        report
    }
}

impl Report {
    pub(crate) fn severity(&mut self, severity: Severity) -> &mut Self {
        self.observation.severity = Some(severity);
        self
    }

    /// This severity if an outsider can take the step, and Low if it takes a trusted role.
    pub(crate) fn if_open(&mut self, facts: &Facts, event: &Event, severity: Severity) -> &mut Self {
        self.unseen = facts.unseen_guard(event.entry).map(|at| (at, quote(facts.model, at)));
        self.severity(if facts.is_open(event) { severity } else { severity.min(Low) })
    }

    /// Scales the rule's confidence, for a case with weaker evidence than its usual one.
    pub(crate) fn doubt(&mut self, factor: f32) -> &mut Self {
        self.observation.confidence *= factor;
        self
    }

    pub(crate) fn note_at(&mut self, loc: Loc, note: impl Into<String>) -> &mut Self {
        self.observation.related.push((loc, note.into()));
        self
    }

    pub(crate) fn list(&mut self, faults: impl IntoIterator<Item = (Loc, String)>) -> &mut Self {
        self.listed.extend(faults);
        self
    }

    pub(crate) fn note(&mut self, facts: &Facts, event: &Event, note: impl Into<String>) -> &mut Self {
        self.note_at(place_in_contract(facts, event), note)
    }

    /// Names the state that the finding is about, which helps to match it with other analyzers' reports.
    pub(crate) fn about(&mut self, facts: &Facts, place: TermId) -> &mut Self {
        match facts.terms.variable(place) {
            Some(variable) => self.about_variable(facts.model[variable].name().to_string()),
            None => self,
        }
    }

    pub(crate) fn about_variable(&mut self, name: String) -> &mut Self {
        self.observation.state_variables.push(name);
        self
    }

    fn finish(self) -> Observation {
        let Self { mut observation, listed, route, unseen, adopter } = self;
        observation.related.extend(route);
        if let Some((loc, text)) = unseen {
            observation.message += &format!("; {text} may prevent this, but its source is missing");
            observation.related.push((loc, "the source of this is missing".into()));
            observation.severity = observation.severity.map(|severity| severity.min(Low));
            observation.confidence /= 3.0;
        }
        if let Some(adopter) = adopter.filter(|_| observation.severity == Some(High)) {
            let operation = std::mem::replace(&mut observation.loc, adopter);
            observation.related.insert(0, (operation, "it happens here, in inherited code".into()));
        }
        let mut seen = FxHashSet::from_iter([observation.loc]);
        observation.related.retain(|(loc, _)| seen.insert(*loc));
        observation.related.extend(listed);
        observation
    }
}

/// The contract's own override that an inherited entry point runs, such as a hook that should be its guard.
fn adopter(facts: &Facts, event: &Event) -> Option<Loc> {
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

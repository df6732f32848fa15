//! Where rules leave their findings, and what they let pass.

use miesc_findings::Observation;

use crate::places::{adopter, place, place_in_contract};
use crate::prelude::*;
use crate::report::Found;

pub(crate) struct Sink<'m> {
    model: &'m Model<'m>,
    rule: &'static Rule,
    reports: Vec<Report>,
    /// `None` unless somebody has asked why.
    passed: Option<Vec<Passed>>,
}

/// Something that a rule considered and did not report.
pub(crate) struct Passed {
    pub(crate) exception: Exception,
    pub(crate) entry: Option<EntryId>,
    /// The step, each call on the way to it, and the entry point's header.
    pub(crate) places: Vec<Loc>,
}

impl<'m> Sink<'m> {
    pub(crate) fn run(model: &'m Model<'m>, rule: &'static Rule, query: impl FnOnce(&mut Self)) -> Vec<Found> {
        let mut sink = Self { model, rule, reports: Vec::new(), passed: None };
        query(&mut sink);
        if sink.reports.is_empty() { Vec::new() } else { finish(model, sink.reports) }
    }

    /// Like [`Self::run`], and also gives what the rule let pass.
    pub(crate) fn explain(
        model: &'m Model<'m>,
        rule: &'static Rule,
        query: impl FnOnce(&mut Self),
    ) -> (Vec<Found>, Vec<Passed>) {
        let mut sink = Self { model, rule, reports: Vec::new(), passed: Some(Vec::new()) };
        query(&mut sink);
        (finish(model, sink.reports), sink.passed.unwrap_or_default())
    }

    /// Whether a proved exception clears a step. Pass an assumed one on to [`Report::lowered_by`].
    #[must_use]
    pub(crate) fn lets_pass(&mut self, facts: &Facts, event: &Event, exception: Option<Exception>) -> bool {
        let Some(exception @ Exception { is_proved: true, .. }) = exception else { return false };
        self.let_pass(facts, event, exception);
        true
    }

    /// Records that a proved exception clears a step.
    pub(crate) fn let_pass(&mut self, facts: &Facts, event: &Event, exception: Exception) {
        debug_assert!(exception.is_proved, "an assumption only lowers a finding");
        if let Some(passed) = &mut self.passed {
            let header = facts[event.entry].function.map(|function| self.model[function].header());
            let places = facts.call_stack(event.frame, event.loc).map(|(_, loc)| loc).chain(header).collect();
            passed.push(Passed { exception, entry: Some(event.entry), places });
        }
    }

    /// Like [`Self::lets_pass`], for a rule that reads no trace.
    #[must_use]
    pub(crate) fn lets_pass_at(&mut self, loc: Loc, exception: Option<Exception>) -> bool {
        let Some(exception @ Exception { is_proved: true, .. }) = exception else { return false };
        if let Some(passed) = &mut self.passed {
            passed.push(Passed { exception, entry: None, places: vec![loc] });
        }
        true
    }

    pub(crate) fn at(&mut self, loc: Loc, message: impl Into<String>) -> &mut Report {
        let Rule { weakness, name, confidence, .. } = *self.rule;
        self.reports.push_mut(Report::new(Observation::new(weakness, name, loc, message).with_confidence(confidence)))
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

fn finish(model: &Model, reports: Vec<Report>) -> Vec<Found> {
    reports.into_iter().map(Report::finish).filter(|found| model.file(found.observation.loc.file).in_scope).collect()
}

//! Where our facts show that another tool's report is wrong.
//!
//! A report is refuted only if some step of a trace lies at its place, and every such step is harmless for a reason
//! that we can name. It then drops to Informational. It is never deleted, since our facts can be wrong too.

use std::collections::BTreeMap;

use miesc_findings::{Observation, Severity, catalog};
use miesc_project::Project;
use miesc_sema::facts::Access;
use miesc_sema::ir::CallKind;
use miesc_sema::trace::{Call, EntryKind, Event, EventKind};
use miesc_sema::{Facts, Model, U256, survey};
use miesc_syntax::{Loc, Span};

/// What a refuted report's message gains, before the reason.
pub(crate) const MARK: &str = " MIESC refutes this: ";
const CONFIDENCE: f32 = 0.05;
/// What `send` and `transfer` pass on, which is too little to write to storage.
const STIPEND: u64 = 2300;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    Reentrancy,
    Access,
}

/// By question and place: why each step there is harmless, or `None` if one may not be.
pub(crate) struct Refutations(BTreeMap<(Question, Loc), Option<&'static str>>);

fn question(observation: &Observation) -> Option<Question> {
    match observation.weakness {
        "reentrancy" => Some(Question::Reentrancy),
        "unprotected-withdrawal"
        | "unprotected-selfdestruct"
        | "untrusted-delegatecall"
        | "arbitrary-transfer-from"
        | "arbitrary-call" => Some(Question::Access),
        _ => None,
    }
}

pub(crate) fn may_refute(observation: &Observation) -> bool {
    let severity = observation.severity.unwrap_or(catalog::get_or_unclassified(observation.weakness).severity);
    severity > Severity::Informational && question(observation).is_some()
}

impl Refutations {
    pub(crate) fn of(project: &Project) -> Self {
        let mut verdicts = BTreeMap::new();
        let surveyed = survey(&Model::build(project), || false, verdicts_in);
        for (key, reason) in surveyed.into_iter().filter_map(|contract| contract.result).flatten() {
            verdicts.entry(key).and_modify(|kept: &mut Option<_>| *kept = reason.min(*kept)).or_insert(reason);
        }
        Self(verdicts)
    }

    pub(crate) fn apply(&self, observation: &mut Observation) {
        let Some(question) = question(observation) else { return };
        let Loc { file, span } = observation.loc;
        let from = |offset| (question, Loc::new(file, Span::new(offset, offset)));
        let within = self.0.range(from(span.start)..from(span.end.max(span.start)));
        if let Some(Some(reason)) = within.map(|(_, reason)| *reason).min() {
            observation.message = format!("{}.{MARK}{reason}.", observation.message.trim_end_matches('.'));
            (observation.severity, observation.confidence) = (Some(Severity::Informational), CONFIDENCE);
        }
    }
}

fn verdicts_in(facts: &Facts) -> Vec<((Question, Loc), Option<&'static str>)> {
    let mut verdicts = Vec::new();
    for event in &facts.events {
        let reentrancy = event.call().map(|call| (Question::Reentrancy, against_reentrancy(facts, event, call)));
        let acts = event.call().is_some_and(|call| !call.read_only) || matches!(event.kind, EventKind::SelfDestruct(_));
        let access = acts.then(|| (Question::Access, against_access(facts, event)));
        for (question, reason) in reentrancy.into_iter().chain(access) {
            // A tool may point at the step itself, or at any internal call on the way to it.
            verdicts.extend(facts.call_stack(event.frame, event.loc).map(|(_, loc)| ((question, loc), reason)));
        }
    }
    verdicts
}

fn against_reentrancy(facts: &Facts, event: &Event, call: &Call) -> Option<&'static str> {
    let is_starved = call.gas.and_then(|gas| facts.terms.constant(gas)).is_some_and(|gas| gas <= U256::from(STIPEND));
    // Before 0.5 nothing held a `view` function to its word.
    if call.read_only && !facts.model.predates(event.loc.file, 5, 0) {
        Some("the call is static, so the callee can change nothing")
    } else if is_starved || matches!(call.kind, CallKind::Send | CallKind::Transfer) {
        Some("the callee gets too little gas to change anything")
    } else {
        is_locked(facts, event, call).then_some("a lock shuts every function that changes state during the call")
    }
}

fn is_locked(facts: &Facts, event: &Event, call: &Call) -> bool {
    let changes = |step: &&Event| step.acts();
    let is_way_in = |step: &&Event| facts[step.entry].kind == EntryKind::External && facts.is_open(step);
    let is_whole = facts.entries.iter().all(|entry| !entry.truncated);
    is_whole
        && facts[event.entry].kind == EntryKind::External
        && facts.shuts_out(call, event.arm)
        && facts.events.iter().filter(changes).filter(is_way_in).all(|step| facts.shuts_out(call, step.arm))
}

fn against_access(facts: &Facts, event: &Event) -> Option<&'static str> {
    match facts[event.entry].kind {
        EntryKind::Deployment => Some("only the deployer runs this"),
        _ => (facts.access(event) == Access::Role)
            .then_some("the caller is checked against a role that outsiders cannot take"),
    }
}

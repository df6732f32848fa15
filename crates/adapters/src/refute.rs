//! What our facts have against another tool's report.
//!
//! A report is refuted only if some step of a trace lies at its place, and every such step is proved harmless. It then
//! drops to Informational, but is never deleted. If a step is harmless only on an assumption, the report drops by one
//! rank and names the assumption.

use std::collections::BTreeMap;

use miesc_findings::{Observation, Severity, catalog};
use miesc_sema::facts::Access;
use miesc_sema::term::{Origin, TermId};
use miesc_sema::trace::{Call, EntryKind, Event, EventKind};
use miesc_sema::{Facts, Model, survey};
use miesc_syntax::{Loc, Span};

/// What a report's message gains, before the reason.
const REFUTED: &str = " MIESC refutes this: ";
const LOWERED: &str = " MIESC lowers this, assuming that ";
const REFUTED_CONFIDENCE: f32 = 0.05;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    Reentrancy,
    Access,
}

/// Whether a step is harmless. The least of several verdicts holds for them all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    MayHarm,
    Assumed(Assumption),
    Proved(Proof),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    Lock,
    Constructor,
    StaticCall,
    TooLittleGas,
    Role,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Assumption {
    /// `registry.check(msg.sender);`
    OpaqueCheck,
    /// `require(tx.origin == owner);`
    NoPhishing,
    /// `function setOwner(address to) external { owner = to; }`, or an initialiser that gives the role.
    RoleIsNotTaken,
    /// `function initialize() external initializer { … }`
    AlreadyInitialized,
    UnfollowedCode,
    BrokenAnalysis,
}

impl Proof {
    fn reason(self) -> &'static str {
        match self {
            Self::Lock => "a lock shuts every function that changes state during the call",
            Self::Constructor => "only the deployer runs this",
            Self::StaticCall => "the call is static, so the callee can change nothing",
            Self::TooLittleGas => "the callee gets too little gas to change anything",
            Self::Role => "the caller is checked against a role that outsiders cannot take",
        }
    }
}

impl Assumption {
    fn statement(self) -> &'static str {
        match self {
            Self::OpaqueCheck => "a check that it cannot see into, such as another contract's, keeps outsiders out",
            Self::NoPhishing => "the account that `tx.origin` is compared with never calls an attacker's contract",
            Self::RoleIsNotTaken => "no outsider takes the role, although the code does not rule that out",
            Self::AlreadyInitialized => "the functions that can run only once have already run",
            Self::UnfollowedCode => "the code of this contract that it could not follow does not give the role away",
            Self::BrokenAnalysis => "a contract that it could not analyse does not use this code",
        }
    }
}

/// The verdict on the steps at each place.
pub(crate) struct Refutations(BTreeMap<(Question, Loc), Verdict>);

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

fn severity(observation: &Observation) -> Severity {
    observation.severity.unwrap_or(catalog::get_or_unclassified(observation.weakness).severity)
}

/// A saved report may have been lowered already, and merging it again must not lower it further.
pub(crate) fn may_refute(observation: &Observation) -> bool {
    severity(observation) > Severity::Informational
        && question(observation).is_some()
        && !observation.message.contains(LOWERED)
}

/// A message without what [`Refutations::apply`] added to it.
pub(crate) fn own_words(message: &str) -> &str {
    let end = message.find(REFUTED).or(message.find(LOWERED));
    &message[..end.unwrap_or(message.len())]
}

impl Refutations {
    /// `None` if it was told to stop, since one contract that was left out could overturn any verdict.
    pub(crate) fn of(model: &Model, should_stop: impl Fn() -> bool + Sync) -> Option<Self> {
        let surveyed = survey(model, &should_stop, verdicts_in);
        let is_whole = surveyed.iter().all(|contract| contract.result.is_some());
        if !is_whole && should_stop() {
            return None;
        }
        let mut verdicts = BTreeMap::new();
        for (key, verdict) in surveyed.into_iter().filter_map(|contract| contract.result).flatten() {
            let verdict = if is_whole { verdict } else { verdict.min(Verdict::Assumed(Assumption::BrokenAnalysis)) };
            let kept = verdicts.entry(key).or_insert(verdict);
            *kept = verdict.min(*kept);
        }
        Some(Self(verdicts))
    }

    pub(crate) fn apply(&self, model: &Model, tool: &str, observation: &mut Observation) {
        let remark = match self.verdict_on(observation) {
            Verdict::MayHarm => return,
            Verdict::Assumed(assumption) => {
                let lower = if severity(observation) > Severity::Medium { Severity::Medium } else { Severity::Low };
                observation.severity = Some(lower);
                format!("{LOWERED}{}.", assumption.statement())
            }
            Verdict::Proved(proof) => {
                (observation.severity, observation.confidence) = (Some(Severity::Informational), REFUTED_CONFIDENCE);
                format!("{REFUTED}{}.", proof.reason())
            }
        };
        let file = model.file(observation.loc.file);
        let line = file.source.line(observation.loc.span.start);
        tracing::info!("{tool} reports `{}` at {}:{line}.{remark}", observation.check, file.path);
        observation.message = format!("{}.{remark}", observation.message.trim_end_matches('.'));
    }

    fn verdict_on(&self, observation: &Observation) -> Verdict {
        let Some(question) = question(observation) else { return Verdict::MayHarm };
        let Loc { file, span } = observation.loc;
        let from = |offset| (question, Loc::new(file, Span::new(offset, offset)));
        let within = self.0.range(from(span.start)..from(span.end.max(span.start)));
        within.map(|(_, verdict)| *verdict).min().unwrap_or(Verdict::MayHarm)
    }
}

fn verdicts_in(facts: &Facts) -> Vec<((Question, Loc), Verdict)> {
    let mut verdicts = Vec::new();
    for event in &facts.events {
        let reentrancy = event.call().map(|call| (Question::Reentrancy, on_reentrancy(facts, event, call)));
        let acts = event.call().is_some_and(|call| !call.read_only) || matches!(event.kind, EventKind::SelfDestruct(_));
        let access = acts.then(|| (Question::Access, on_access(facts, event)));
        for (question, verdict) in reentrancy.into_iter().chain(access) {
            // A tool may point at the step itself, or at any internal call on the way to it.
            verdicts.extend(facts.call_stack(event.frame, event.loc).map(|(_, loc)| ((question, loc), verdict)));
        }
    }
    verdicts
}

fn on_reentrancy(facts: &Facts, event: &Event, call: &Call) -> Verdict {
    // Before 0.5 nothing held a `view` function to its word.
    if call.read_only && !facts.model.predates(event.loc.file, 5, 0) {
        return Verdict::Proved(Proof::StaticCall);
    }
    if facts.is_short_of_gas(call) {
        return Verdict::Proved(Proof::TooLittleGas);
    }
    let is_locked = facts[event.entry].kind == EntryKind::External && facts.shuts_out(call, event.arm);
    if !is_locked || !is_followed(facts) || facts.releaser(event, call).is_some() {
        return Verdict::MayHarm;
    }
    // What the lock does not cover must be closed to the callee in another way.
    let changes = facts.events.iter().filter(|step| step.acts() && facts[step.entry].kind == EntryKind::External);
    let mut verdict = Verdict::Proved(Proof::Lock);
    for step in changes.filter(|step| !facts.shuts_out(call, step.arm)) {
        verdict = verdict.min(match on_role(facts, step) {
            Verdict::MayHarm if facts.latch(step).is_some() => Verdict::Assumed(Assumption::AlreadyInitialized),
            Verdict::MayHarm => return Verdict::MayHarm,
            guarded => guarded,
        });
    }
    verdict
}

fn on_access(facts: &Facts, event: &Event) -> Verdict {
    match facts[event.entry].kind {
        EntryKind::Deployment => Verdict::Proved(Proof::Constructor),
        _ => on_role(facts, event),
    }
}

/// How sure it is that only the holder of a role can take a step.
fn on_role(facts: &Facts, step: &Event) -> Verdict {
    if facts.access(step) != Access::Role {
        return Verdict::MayHarm;
    }
    let verdicts = facts.conditions(step.arm).map(|condition| on_condition(facts, condition));
    // With no such condition, another contract checks the role, and which contract that is is only assumed.
    verdicts.filter(|&it| it != Verdict::MayHarm).max().unwrap_or(Verdict::Assumed(Assumption::OpaqueCheck))
}

fn on_condition(facts: &Facts, condition: TermId) -> Verdict {
    let (guard, origin) = (facts.guard_of(condition, true), facts.terms.origin(condition));
    if guard.access != Access::Role {
        Verdict::MayHarm
    } else if guard.proved != Access::Role || origin.contains(Origin::RETURNED) {
        Verdict::Assumed(Assumption::OpaqueCheck)
    } else if origin.contains(Origin::TX_ORIGIN) {
        Verdict::Assumed(Assumption::NoPhishing)
    } else if !facts.is_out_of_reach(guard) {
        Verdict::Assumed(Assumption::RoleIsNotTaken)
    } else if !is_followed(facts) {
        Verdict::Assumed(Assumption::UnfollowedCode)
    } else {
        Verdict::Proved(Proof::Role)
    }
}

/// Code that was not followed may set any role, and release any lock.
fn is_followed(facts: &Facts) -> bool {
    facts.entries.iter().all(|entry| !entry.truncated && entry.unfollowed.is_empty())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use miesc_engine::Context;
    use miesc_project::Project;

    use super::*;

    #[test]
    fn a_survey_that_is_stopped_refutes_nothing() {
        let source = "contract A { constructor() { payable(msg.sender).transfer(1); } }";
        let cx = Context::new(Arc::new(Project::from_sources([("A.sol", source)])));
        assert!(Refutations::of(cx.model(), || true).is_none());
        assert!(Refutations::of(cx.model(), || false).is_some_and(|found| !found.0.is_empty()));
    }
}

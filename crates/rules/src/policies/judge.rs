//! Finds where the code breaks a policy.

use miesc_findings::{Observation, Severity, catalog};
use miesc_sema::Model;
use miesc_syntax::Loc;
use miesc_views::access::{NeedKind, Ways};
use miesc_views::map::{CodeMap, Entry, Step, StepKind};

use super::file::Policy;
use super::names;

/// The team has said that the code must not do this, and the analysis is seldom wrong that it does.
const CONFIDENCE: f32 = 0.9;

/// What is wrong with an entry point, and the step that shows it.
type Breach<'e> = (String, Option<&'e Step>);

/// At most one for each entry point.
pub(super) fn violations(model: &Model, map: &CodeMap, policy: &Policy) -> Vec<Observation> {
    let violation = |entry: &Entry| {
        let (fault, step) = breach(model, policy, entry)?;
        let message = format!(
            "{} (policy `{}`): `{}` {fault}",
            policy.message.trim().trim_end_matches('.'),
            policy.id,
            entry.name
        );
        let header = model[entry.function?].header();
        let mut found = Observation::new(catalog::CUSTOM_RULE, &policy.id, header, message)
            .with_severity(policy.severity().unwrap_or(Severity::High))
            .with_confidence(CONFIDENCE);
        found.related.extend(step.map(|step| (step.loc, step.text.clone())));
        // An inherited function may lie out of scope altogether.
        found.related.extend(heir_in_scope(model, entry, header));
        Some(found)
    };
    names::entries(model, map, policy).filter_map(violation).collect()
}

fn heir_in_scope(model: &Model, entry: &Entry, header: Loc) -> Option<(Loc, String)> {
    (!model.file(header.file).in_scope).then(|| (model[entry.contract].name_loc(), "inherited here".to_owned()))
}

fn breach<'e>(model: &Model, policy: &Policy, entry: &'e Entry) -> Option<Breach<'e>> {
    let home = model[entry.contract].name();
    if let Some(allowed) = policy.only.as_ref().filter(|_| !policy.picks_steps())
        && !admits_only(&entry.callers, allowed, false)
    {
        return Some((format!("can be called by {}", entry.callers.words(home)), None));
    }
    let is_judged = |step: &&Step| match step.kind {
        StepKind::Lock => !policy.writes.is_empty(),
        StepKind::Question => !policy.calls.is_empty(),
        _ => true,
    };
    let picked = || entry.steps.iter().filter(|step| names::is_picked(policy, step));
    let forbidden = policy.calls_only.as_ref().and_then(|allowed| {
        picked().find(|step| is_outside_call(step) && !allowed.iter().any(|name| names::is_call(step, name)))
    });
    if let Some(step) = forbidden {
        return Some((format!("calls `{}`", step.target), Some(step)));
    }
    picked().filter(is_judged).find_map(|step| Some((fault_of(policy, step, home)?, Some(step))))
}

fn is_outside_call(step: &Step) -> bool {
    step.account.as_deref().is_some_and(|account| account != "this") && step.kind != StepKind::Question
}

fn fault_of(policy: &Policy, step: &Step, home: &str) -> Option<String> {
    // What an initializer does is part of deployment.
    let is_set_up = step.callers.iter().all(|way| way.iter().any(|need| need.kind == NeedKind::FirstCall));
    if let Some(allowed) = policy.only.as_ref().filter(|_| policy.picks_steps())
        && !admits_only(&step.callers, allowed, true)
    {
        return Some(format!("{} for {}", step.text, step.callers.words(home)));
    }
    if let Some(name) = policy.checks.iter().find(|name| !is_set_up && !names::is_checked(step, name)) {
        return Some(format!("{} on a path that does not check `{name}`", step.text));
    }
    let is_one_of_a_set = policy.together.iter().any(|variable| names::is_write(step, variable));
    let mut due = policy.also_writes.iter().chain(policy.together.iter().filter(|_| is_one_of_a_set));
    let missing = due.find(|variable| !step.companions.contains(variable))?;
    Some(format!("{} on a path that does not write `{missing}`", step.text))
}

fn admits_only(callers: &Ways, allowed: &[String], spares_set_up: bool) -> bool {
    callers.iter().all(|way| {
        way.iter().any(|need| {
            spares_set_up && need.kind == NeedKind::FirstCall || allowed.iter().any(|it| names::is_met_by(need, it))
        })
    })
}

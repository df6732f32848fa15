//! What was not examined, or not to the end, in words.

use std::collections::{BTreeMap, BTreeSet};

use miesc_findings::{Coverage, Exclusion, Gap, GapKind, Report, Status, Technique};
use serde::Serialize;

use crate::wording::{cause, count, ending, file_name, problem_line, some_of, technique};

/// How many places a sentence names before it counts the rest.
const MAX_NAMED: usize = 6;
const MAX_PROBLEMS: usize = 20;

#[derive(Serialize)]
pub(crate) struct Limit {
    pub text: String,
    /// For the auditor: each place with its reason, which may give advice on flags.
    pub details: Vec<String>,
}

impl From<String> for Limit {
    fn from(text: String) -> Self {
        Self { text, details: Vec::new() }
    }
}

pub(crate) fn for_auditor(report: &Report) -> Vec<Limit> {
    let mut limits = unfinished(report);
    let (problems, warnings): (Vec<_>, Vec<_>) = report.coverage.problems.iter().partition(|it| it.incomplete);
    for (all, noun) in [(problems, "problem"), (warnings, "warning")] {
        let text = format!("The input has {}.", count(all.len(), noun));
        limits.extend((!all.is_empty()).then(|| Limit { text, details: all.into_iter().map(problem_line).collect() }));
    }
    limits.extend(in_the_code(&report.coverage));
    limits.extend(unused_techniques(report).map(Limit::from));
    limits.extend(exclusions(&report.coverage));
    limits
}

pub(crate) fn for_client(report: &Report) -> Vec<String> {
    let unfinished = report.analyzers.iter().filter(|run| !run.is_complete()).map(|run| match run.status {
        Status::Skipped => format!("`{}` was meant to run, and could not.", run.name),
        Status::Partial => format!("`{}` got through only a part of the code.", run.name),
        _ => format!("`{}` did not finish. What it had found by then is reported.", run.name),
    });
    let mut lines: Vec<_> = unfinished.collect();
    let problems: Vec<_> = report.coverage.problems.iter().filter(|problem| problem.incomplete).collect();
    for problem in problems.iter().take(MAX_PROBLEMS) {
        let line = problem.location.as_ref().map(|at| format!(":{}", at.line)).unwrap_or_default();
        lines.push(format!("`{}{line}`: {}.", problem.file, without_advice(&cause(problem)).trim_end_matches('.')));
    }
    if let Some(more @ 1..) = problems.len().checked_sub(MAX_PROBLEMS) {
        lines.push(format!("The input has {} of this kind.", count(more, "more problem")));
    }
    lines.extend(in_the_code(&report.coverage).into_iter().map(|limit| limit.text));
    lines.extend(unused_techniques(report));
    lines.extend(exclusions(&report.coverage).into_iter().map(|limit| limit.text));
    lines
}

/// As `stack too deep` for `stack too deep; pass --via-ir`.
fn without_advice(reason: &str) -> String {
    let mut clauses = reason.split("; ");
    let first = clauses.next().into_iter();
    first.chain(clauses.filter(|it| !it.contains("--") && !it.contains("`miesc "))).collect::<Vec<_>>().join("; ")
}

pub(crate) fn unfinished(report: &Report) -> Vec<Limit> {
    let runs = report.analyzers.iter().filter(|run| !run.is_complete());
    runs.map(|run| format!("{}.", ending(run).trim_end_matches('.')).into()).collect()
}

/// What analyzers that finished left out or did not understand.
pub(crate) fn in_the_code(coverage: &Coverage) -> Vec<Limit> {
    let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for gap in &coverage.gaps {
        by_kind.entry(gap.kind).or_default().push(gap);
    }
    by_kind.into_iter().filter_map(|(kind, gaps)| of_kind(kind, &gaps)).chain(unreached(coverage)).collect()
}

fn of_kind(kind: GapKind, gaps: &[&Gap]) -> Option<Limit> {
    let places: BTreeSet<_> = gaps.iter().map(|gap| (&gap.file, gap.line)).collect();
    let some = |noun| count(places.len(), noun);
    let what = match kind {
        GapKind::FunctionNotExamined => format!("An analyzer left out {}", some("function")),
        GapKind::UnsupportedVersion => format!("An analyzer does not take the Solidity version of {}", some("file")),
        GapKind::Undecided => format!("A check was neither proved nor refuted in {}", some("place")),
        GapKind::UnknownName => format!("Names whose declarations were not found are used on {}", some("line")),
        GapKind::UnmodelledAssembly => format!("The effect of {} is not modelled", some("assembly statement")),
        GapKind::UnfollowedCode => format!("Calls or loops on {} could not be followed to the end", some("line")),
        GapKind::ContractNotDeployed => format!("{} could not be deployed or set up for testing", some("contract")),
        GapKind::PartlyShown => format!("A language model saw {} without all the code in use", some("function")),
        // Every search has bounds. `unreached` says what they kept it from.
        GapKind::BoundedSearch => return None,
    };
    let names: Vec<_> = gaps.iter().map(|gap| name_of(gap)).collect::<BTreeSet<_>>().into_iter().collect();
    let detail = |gap: &&Gap| format!("`{}:{}` ({}): {}", gap.file, gap.line, gap.analyzer, gap.reason);
    Some(Limit { text: format!("{what}: {}.", some_of(&names, MAX_NAMED)), details: gaps.iter().map(detail).collect() })
}

fn name_of(gap: &Gap) -> String {
    match (&gap.contract, &gap.function) {
        (Some(contract), Some(function)) => format!("`{contract}.{function}`"),
        (Some(name), None) | (None, Some(name)) => format!("`{name}`"),
        (None, None) => format!("`{}`", gap.file),
    }
}

fn unreached(coverage: &Coverage) -> Option<Limit> {
    let execution = coverage.execution.as_ref()?;
    let missed: usize = execution.files.iter().map(|file| file.missed.len()).sum();
    let all = missed + execution.files.iter().map(|file| file.reached.len()).sum::<usize>();
    let (mut names, mut details) = (Vec::new(), Vec::new());
    for reach in &execution.contracts {
        for blocked in &reach.blocked {
            names.push(format!("`{}.{}`", reach.contract, blocked.function));
            details.push(format!("`{}.{}` {}", reach.contract, blocked.function, blocked.reason));
        }
    }
    let mut text = format!("Fuzzing did not reach {missed} of {}.", count(all, "line"));
    if !names.is_empty() {
        text += &format!(" No call succeeded of {}.", some_of(&names, MAX_NAMED));
    }
    (missed > 0 || !names.is_empty()).then_some(Limit { text, details })
}

fn unused_techniques(report: &Report) -> Option<String> {
    let has_run = |it| report.analyzers.iter().any(|run| run.technique == it && run.status != Status::Skipped);
    let all = [Technique::Static, Technique::Fuzzing, Technique::Symbolic, Technique::Formal];
    let unused: Vec<_> = all.into_iter().filter(|it| !has_run(*it)).map(technique).collect();
    (!unused.is_empty()).then(|| format!("Techniques that were not used: {}.", unused.join(", ")))
}

/// What a settings file excludes comes first, since the audited project can write that itself.
fn exclusions(coverage: &Coverage) -> Vec<Limit> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for exclusion in &coverage.exclusions {
        let group = match exclusion.origin.as_str() {
            Exclusion::BY_LAYOUT => (2, format!("as {}", exclusion.reason.split(',').next().unwrap_or_default())),
            file if file.ends_with(".toml") => (0, format!("by the settings in `{}`", file_name(file))),
            _ => (1, "by the auditor's choice".to_owned()),
        };
        groups.entry(group).or_default().push(exclusion);
    }
    let limit = |((rank, why), members): ((u8, String), Vec<&Exclusion>)| {
        let paths: Vec<_> = members.iter().map(|it| format!("`{}`", it.path)).collect();
        let most = if rank == 0 { usize::MAX } else { MAX_NAMED };
        let details = if paths.len() > most { paths.clone() } else { Vec::new() };
        Limit { text: format!("Out of scope, {why}: {}.", some_of(&paths, most)), details }
    };
    groups.into_iter().map(limit).collect()
}

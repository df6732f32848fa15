//! Whether a patch ends a proven harm, and leaves the protocol working.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use miesc_findings::trial::{FixReview, FurtherHarm, Trial};
use miesc_harness::TestFile;
use miesc_project::Patch;
use miesc_views::neighbours::{Neighbours, full_name};

use super::Bench;

const MOST_NAMED: usize = 5;

/// With the trials on the patched code.
pub(super) fn review(original: &Bench, test: &TestFile, diff: &str) -> Result<(Vec<Trial>, FixReview)> {
    let Patch { files, ignored } = original.project().patch(diff)?;
    ensure!(!files.0.contains_key(&test.file), "the patch changes the test that is to judge it");
    let patched = Bench::new(original.run, files, original.notify)?;
    let before = original.with_prover(|prover| prover.judge(test))?;
    let proven = || before.iter().filter(|trial| trial.is_proven());
    let searching = TestFile { searches_on: proven().next().is_some(), ..test.clone() };
    let after = patched.with_prover(|prover| prover.judge(&searching)).context("with the patch")?;

    let pairs = || before.iter().zip(&after).filter(|(before, after)| before.is_proven() || after.is_proven());
    let mut objections: Vec<_> = pairs().filter_map(|(before, after)| remaining_harm(before, after)).collect();
    let harm_remains = !objections.is_empty();
    let mut notes: Vec<_> = ignored.iter().map(|name| format!("its change to {name} is not applied")).collect();
    let mut project_tests_passed = 0;
    if pairs().next().is_none() {
        let reason = &before[0].reason;
        objections.push(format!("no harm is proven without the patch, so the test says nothing of it: {reason}"));
    } else if !harm_remains {
        objections.extend(pairs().filter_map(|(before, after)| harm_to_users(before, after)));
        objections.extend(listed("every call of these now reverts", &disabled_functions(original, &patched)));
        let (kept, broken) = project_tests(original, &patched, test);
        objections.extend(listed("these tests of the project passed, and no longer do", &broken));
        notes
            .extend((kept + broken.len() == 0).then(|| "the project has no passing tests to check it with".to_owned()));
        project_tests_passed = kept;
    }
    ensure!(!original.run.plan.cancellation.is_cancelled(), "interrupted");
    let (holds, harms_before) = (objections.is_empty(), proven().map(|trial| trial.reason.clone()).collect());
    Ok((after, FixReview { holds, harms_before, harm_remains, objections, project_tests_passed, notes }))
}

fn remaining_harm(before: &Trial, after: &Trial) -> Option<String> {
    if after.is_proven() {
        return Some(format!("`{}` still proves a harm: {}", after.name, after.reason));
    }
    // The search may also find another bug, which this fix is not about.
    let called = &before.facts.functions_called;
    let is_variant = |harm: &&FurtherHarm| {
        let is_alike = harm.takes_funds && (before.critical || before.weakness == Some("insolvency"));
        called.contains(&harm.culprit) || is_alike && !harm.functions.is_disjoint(called)
    };
    let FurtherHarm { outcome, steps, .. } = after.facts.further_harms.iter().find(is_variant)?;
    Some(format!("a variant of `{}` is proven: {outcome} The calls: {}", after.name, steps.join("; ")))
}

fn harm_to_users(before: &Trial, after: &Trial) -> Option<String> {
    if !after.facts.was_judged {
        return Some(format!("`{}` can no longer be judged: {}", after.name, after.reason));
    }
    let is_news = |function: &&String| before.facts.blocks_user || !before.facts.failed_for_users.contains(*function);
    let failing = after.facts.failed_for_users.iter().filter(is_news).cloned().collect();
    listed(&format!("in `{}`, these fail for an honest user", after.name), &failing)
}

/// The entry points that could succeed, are still there, and now revert on every path.
fn disabled_functions(original: &Bench, patched: &Bench) -> BTreeSet<String> {
    let entries = |bench: &Bench, can_succeed: bool| -> BTreeSet<_> {
        let (model, neighbours) = (bench.model(), Neighbours::of(bench.model(), || false));
        let entries = model.functions.iter().filter(|it| it.is_entry() && it.ast.body.is_some());
        let in_scope = entries.filter(|it| model.file(it.site.file).in_scope);
        in_scope.filter(|it| neighbours.can_succeed(it.id) == can_succeed).map(|it| full_name(model, it.id)).collect()
    };
    &(&entries(original, true) & &entries(patched, false)) - &entries(patched, true)
}

/// How many still pass, and which do not. An attack that passed while it worked is meant to fail.
fn project_tests(original: &Bench, patched: &Bench, proof: &TestFile) -> (usize, BTreeSet<String>) {
    let [before, after] = [original, patched].map(|bench| bench.with_prover(|prover| prover.passing_tests()));
    let real = |file: &str| original.project().base.join(file).canonicalize().unwrap_or_default();
    let is_attack = |file: &str, name: &str| {
        let test = TestFile { file: real(file), matching: Some(name.to_owned()), ..TestFile::default() };
        let trials = original.with_prover(|prover| prover.judge(&test)).unwrap_or_default();
        trials.iter().any(|trial| trial.name == name && trial.is_proven())
    };
    let others = before.into_iter().filter(|(file, _)| real(file) != proof.file);
    let (kept, broken): (Vec<_>, Vec<_>) = others.partition(|test| after.contains(test));
    // Each question compiles the test again, and a few broken tests are enough to refuse the fix.
    let broken = broken.into_iter().filter(|(file, name)| !is_attack(file, name)).take(MOST_NAMED + 1);
    (kept.len(), broken.map(|(_, name)| name).collect())
}

fn listed(what: &str, names: &BTreeSet<String>) -> Option<String> {
    let named: Vec<_> = names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect();
    let more = if names.len() > MOST_NAMED { " and more" } else { "" };
    (!names.is_empty()).then(|| format!("{what}: {}{more}", named.join(", ")))
}

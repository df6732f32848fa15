//! A line that ends in `//~ SEVERITY` must have a finding of the fixture's rule, and no other line may.
//! One that ends in `//~ passes NAME` must be let pass by the rule's exception of that name.

use miesc_sema::Model;
use miesc_views::why::Outcome;

use super::*;

const MARK: &str = "//~ ";
const PASSES: &str = "passes ";

#[test]
fn each_rule_reports_the_marked_lines_and_no_others() {
    let mut faults = Vec::new();
    for fixture in Fixture::all() {
        let marks = (1..)
            .zip(fixture.text.lines())
            .filter_map(|(line, text)| Some((line, text.split_once(MARK)?.1.to_owned())));
        let marks = marks.filter(|(_, mark)| !mark.starts_with(PASSES));
        let own = scan(&fixture.text).into_iter().filter(|found| found.rule == fixture.rule());
        let (expected, found): (Vec<_>, Vec<_>) =
            (marks.collect(), own.map(|it| (it.line, format!("{:?}", it.severity))).collect());
        if expected != found {
            faults.push(format!("{}: expected {expected:?}, found {found:?}", fixture.name));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_marked_near_miss_is_let_pass_for_its_reason() {
    let mut faults = Vec::new();
    for fixture in Fixture::all().iter().filter(|fixture| fixture.text.contains(PASSES)) {
        for (line, text) in (1..).zip(fixture.text.lines()) {
            let Some(expected) = text.split_once(MARK).and_then(|(_, mark)| mark.strip_prefix(PASSES)) else {
                continue;
            };
            let passed = exceptions(fixture, line);
            if !passed.contains(&expected) {
                faults.push(format!("{}:{line}: expected {expected}, found {passed:?}", fixture.name));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The names of the exceptions by which a fixture's rule lets a line pass.
fn exceptions(fixture: &Fixture, line: u32) -> Vec<&'static str> {
    on_analysis_thread(|| {
        let project = Project::from_sources([("Fixture.sol", &*fixture.text)]);
        let verdicts = miesc_rules::why(&Model::build(&project), &project.files[0], line).verdicts.into_iter();
        let passed = verdicts.filter(|it| it.rule == fixture.rule()).filter_map(|verdict| match verdict.outcome {
            Outcome::LetPass { exception, .. } => Some(exception),
            _ => None,
        });
        passed.collect()
    })
}

#[test]
fn each_rule_has_a_weakness_an_explanation_and_a_fixture() {
    let (checks, fixtures) = (STATIC.checks(), Fixture::all());
    for check in &checks {
        assert!(catalog::get(check.weakness).is_some(), "{} has no catalog entry", check.name);
        assert!(check.explanation.starts_with("Reports "), "{} does not say what it reports", check.name);
        assert!(
            fixtures.iter().any(|it| it.rule() == check.name && it.text.contains(MARK)),
            "{} has no fixture",
            check.name
        );
        assert_eq!(checks.iter().filter(|other| other.name == check.name).count(), 1);
    }
    for fixture in &fixtures {
        assert!(checks.iter().any(|check| check.name == fixture.rule()), "{} has no rule", fixture.name);
    }
}

#[test]
fn a_role_that_anyone_can_take_is_one_finding() {
    let found = scan(include_str!("../../fixtures/open-role.sol"));
    let serious: Vec<_> =
        found.iter().filter(|found| found.severity == Severity::High).map(|found| &found.rule).collect();
    assert_eq!(serious, ["open-role"]);
}

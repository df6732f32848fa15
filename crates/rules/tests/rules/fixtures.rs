//! A line that ends in `//~ SEVERITY` must have a finding of the fixture's rule, and no other line may.

use super::*;

const MARK: &str = "//~ ";

#[test]
fn each_rule_reports_the_marked_lines_and_no_others() {
    let mut faults = Vec::new();
    for fixture in Fixture::all() {
        let marks = (1..)
            .zip(fixture.text.lines())
            .filter_map(|(line, text)| Some((line, text.split_once(MARK)?.1.to_owned())));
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

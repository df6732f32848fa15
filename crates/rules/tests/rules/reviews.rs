//! The rules of upgrades, gas and practices.
//!
//! In a fixture, `//~ check Severity` marks each line that a check must report. Any other report fails the test.

use std::sync::Arc;

use miesc_engine::{Analyzer, Context};
use miesc_findings::{Observation, Severity};
use miesc_project::Project;
use miesc_rules::{BEST_PRACTICES, GAS, UPGRADE_GUARD};

use crate::severity;

pub(crate) fn observe(analyzer: &dyn Analyzer, project: &Arc<Project>) -> Vec<Observation> {
    let cx = Context::new(Arc::clone(project));
    analyzer.analyze(&cx).unwrap();
    let output = cx.take_output();
    assert_eq!(output.files_not_examined, []);
    output.observations
}

/// Also asserts that the fixtures together exercise each of the analyzer's checks.
fn assert_marks(analyzer: &dyn Analyzer, fixtures: &[&str]) {
    for &fixture in fixtures {
        let project = Arc::new(Project::from_sources([("Fixture.sol", fixture)]));
        assert_eq!(project.files[0].errors, []);
        let mut reported = Vec::new();
        for found in observe(analyzer, &project) {
            let repeats = found.related.iter().filter(|_| found.message.ends_with(" places)")).map(|(loc, _)| *loc);
            let lines = repeats.chain([found.loc]).map(|loc| project.files[0].source.line(loc.span.start));
            reported.extend(lines.map(|line| (line, format!("{} {}", found.check, severity(&found)))));
        }
        reported.sort();
        let marks = fixture
            .lines()
            .zip(1..)
            .flat_map(|(text, line)| text.split("//~").skip(1).map(move |mark| (line, mark.trim().to_owned())));
        assert_eq!(reported, marks.collect::<Vec<_>>());
    }
    for check in analyzer.checks() {
        assert!(fixtures.iter().any(|fixture| fixture.contains(&format!("//~ {} ", check.name))), "{}", check.name);
    }
}

#[test]
fn upgrade_guard_reports_what_is_marked() {
    assert_marks(
        &UPGRADE_GUARD,
        &[
            include_str!("../../fixtures/reviews/implementations.sol"),
            include_str!("../../fixtures/reviews/proxies.sol"),
        ],
    );
}

#[test]
fn proxies_are_known_by_what_they_do() {
    let cx = Context::new(Arc::new(Project::from_sources([(
        "Fixture.sol",
        include_str!("../../fixtures/reviews/proxies.sol"),
    )])));
    UPGRADE_GUARD.analyze(&cx).unwrap();
    assert_eq!(
        cx.take_output().notes,
        ["Naive is a proxy", "Split is a transparent proxy", "Asking is a beacon proxy", "Faceted is a diamond"]
    );
}

#[test]
fn a_proxy_is_paired_with_one_of_many_implementations_only_in_its_own_folder() {
    let proxy = "contract Front { address code; fallback() external { code.delegatecall(msg.data); } }";
    let logic = |name| format!("contract {name} {{ uint supply; function start() external initializer {{}} }}");
    let clash = |path| {
        let (tokens, votes) = (logic("Tokens"), logic("Votes"));
        let files = [(path, proxy), ("tokens/Tokens.sol", tokens.as_str()), ("votes/Votes.sol", votes.as_str())];
        let found = observe(&UPGRADE_GUARD, &Arc::new(Project::from_sources(files)));
        let clash = found.into_iter().find(|it| it.check == "proxy-slot-clash").unwrap();
        (severity(&clash), clash.message.ends_with("of `Votes`"))
    };
    assert_eq!(clash("votes/Front.sol"), (Severity::High, true));
    assert_eq!(clash("other/Front.sol"), (Severity::Low, false));
}

#[test]
fn gas_reports_what_is_marked() {
    assert_marks(
        &GAS,
        &[include_str!("../../fixtures/reviews/gas.sol"), include_str!("../../fixtures/reviews/gas_before_0_6.sol")],
    );
}

#[test]
fn best_practices_reports_what_is_marked() {
    assert_marks(
        &BEST_PRACTICES,
        &[
            include_str!("../../fixtures/reviews/practices.sol"),
            include_str!("../../fixtures/reviews/compiler_bugs.sol"),
        ],
    );
}

#[test]
fn forty_missing_events_are_one_finding_with_forty_places() {
    let setters: String = (0..40)
        .map(|n| {
            format!(
                "uint public v{n}; function set{n}(uint v) external {{ require(msg.sender == owner); v{n} = v; }}\n"
            )
        })
        .collect();
    let project =
        Arc::new(Project::from_sources([("A.sol", format!("contract A {{ address owner = msg.sender; {setters} }}"))]));
    let observations = observe(&BEST_PRACTICES, &project);
    let witness = miesc_findings::Witness {
        name: "best-practices",
        technique: miesc_findings::Technique::Static,
        built_in: true,
        observations: &observations,
    };
    let findings = miesc_findings::merge(&project, &[witness]);
    assert_eq!(findings.iter().map(|finding| 1 + finding.related.len()).collect::<Vec<_>>(), [40]);
}

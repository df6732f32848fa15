mod sarif;
mod text;

use miesc_findings::{
    AnalyzerRun, CoverageBuilder, Layer, Observation, Provenance, Report, ScopeOrigins, Status, Technique, Witness,
    merge,
};
use miesc_project::Project;
use miesc_syntax::{Loc, Span};

const BANK: &str = "\
contract Bank {
    function withdraw() external {
        uint amount = owed[msg.sender];
        require(amount > 0);
        /* é */ msg.sender.call{value: amount}('');
        emit Paid();
        emit Paid();
        owed[msg.sender] = 0;
    }
}
";

fn at(project: &Project, text: &str) -> Loc {
    let found = project.files.iter().find_map(|file| Some((file.id, file.source.as_str().find(text)? as u32)));
    found.map(|(file, start)| Loc::new(file, Span::new(start, start + text.len() as u32))).unwrap()
}

fn report(project: &Project, observations: &[Observation]) -> Report {
    let witness = Witness { name: "static", technique: Technique::Static, built_in: true, observations };
    let run = AnalyzerRun {
        name: witness.name.into(),
        layer: Layer::Static,
        technique: witness.technique,
        version: None,
        status: Status::Ok,
        reason: None,
        duration_ms: 10,
        raw_findings: observations.len(),
        named: false,
        cached: false,
        notes: Vec::new(),
    };
    let mut coverage = CoverageBuilder::new(project, &ScopeOrigins::default());
    coverage.examined(1, &[]);
    Report::new(project.files.len(), vec![run], coverage.finish(), Provenance::default(), merge(project, &[witness]))
}

fn bank_report() -> Report {
    let p = &Project::from_sources([("my src/Bänk.sol", BANK)]);
    let reentrancy = Observation::new("reentrancy", "r", at(p, "msg.sender.call{value: amount}('')"), "pays first")
        .with_related(at(p, "owed[msg.sender] = 0"), "cleared here")
        .with_related(at(p, "owed[msg.sender]"), "read here");
    report(p, &[reentrancy, Observation::new("style", "s", at(p, "Paid"), "see [this](https://example.com) {0}")])
}

#[test]
fn a_json_report_reads_back_as_it_was() {
    let report = bank_report();
    let json = miesc_render::json::render(&report);
    let mut without_spans = report;
    for finding in &mut without_spans.findings {
        finding.loc = None;
        finding.related.iter_mut().for_each(|related| related.loc = None);
    }
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap(), without_spans);
}

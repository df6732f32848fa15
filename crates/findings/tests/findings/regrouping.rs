//! A later version of a rule may reword its findings, or report several of them as one with related places.

use miesc_findings::triage::{self, Edit, Ledger, Trust};
use miesc_findings::{
    AnalyzerRun, Change, Coverage, Decision, Layer, Overruled, Provenance, Report, Severity, Standing, Status, baseline,
};

use crate::*;

const FEES: &str = "\
contract Fees {
    address owner; uint fee; uint rate;
    modifier onlyOwner() { owner == msg.sender; _; }
    function setFee(uint value) external onlyOwner { fee = value; }
    function setRate(uint value) external onlyOwner { rate = value; }
}";
const FEE: &str = "fee = value";
const RATE: &str = "rate = value";
const CAUSE: &str = "owner == msg.sender";

/// Each finding is given by the text of its place, and then of its related places.
fn report(source: &str, findings: &[&[&str]]) -> Report {
    let project = &project(source);
    let observe = |places: &&[&str]| {
        let mut observation = saw(project, "unprotected-withdrawal", places[0]);
        observation.message = format!("One of {} findings, in {} places.", findings.len(), places.len());
        observation.related = places[1..].iter().map(|place| (at(project, place), "also here".to_owned())).collect();
        observation
    };
    let observations: Vec<_> = findings.iter().map(observe).collect();
    let run = AnalyzerRun {
        name: "static".to_owned(),
        layer: Layer::Static,
        technique: Technique::Static,
        version: None,
        status: Status::Ok,
        reason: None,
        duration_ms: 0,
        raw_findings: observations.len(),
        named: false,
        cached: false,
        notes: Vec::new(),
    };
    let coverage = Coverage { files_examined: vec!["src/Bank.sol".to_owned()], ..Coverage::default() };
    let findings = merge(project, &[witness("static", &observations)]);
    let mut report = Report::new(1, vec![run], coverage, Provenance::default(), findings).with_sources(project);
    report.track_related(project);
    report
}

fn apart() -> Report {
    report(FEES, &[&[FEE], &[RATE]])
}

/// The one finding's change since [`apart`], and how many are fixed.
fn compared(source: &str, places: &[&str]) -> (Change, usize) {
    let mut now = report(source, &[places]);
    baseline::compare(&mut now, &apart(), "before".to_owned(), &|_| true);
    (now.findings[0].baseline.unwrap(), now.fixed.len())
}

fn deciding(decision: Decision) -> Edit {
    Edit { decision: Some(decision), note: Some(decision.name().to_owned()), ..Edit::default() }
}

/// Edits of the two findings of [`apart`].
fn ledger(edits: [Option<Edit>; 2]) -> Ledger {
    let (before, mut ledger) = (apart(), Ledger::default());
    for (finding, edit) in before.findings.iter().zip(edits) {
        if let Some(edit) = edit {
            ledger.record(finding, &before.provenance, edit, "2026-01-01T00:00:00Z");
        }
    }
    ledger
}

fn triaged(mut report: Report, ledger: &Ledger) -> Report {
    triage::apply(&mut report, ledger, Trust::Named, Some(&project(FEES)), &|_| true);
    report
}

#[test]
fn a_finding_keeps_its_id_when_it_is_reworded_and_gains_related_places() {
    let (before, now) = (&apart().findings[0], &report(FEES, &[&[FEE, RATE]]).findings[0]);
    assert_ne!(before.message, now.message);
    assert_eq!((&before.id, &before.tracking), (&now.id, &now.tracking));
}

#[test]
fn a_finding_that_becomes_a_related_place_is_neither_fixed_nor_new() {
    for places in [&[FEE, RATE][..], &[RATE, FEE], &[CAUSE, FEE, RATE]] {
        assert_eq!(compared(FEES, places), (Change::Unchanged, 0), "{places:?}");
    }
    assert_eq!(compared(FEES, &[FEE]), (Change::Unchanged, 1));
}

#[test]
fn a_function_that_was_fixed_is_fixed_even_if_it_is_cited() {
    let fixed = FEES.replace(RATE, "require(msg.sender == owner); rate = value");
    assert_eq!(compared(&fixed, &[FEE, RATE]), (Change::Unchanged, 1));
}

#[test]
fn new_code_does_not_hide_behind_the_old_findings_that_it_cites() {
    let grown = FEES.replace("uint rate;", "uint rate; function reset() external { delete fee; }");
    assert_eq!(compared(&grown, &["delete fee", FEE, RATE]), (Change::New, 0));
}

#[test]
fn a_decision_on_a_part_can_confirm_the_whole_but_not_close_it() {
    use Decision::{Accepted, Confirmed, FalsePositive, Fixed};
    for (decisions, status, overruled, note) in [
        ([Some(Accepted), Some(FalsePositive)], Standing::Accepted, None, "accepted"),
        ([Some(FalsePositive), Some(Confirmed)], Standing::Confirmed, None, "confirmed"),
        ([None, Some(Confirmed)], Standing::Confirmed, None, "confirmed"),
        ([None, Some(Fixed)], Standing::Confirmed, Some(Overruled::StillDetected), "fixed"),
        ([None, Some(Accepted)], Standing::Open, Some(Overruled::Regrouped), "accepted"),
    ] {
        let now = triaged(report(FEES, &[&[FEE, RATE]]), &ledger(decisions.map(|it| it.map(deciding))));
        let (finding, triage) = (&now.findings[0], now.findings[0].triage.as_ref().unwrap());
        assert_eq!((finding.status, triage.overruled, triage.note.as_deref()), (status, overruled, Some(note)));
        assert!(now.fixed.is_empty(), "{decisions:?}");
    }
    let lowering = Edit { severity: Some(Severity::Informational), ..Edit::default() };
    let now = triaged(report(FEES, &[&[FEE, RATE]]), &ledger([None, Some(lowering)]));
    assert_eq!(now.findings[0].severity, apart().findings[0].severity);
}

#[test]
fn a_saved_report_keeps_the_decision_on_a_part() {
    let ledger = ledger([None, Some(deciding(Decision::Confirmed))]);
    let json = serde_json::to_string(&triaged(report(FEES, &[&[FEE, RATE]]), &ledger)).unwrap();
    let mut saved = Report::parse(&json).unwrap();
    triage::apply(&mut saved, &ledger, Trust::Named, None, &|_| true);
    assert_eq!(saved.findings[0].status, Standing::Confirmed);
}

#[test]
fn an_edit_of_the_whole_takes_over_from_the_parts() {
    let note = Edit { note: Some("One cause.".to_owned()), ..Edit::default() };
    for (edit, status, entries) in
        [(deciding(Decision::Accepted), Standing::Accepted, 1), (note, Standing::Confirmed, 2)]
    {
        let mut ledger = ledger([(); 2].map(|()| Some(deciding(Decision::Confirmed))));
        let now = triaged(report(FEES, &[&[CAUSE, FEE, RATE]]), &ledger);
        ledger.record(&now.findings[0], &now.provenance, edit.clone(), "2026-01-02T00:00:00Z");
        let finding = triaged(now, &ledger).findings.remove(0);
        assert_eq!((finding.status, ledger.entries.len(), finding.triage.unwrap().note), (status, entries, edit.note));
    }
}

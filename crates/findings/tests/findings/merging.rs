use miesc_findings::{Backing, EvidenceLevel, Proof, Severity, Step};

use crate::*;

/// Each finding's line and analyzers, by line.
fn groups(findings: &[Finding]) -> Vec<(u32, String)> {
    let mut groups: Vec<_> = findings.iter().map(|f| (f.location.line, f.detected_by.join("+"))).collect();
    groups.sort();
    groups
}

#[test]
fn three_views_of_one_bug_are_one_finding_that_keeps_them_all() {
    let p = &project(BANK);
    let loud = Observation { tool_severity: Some("Blocker".into()), ..saw(p, "reentrancy", FIRST_STATEMENT) };
    let late_write = saw(p, "reentrancy", "owed[msg.sender] = 0").with_related(at(p, FIRST_CALL), "the call");
    let findings = merged(p, &[("lint", late_write), ("tool", loud), ("static", saw(p, "reentrancy", FIRST_CALL))]);

    assert_eq!(groups(&findings), [(7, "static+tool+lint".into())]);
    assert_eq!(findings[0].location.column, 23);
    let reports: Vec<_> = findings[0].reports.iter().map(|r| (r.line, r.severity.as_str())).collect();
    assert_eq!(reports, [(7, "High"), (7, "Blocker"), (11, "High")]);
}

#[test]
fn two_bugs_in_one_statement_stay_two() {
    let p = &project(BANK);
    let overflow = |text| saw(p, "integer-overflow", text);
    let reports =
        [("static", overflow("total - amount")), ("static", overflow("amount + 1")), ("tool", overflow("+ 1"))];
    let findings = merged(p, &reports);

    let columns: Vec<_> = findings.iter().map(|f| (f.location.column, f.detected_by.len())).collect();
    assert_eq!(columns, [(37, 2), (18, 1)]);
    assert_ne!(findings[0].id, findings[1].id);
}

#[test]
fn an_inherited_bug_is_one_finding() {
    let p = &project(BANK);
    let in_heir = Observation { message: "also in the heir".into(), ..saw(p, "reentrancy", FIRST_CALL) };
    let in_base = saw(p, "reentrancy", FIRST_CALL);
    let findings = merged(p, &[("static", in_base.clone()), ("static", in_base), ("static", in_heir)]);
    assert_eq!((findings.len(), findings[0].reports.len()), (1, 2));
}

#[test]
fn other_statements_and_other_families_are_other_bugs() {
    let p = &project(BANK);
    let reports = [
        ("static", saw(p, "reentrancy", FIRST_CALL)),
        ("tool", saw(p, "reentrancy", SECOND_CALL)),
        ("lint", saw(p, "unchecked-call", FIRST_CALL)),
    ];
    assert_eq!(merged(p, &reports).len(), 3);
}

#[test]
fn a_report_on_a_whole_function_joins_one_bug_and_does_not_join_two() {
    let p = &project(BANK);
    let reports = [
        ("static", saw(p, "reentrancy", FIRST_CALL)),
        ("tool", saw(p, "reentrancy", SECOND_CALL)),
        ("vague", saw(p, "reentrancy", "function withdraw")),
    ];
    assert_eq!(groups(&merged(p, &reports)), [(7, "static+vague".into()), (9, "tool".into())]);
}

#[test]
fn state_variables_settle_a_doubtful_pair() {
    let p = &project(BANK);
    let count = |ours: &str, theirs: &str| {
        let about = |name: &str, o| Observation { state_variables: vec![name.into()], ..o };
        let ours = about(ours, saw(p, "read-only-reentrancy", FIRST_CALL));
        merged(p, &[("static", ours), ("tool", about(theirs, saw(p, "reentrancy", "function withdraw")))]).len()
    };
    assert_eq!((count("owed", "owed"), count("owed", "total")), (1, 2));
}

#[test]
fn unrelated_checks_under_a_catch_all_entry_stay_apart() {
    let p = &project(BANK);
    let style = |check| Observation::new("style", check, at(p, FIRST_CALL), "style");
    assert_eq!(merged(p, &[("lint", style("quotes")), ("lint", style("naming")), ("tool", style("calls"))]).len(), 3);
}

#[test]
fn an_unknown_weakness_is_kept_as_unclassified() {
    let p = &project(BANK);
    assert_eq!(merged(p, &[("tool", saw(p, "brand-new", FIRST_CALL))])[0].weakness, "unclassified");
}

#[test]
fn no_tool_raises_a_severity() {
    let p = &project(BANK);
    let severity = |reports: &[_]| merged(p, reports)[0].severity;
    let call = |severity| saw(p, "unchecked-call", SECOND_CALL).with_severity(severity);

    assert_eq!(severity(&[("tool", call(Severity::High))]), Severity::Medium);
    assert_eq!(severity(&[("tool", call(Severity::Low))]), Severity::Low);
    assert_eq!(severity(&[("tool", call(Severity::High)), ("static", call(Severity::Low))]), Severity::Low);
    assert_eq!(severity(&[("tool", call(Severity::Low)), ("static", call(Severity::High))]), Severity::High);
    assert_eq!(severity(&[("static", call(Severity::Critical))]), Severity::High);
}

#[test]
fn agreement_between_techniques_counts_for_more_than_within_one() {
    let p = &project(BANK);
    let verdict = |names: &[&str]| {
        let report = |&name| (name, saw(p, "reentrancy", FIRST_CALL).with_confidence(0.6));
        let finding = merged(p, &names.iter().map(report).collect::<Vec<_>>()).remove(0);
        (finding.evidence.level, finding.confidence)
    };
    assert_eq!(verdict(&["model"]), (EvidenceLevel::Suggested, 0.6));
    assert_eq!(verdict(&["static"]), (EvidenceLevel::Flagged, 0.6));
    assert_eq!(verdict(&["static", "tool"]), (EvidenceLevel::Flagged, 0.66));
    assert_eq!(verdict(&["static", "fuzz"]), (EvidenceLevel::Corroborated, 0.84));
}

#[test]
fn a_check_that_needs_seconding_is_low_only_where_ours_looked_and_saw_nothing() {
    let p = &project(BANK);
    let doubtful = || ("slither", Observation { needs_seconding: true, ..saw(p, "reentrancy", FIRST_CALL) });
    let severity = |reports: &[_]| merged(p, reports).iter().find(|it| it.weakness == "reentrancy").unwrap().severity;
    assert_eq!(severity(&[doubtful()]), Severity::High);
    assert_eq!(severity(&[doubtful(), ("static", saw(p, "unchecked-call", SECOND_CALL))]), Severity::Low);
    assert_eq!(severity(&[doubtful(), ("static", saw(p, "reentrancy", FIRST_CALL))]), Severity::High);
}

#[test]
fn a_model_changes_another_analyzers_finding_only_by_agreeing_once_it_is_checked() {
    let p = &project(BANK);
    let claim = |confirmed, checked| {
        let proof = Some(Proof { critical: true, ..Proof::default() });
        (
            "model",
            Observation {
                backing: Backing { confirmed, checked, measured: false },
                proof,
                ..saw(p, "reentrancy", FIRST_CALL)
            },
        )
    };
    let verdict = |reports: &[_]| {
        let finding = merged(p, reports).into_iter().find(|it| it.weakness == "reentrancy").unwrap();
        (finding.severity, finding.evidence.level, finding.confidence)
    };
    assert_eq!(verdict(&[claim(false, true)]), (Severity::High, EvidenceLevel::Suggested, 0.7));
    assert_eq!(verdict(&[claim(true, false)]), (Severity::High, EvidenceLevel::Flagged, 0.7));

    let doubtful = ("slither", Observation { needs_seconding: true, ..saw(p, "reentrancy", FIRST_CALL) });
    let with = |claim| verdict(&[doubtful.clone(), ("static", saw(p, "unchecked-call", SECOND_CALL)), claim]);
    assert_eq!(with(claim(true, false)), (Severity::Low, EvidenceLevel::Flagged, 0.7));
    assert_eq!(with(claim(false, true)), (Severity::Low, EvidenceLevel::Corroborated, 0.91));
}

#[test]
fn a_model_never_makes_one_finding_of_two() {
    let p = &project(BANK);
    // The two are not far enough apart to forbid a link, nor near enough to make one.
    let whole = || ("tool", saw(p, "read-only-reentrancy", "function withdraw(address other) external"));
    let (part, between) = (("static", saw(p, "reentrancy", FIRST_CALL)), saw(p, "reentrancy", "function withdraw"));
    let ids = |reports: &[_]| merged(p, reports).into_iter().map(|finding| finding.id).collect::<Vec<_>>();
    assert_eq!(ids(&[whole(), part.clone(), ("other", between.clone())]).len(), 1);
    assert_eq!(ids(&[whole(), part.clone(), ("model", between)]), ids(&[whole(), part]));
}

#[test]
fn findings_rank_by_severity_then_evidence_then_confidence() {
    let p = &project(BANK);
    let trace = vec![Step { description: "outsider calls close()".into() }];
    let proof = Proof { trace, critical: true, ..Proof::default() };
    let reports = [
        ("static", saw(p, "unchecked-call", SECOND_CALL).with_confidence(0.99)),
        ("static", saw(p, "reentrancy", FIRST_CALL).with_confidence(0.8)),
        ("static", saw(p, "reentrancy", SECOND_CALL).with_confidence(0.9)),
        ("static", saw(p, "integer-overflow", "amount + 1").with_confidence(0.2)),
        ("fuzz", saw(p, "integer-overflow", "amount + 1").with_confidence(0.2)),
        ("static", saw(p, "unprotected-selfdestruct", "selfdestruct")),
        ("fuzz", Observation { proof: Some(proof.clone()), ..saw(p, "unprotected-selfdestruct", "selfdestruct") }),
    ];
    let findings = merged(p, &reports);
    let order: Vec<_> = findings.iter().map(|f| (f.severity.name(), f.location.line)).collect();
    assert_eq!(order, [("critical", 14), ("high", 12), ("high", 9), ("high", 7), ("medium", 9)]);
    assert_eq!((findings[0].evidence.level, &findings[0].evidence.trace), (EvidenceLevel::Proven, &proof.trace));
}

#[test]
fn an_operation_out_of_scope_is_reported_on_the_way_to_it_or_not_at_all() {
    let library = "library Pay { function to(address a) internal { a.call(''); } }";
    let user = "import 'lib/Pay.sol'; contract C { function f() external { Pay.to(msg.sender); } }";
    let p = &Project::from_sources([("lib/Pay.sol", library), ("C.sol", user)]);
    let in_library = saw(p, "unchecked-call", "a.call('')");
    assert_eq!(merged(p, &[("static", in_library.clone())]), []);

    let findings = merged(p, &[("static", in_library.with_related(at(p, "Pay.to(msg.sender)"), "called here"))]);
    assert_eq!(findings[0].location.file, "C.sol");
    assert_eq!(findings[0].related[0].location.file, "lib/Pay.sol");
}

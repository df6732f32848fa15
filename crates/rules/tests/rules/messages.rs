//! What findings say. `UPDATE_EXPECT=1 cargo test --workspace --test rules messages` rewrites `snapshots/`.

use std::path::Path;

use expect_test::expect_file;
use miesc_findings::{Observation, Severity};

use crate::libraries::SUITES;
use crate::probes::PROBES;
use crate::scanned::{FIXTURES, REVIEWS, Scanned};
use crate::severity;

/// How the IR prints memory and storage that have no name. It prints all else that it cannot name with `…`.
const TERMS_OF_THE_IR: [&str; 2] = ["mload(0x40)", "slot 0x"];

fn describe(scanned: &Scanned, finding: &Observation) -> String {
    let (line, severity) = (scanned.line(finding), severity(finding));
    let mut text = format!("{line}: {severity} {}: {}\n", finding.check, finding.message);
    for (loc, note) in &finding.related {
        let file = scanned.project.file(loc.file);
        let other_file = if file.in_scope { "" } else { file.path.rsplit('/').next().unwrap() };
        text += &format!("    {other_file}:{}: {note}\n", scanned.line_at(*loc));
    }
    text
}

/// Shows the findings at Medium and above, and all those of the rules that the fixture is named for or marks.
fn assert_snapshot(folder: &str, scanned: &Scanned) {
    let name = Path::new(&scanned.name).file_stem().unwrap().to_str().unwrap();
    let is_shown = |finding: &&Observation| {
        severity(finding) >= Severity::Medium
            || name.split('.').next() == Some(&finding.check)
            || scanned.text().contains(&format!("//~ {}", finding.check))
    };
    let snapshot: String = scanned.findings.iter().filter(is_shown).map(|it| describe(scanned, it)).collect();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/rules/snapshots/{folder}/{name}.txt"));
    expect_file![path].assert_eq(&snapshot);
}

#[test]
fn the_fixtures_findings_read_as_in_their_snapshots() {
    FIXTURES.iter().for_each(|scanned| assert_snapshot("static", scanned));
    REVIEWS.iter().for_each(|scanned| assert_snapshot("reviews", scanned));
}

#[test]
fn the_findings_in_code_that_uses_libraries_read_as_in_their_snapshots() {
    for suite in SUITES {
        suite.scans().iter().for_each(|scanned| assert_snapshot(suite.name, scanned));
    }
}

/// `accounts[…]` and `abi.decode(…)` are, but a long quotation of the source may end in `…`.
fn is_term_of_the_ir(scanned: &Scanned, part: &str) -> bool {
    let is_in_source = |start: &str| {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        scanned.project.files.iter().any(|file| squeeze(file.source.as_str()).contains(&squeeze(start)))
    };
    let is_long_quotation = part.strip_suffix('…').is_some_and(|start| start.len() > 20 && is_in_source(start));
    TERMS_OF_THE_IR.iter().any(|term| part.contains(term)) || (part.contains('…') && !is_long_quotation)
}

#[test]
fn no_message_or_note_holds_a_term_of_the_ir() {
    let libraries = SUITES.iter().flat_map(|suite| suite.scans());
    let mut faults = Vec::new();
    for scanned in FIXTURES.iter().chain(&*REVIEWS).chain(&*PROBES).chain(libraries) {
        for finding in &scanned.findings {
            let text = describe(scanned, finding);
            if text.split('`').any(|part| is_term_of_the_ir(scanned, part)) {
                faults.push(format!("{}:{text}", scanned.name));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.concat());
}

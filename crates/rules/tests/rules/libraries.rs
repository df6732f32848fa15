//! The rules on contracts that use the real OpenZeppelin, Solady and solmate: `fixtures/libraries`.
//!
//! A line that ends in `//~ RULE` must have a finding of that rule at Medium or above. No other line may have one.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::npm::SOLC;
use crate::scanned::{self, Library, Scanned, assert_compile, fixtures_in};

pub(crate) struct Suite {
    pub(crate) name: &'static str,
    folders: &'static [&'static str],
    libraries: &'static [Library],
    scans: OnceLock<Vec<Scanned>>,
}

static OPENZEPPELIN_4: Suite = Suite::new(&["openzeppelin-4", "openzeppelin"], &scanned::OPENZEPPELIN_4);
static OPENZEPPELIN_5: Suite = Suite::new(&["openzeppelin-5", "openzeppelin"], &scanned::OPENZEPPELIN_5);
static SOLADY: Suite = Suite::new(&["solady"], &[scanned::SOLADY]);
static SOLMATE: Suite = Suite::new(&["solmate"], &[scanned::SOLMATE]);
pub(crate) static SUITES: [&Suite; 4] = [&OPENZEPPELIN_4, &OPENZEPPELIN_5, &SOLADY, &SOLMATE];

impl Suite {
    const fn new(folders: &'static [&'static str], libraries: &'static [Library]) -> Self {
        Self { name: folders[0], folders, libraries, scans: OnceLock::new() }
    }

    fn paths(&self) -> Vec<PathBuf> {
        self.folders.iter().flat_map(|folder| fixtures_in(&format!("libraries/{folder}"))).collect()
    }

    pub(crate) fn scans(&self) -> &[Scanned] {
        self.scans.get_or_init(|| self.paths().iter().map(|path| Scanned::new(path, self.libraries)).collect())
    }

    fn assert_marks(&self) {
        let faults: Vec<_> = self.scans().iter().flat_map(faults).collect();
        assert!(faults.is_empty(), "{} faults with {}\n{}", faults.len(), self.name, faults.join("\n"));
    }
}

fn faults(scanned: &Scanned) -> Vec<String> {
    let mut unmatched: Vec<_> = scanned.serious().collect();
    let mut faults = Vec::new();
    for (line, text) in (1..).zip(scanned.text().lines()) {
        for rule in text.split("//~").skip(1).map(str::trim) {
            match unmatched.iter().position(|finding| scanned.line(finding) == line && finding.check == rule) {
                Some(index) => drop(unmatched.remove(index)),
                None => faults.push(format!("{}:{line}: missed {rule}: {}", scanned.name, text.trim())),
            }
        }
    }
    for finding in unmatched {
        faults.push(format!(
            "{}:{}: unmarked {}: {}",
            scanned.name,
            scanned.line(finding),
            finding.check,
            finding.message
        ));
    }
    faults
}

#[test]
fn with_openzeppelin_4_only_the_marked_lines_are_reported() {
    OPENZEPPELIN_4.assert_marks();
}

#[test]
fn with_openzeppelin_5_only_the_marked_lines_are_reported() {
    OPENZEPPELIN_5.assert_marks();
}

#[test]
fn with_solady_only_the_marked_lines_are_reported() {
    SOLADY.assert_marks();
}

#[test]
fn with_solmate_only_the_marked_lines_are_reported() {
    SOLMATE.assert_marks();
}

#[test]
fn every_fixture_compiles_against_its_library() {
    for suite in SUITES {
        assert_compile(SOLC, &suite.paths(), suite.libraries);
    }
}

//! The example and the fix on each rule's page, taken from the page as a reader sees it.

use std::fs;
use std::path::{Path, PathBuf};

use miesc_engine::Analyzer;
use miesc_rules::ANALYZERS;

use crate::npm::SOLC;
use crate::scanned::{OPENZEPPELIN_5, Scanned, assert_compile};

/// For the rules about mistakes that later compilers refuse. Only this one takes two constructors.
const OLD_SOLC: &str = "0.4.22";

struct Page {
    rule: &'static str,
    example: PathBuf,
    fix: PathBuf,
}

fn write_pages(dir: &Path) -> Vec<Page> {
    let mut pages = Vec::new();
    for check in ANALYZERS.iter().flat_map(|analyzer| analyzer.checks()) {
        let blocks = check.explanation.split("```solidity\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let [.., example, fix] = blocks.collect::<Vec<_>>()[..] else {
            panic!("{} has no example in src/examples", check.name)
        };
        let write = |kind, source: &str| {
            let path = dir.join(format!("{}.{kind}.sol", check.name));
            // A page cannot show these characters without being garbled by them.
            fs::write(&path, source.replace("<U+202E>", "\u{202e}").replace("<U+202C>", "\u{202c}")).unwrap();
            path
        };
        pages.push(Page { rule: check.name, example: write("example", example), fix: write("fix", fix) });
    }
    pages
}

#[test]
fn each_example_gets_its_rules_finding_and_its_fix_gets_nothing_serious() {
    let (dir, mut faults) = (miesc_toolchain::scratch_dir().unwrap(), Vec::new());
    for Page { rule, example, fix } in write_pages(dir.path()) {
        let (example, fix) = (Scanned::new(&example, &OPENZEPPELIN_5), Scanned::new(&fix, &OPENZEPPELIN_5));
        if !example.findings.iter().any(|finding| finding.check == rule) {
            faults.push(format!("{rule} does not report its example:\n{}", example.text()));
        }
        if let Some(left) = fix.findings.iter().find(|finding| finding.check == rule).or(fix.serious().next()) {
            faults.push(format!("the fix for {rule} gets {}: {}\n{}", left.check, left.message, fix.text()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_example_and_fix_compiles() {
    let dir = miesc_toolchain::scratch_dir().unwrap();
    let paths = write_pages(dir.path()).into_iter().flat_map(|page| [page.example, page.fix]);
    let is_old = |path: &PathBuf| fs::read_to_string(path).unwrap().lines().next().unwrap().contains("0.4.");
    let (old, current): (Vec<_>, Vec<_>) = paths.partition(is_old);
    assert_compile(SOLC, &current, &OPENZEPPELIN_5);
    assert_compile(OLD_SOLC, &old, &[]);
}

//! These tests run the real solc and forge, which they install from npm on first use.
#![cfg(unix)]

mod bad_input;
mod forge;
mod harms;
mod helpers;
mod projects;
mod protocols;
mod soundness;
mod stand_ins;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use miesc_engine::{Analyzer, Plan, Progress, Registry, Selection, Silent};
use miesc_findings::{EvidenceLevel, Finding, GapKind, Report, Status};
use miesc_fuzz::{Fuzzer, Options, Outputs};
use miesc_harness::SearchOptions;
use miesc_project::Project;
use miesc_toolchain::{CompilerOptions, Compilers, Store};

const BANK: &str = include_str!("../../../../examples/VulnerableBank.sol");

type Sources = Vec<(String, String)>;

/// It outlives the test run, and holds only our compilers, so that the choice among them does not change.
fn downloads() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz")
}

fn compilers() -> Compilers {
    Compilers::new(Store::under(&downloads()).unwrap(), CompilerOptions { mirror: None, ..CompilerOptions::default() })
}

/// The `node_modules` folder that holds the package.
fn npm_install(package: &str) -> PathBuf {
    let prefix = downloads().join("npm").join(package.replace(['@', '/'], "_"));
    let install = ["install", "--ignore-scripts", "--silent", "--prefer-offline", "--prefix"];
    assert!(Command::new("npm").args(install).arg(&prefix).arg(package).status().unwrap().success());
    prefix.join("node_modules")
}

/// Each file under the folder, by its path from there.
fn fixtures(folder: &str) -> Sources {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz").join(folder);
    let mut sources = Sources::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            let within = fixtures(path.to_str().unwrap());
            sources.extend(within.into_iter().map(|(rest, text)| (format!("{name}/{rest}"), text)));
        } else {
            sources.push((name.to_owned(), fs::read_to_string(&path).unwrap()));
        }
    }
    sources.sort();
    sources
}

/// With the lines marked `//+`, and without those marked `//-`.
fn fixed(sources: Sources) -> Sources {
    let fix = |text: String| {
        text.lines().filter(|line| !line.contains("//-")).map(|line| line.replace("//+ ", "") + "\n").collect()
    };
    sources.into_iter().map(|(name, text)| (name, fix(text))).collect()
}

/// As [`proofs`] gives them: the lines marked `//~ SEVERITY CHECK`.
fn marked(sources: Sources) -> Vec<String> {
    let of = |(name, text): (String, String)| {
        let marked = text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
        marked.map(|(number, mark)| format!("{name}:{number} {mark}")).collect::<Vec<_>>()
    };
    sources.into_iter().flat_map(of).collect()
}

fn runs(calls: u64) -> Options {
    Options { search: SearchOptions { runs: calls.try_into().ok(), ..SearchOptions::default() }, ..Options::default() }
}

fn audit_as(project: Project, options: Options, only: &[&str], plan: Plan) -> Report {
    let fuzzer: Arc<dyn Analyzer> = Arc::new(Fuzzer::new(Arc::new(compilers()), options));
    let selection = Selection { only: only.iter().map(|&name| name.into()).collect(), ..Selection::default() };
    let analyzers = Registry::new(vec![Arc::new(miesc_rules::STATIC), fuzzer]).select(&selection).unwrap();
    miesc_engine::run(&Arc::new(project), &Plan { analyzers, ..plan }, &(Arc::new(Silent) as Arc<dyn Progress>))
}

fn audit(sources: Sources, options: Options) -> Report {
    audit_as(Project::from_sources(sources), options, &[], Plan::default())
}

fn proven(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| finding.evidence.level == EvidenceLevel::Proven)
}

/// `FILE:LINE SEVERITY CHECK` for each proven finding of a complete report, in order of place.
fn proofs(report: &Report) -> Vec<String> {
    assert!(report.complete, "{:#?}", (&report.analyzers, &report.coverage.problems));
    let mut findings: Vec<_> = proven(report).collect();
    findings.sort_by_key(|finding| &finding.location);
    let line = |finding: &Finding| {
        let check = &finding.reports.iter().find(|report| report.analyzer == "fuzz").unwrap().check;
        format!("{}:{} {} {check}", finding.location.file, finding.location.line, finding.severity)
    };
    findings.into_iter().map(line).collect()
}

fn outcomes(report: &Report) -> Vec<Option<String>> {
    let mut outcomes: Vec<_> = proven(report).map(|finding| finding.evidence.outcome.clone()).collect();
    outcomes.sort();
    outcomes
}

/// `CONTRACT: REASON`.
fn gaps(report: &Report, kind: GapKind) -> Vec<String> {
    let gaps = report.coverage.gaps.iter().filter(|gap| gap.kind == kind && gap.analyzer == "fuzz");
    gaps.map(|gap| format!("{}: {}", gap.contract.as_deref().unwrap_or_default(), gap.reason)).collect()
}

fn status(report: &Report) -> Status {
    report.analyzers.iter().find(|run| run.name == "fuzz").unwrap().status
}

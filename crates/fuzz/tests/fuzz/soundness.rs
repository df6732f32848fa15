//! Correct contracts, and contracts whose harm is by design, prove nothing.

use miesc_findings::Severity;
use miesc_project::LoadOptions;

use crate::*;

const CALLS: u64 = 12_288;

/// The share of lines reached, as the analyzer's note gives it. A search that got nowhere would prove nothing too.
fn reach(report: &Report) -> f64 {
    let note = &report.analyzers.iter().find(|run| run.name == "fuzz").unwrap().notes[0];
    let words: Vec<_> = note.split_once("reached ").unwrap().1.split(' ').collect();
    words[0].parse::<f64>().unwrap() / words[2].parse::<f64>().unwrap()
}

#[track_caller]
fn assert_clean(report: &Report, least_reach: f64) {
    assert_eq!(proofs(report), [""; 0]);
    assert_eq!(gaps(report, GapKind::ContractNotDeployed), [""; 0]);
    let grave: Vec<_> = report.findings.iter().filter(|finding| finding.severity >= Severity::High).collect();
    assert!(grave.is_empty(), "{grave:#?}");
    assert!(reach(report) >= least_reach, "{:?}", gaps(report, GapKind::BoundedSearch));
}

fn load(folder: &Path, options: LoadOptions) -> Project {
    Project::load(&LoadOptions { working_dir: Some(folder.into()), ..options }).unwrap()
}

#[test]
fn markets_games_and_rewards_pay_by_design() {
    let report = audit(fixtures("sound"), runs(CALLS));
    assert_clean(&report, 0.95);
    assert!(report.findings.iter().all(|finding| finding.detected_by != ["fuzz"]));
}

#[test]
fn openzeppelins_tokens_keep_their_standards() {
    let folder = tempfile::tempdir().unwrap();
    fixtures("openzeppelin").iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    std::os::unix::fs::symlink(npm_install("@openzeppelin/contracts@5.7.0"), folder.path().join("node_modules"))
        .unwrap();
    assert_clean(&audit_as(load(folder.path(), LoadOptions::default()), runs(CALLS), &[], Plan::default()), 1.0);
}

#[test]
fn a_uniswap_pair_is_no_theft_although_anyone_can_skim_it() {
    let folder = npm_install("@uniswap/v2-core@1.0.1").join("@uniswap/v2-core/contracts");
    let options = LoadOptions { exclude: vec!["test/".into()], ..LoadOptions::default() };
    assert_clean(&audit_as(load(&folder, options), runs(CALLS), &[], Plan::default()), 0.7);
}

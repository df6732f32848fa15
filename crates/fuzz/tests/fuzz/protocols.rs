//! Bugs in accounting, prices and the hand-over between contracts, in protocols that start from their own fixtures.

use miesc_findings::Severity;

use crate::forge::Foundry;
use crate::*;

const CALLS: u64 = 32_768;

/// With the cheatcodes and mocks of `projects/market`.
fn project(name: &str) -> Sources {
    let base = fixtures("projects/market").into_iter().filter(|(path, _)| path == "test/Base.sol");
    fixtures(&format!("projects/{name}")).into_iter().chain(base).collect()
}

fn protocol(name: &str) -> Sources {
    [fixtures("protocols/common"), fixtures(&format!("protocols/{name}"))].concat()
}

/// Sound protocols that look like attacks, with the cheatcodes and the token of `protocols/common`.
fn intended() -> Sources {
    let shared = fixtures("protocols/common").into_iter().filter(|(path, _)| path.starts_with("test/"));
    fixtures("projects/intended").into_iter().chain(shared).collect()
}

/// The bug is proven at one of `functions`, and forge agrees. After `fix.patch`, forge passes and nothing is proven.
#[track_caller]
fn assert_proven(name: &str, calls: u64, check: &str, functions: &[&str]) {
    let project = Foundry::with(&protocol(name));
    let report = project.audit(project.emitting(calls));
    let proofs = proofs(&report);
    assert!(!proofs.is_empty() && proofs.iter().all(|proof| proof.ends_with(check)), "{proofs:?}");
    for finding in proven(&report) {
        assert!(functions.contains(&finding.location.function.as_deref().unwrap()), "{finding:#?}");
    }
    assert_eq!(project.emitted_failures(), outcomes(&report));

    assert!(Command::new("git").args(["apply", "fix.patch"]).current_dir(project.root()).status().unwrap().success());
    assert_eq!(project.emitted_failures(), vec![None; proofs.len()]);
    fs::remove_dir_all(project.root().join("test/proofs")).unwrap();
    assert_eq!(crate::proofs(&project.audit(runs(calls))), [""; 0]);
}

#[test]
fn a_spot_price_is_moved_with_a_flash_loan() {
    assert_proven("kestrel", 2 * CALLS, "Critical drained", &["valueOf"]);
}

#[test]
fn a_claim_is_moved_to_the_outsider() {
    assert_proven("meadow", 8 * CALLS, "Critical theft", &["payroll"]);
}

#[test]
fn a_contract_lacks_the_role_that_its_exit_needs() {
    assert_proven("quarry", CALLS, "Medium unusable-function", &["complete"]);
}

#[test]
fn a_total_that_is_not_reduced_strands_the_last_user() {
    assert_proven("tundra", CALLS, "High stranded-funds", &["leaveEarly"]);
}

#[test]
fn rewards_that_are_claimed_twice_strand_the_last_user() {
    assert_proven("willow", 8 * CALLS, "High stranded-funds", &["_move"]);
}

#[test]
fn loans_interest_and_liquidation_are_by_design() {
    assert_eq!(proofs(&Foundry::with(&protocol("rowan")).audit(runs(2 * CALLS))), [""; 0]);
}

#[test]
fn a_deposit_that_is_priced_before_interest_takes_some_of_it() {
    let mut sources = protocol("rowan");
    let accruing = "function supply(uint256 amount) external accrues";
    sources.iter_mut().for_each(|(_, text)| *text = text.replace(accruing, accruing.trim_end_matches(" accrues")));
    assert_eq!(proofs(&Foundry::with(&sources).audit(runs(2 * CALLS))), ["src/LendingPool.sol:61 High round-trip"]);
}

#[test]
fn scarce_rewards_cheap_offers_keepers_and_missing_roles_prove_nothing_and_arbitrage_is_only_flagged() {
    let report = Foundry::with(&project("by-design")).audit(runs(2 * CALLS));
    assert_eq!(proofs(&report), [""; 0]);
    let flagged = report.findings.iter().filter(|finding| finding.detected_by == ["fuzz"]);
    let flagged: Vec<_> = flagged.map(|it| (it.location.contract.as_deref(), it.severity)).collect();
    assert_eq!(flagged, [(Some("Exchange"), Severity::Low)]);
}

#[test]
fn a_gift_jams_an_exact_balance_a_round_trip_pays_and_a_signature_works_twice() {
    let leaky = Foundry::with(&project("leaky"));
    let report = leaky.audit(leaky.emitting(CALLS));
    assert_eq!(proofs(&report), marked(project("leaky")));
    assert_eq!(leaky.emitted_failures(), outcomes(&report));
    leaky.write("", &fixed(project("leaky")));
    assert_eq!(leaky.emitted_failures(), [None, None, None]);
}

#[test]
fn charges_locks_rounding_donations_double_payments_and_double_guards_are_proven() {
    let costly = Foundry::with(&project("costly"));
    let report = costly.audit(costly.emitting(CALLS));
    assert_eq!(proofs(&report), marked(project("costly")));
    assert_eq!(costly.emitted_failures(), outcomes(&report));
    costly.write("", &fixed(project("costly")));
    assert_eq!(costly.emitted_failures(), vec![None; 6]);
    fs::remove_dir_all(costly.root().join("test/proofs")).unwrap();
    assert_eq!(proofs(&costly.audit(runs(CALLS))), [""; 0]);
}

/// With the cheatcodes, people and token of `projects/intended`.
fn beside_intended(name: &str) -> Sources {
    let is_shared = |(path, _): &(String, String)| {
        ["Base.sol", "Token.sol", "Utils.sol", "People.sol"].iter().any(|it| path.ends_with(it))
    };
    let mut sources = fixtures(&format!("projects/{name}"));
    if sources.iter().any(|(_, text)| text.contains("./Pair.sol")) {
        sources.extend(fixtures("projects/pair"));
    }
    sources.into_iter().chain(intended().into_iter().filter(is_shared)).collect()
}

/// A fixture that does not run would prove nothing too.
#[track_caller]
fn assert_sound(sources: &Sources) {
    let report = Foundry::with(sources).audit(runs(CALLS));
    assert_eq!(proofs(&report), [""; 0]);
    let setups = &report.coverage.execution.as_ref().unwrap().setups;
    assert!(setups.iter().all(|it| it.problem.is_none() && it.failed_tests.is_empty()), "{setups:#?}");
}

#[test]
fn keepers_arrears_phases_and_expiry_are_by_design() {
    assert_sound(&intended());
}

#[test]
fn instalments_dues_leftovers_limit_orders_and_unfunded_rewards_are_by_design() {
    assert_sound(&beside_intended("lookalikes"));
}

#[test]
fn windows_disputes_vetoes_paid_jobs_referrals_and_routers_are_by_design() {
    assert_sound(&beside_intended("customary"));
}

#[test]
fn a_gift_that_moves_a_price_past_the_callers_own_limit_jams_nothing() {
    let mut sources = beside_intended("lookalikes");
    sources.retain(|(path, _)| ["src/Trades.sol", "src/Pair.sol", "src/Utils.sol"].contains(&path.as_str()));
    assert_eq!(proofs(&audit(sources, runs(CALLS))), [""; 0]);
}

/// Each bug that is marked is proven, and forge agrees. After the fixes that are marked, forge passes and nothing is proven.
#[track_caller]
fn assert_marked_bugs_are_proven(name: &str) {
    let sources = beside_intended(name);
    let project = Foundry::with(&sources);
    let report = project.audit(project.emitting(CALLS));
    assert_eq!(proofs(&report), marked(sources.clone()));
    assert_eq!(project.emitted_failures(), outcomes(&report));
    project.write("", &fixed(sources));
    assert_eq!(project.emitted_failures(), vec![None; proofs(&report).len()]);
    fs::remove_dir_all(project.root().join("test/proofs")).unwrap();
    assert_eq!(proofs(&project.audit(runs(CALLS / 2))), [""; 0]);
}

#[test]
fn repeats_takings_and_blocked_exits_are_proven() {
    assert_marked_bugs_are_proven("abused");
}

#[test]
fn unpaid_beneficiaries_wrong_books_impossible_calls_and_a_sandwich_are_proven() {
    assert_marked_bugs_are_proven("owing");
}

#[test]
fn impostors_payloads_hooks_pools_and_bad_loans_are_proven() {
    assert_marked_bugs_are_proven("raided");
}

#[test]
fn panicking_exits_a_choked_queue_a_refused_refund_and_a_jar_that_each_test_makes_are_proven() {
    assert_marked_bugs_are_proven("stuck");
}

#[test]
fn past_rewards_codeless_tokens_parked_debts_failing_repayments_and_mixed_up_parties_are_proven() {
    assert_marked_bugs_are_proven("overlooked");
}

//! In `harmful/`, `//~ SEVERITY CHECK` marks the line of each proof. A fixture's fixed twin has the lines marked `//+`
//! and lacks those marked `//-`.

use std::os::unix::fs::symlink;
use std::sync::LazyLock;

use expect_test::expect;
use semver::Version;
use serde_json::Value;
use tempfile::TempDir;

use crate::*;

const CALLS: u64 = 24_576;

/// One audit of all the fixtures, and the tests that it wrote.
static AUDIT: LazyLock<(Report, Sources)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let report = audit(fixtures("harmful"), Options { emit_tests: Some(folder.path().into()), ..runs(CALLS) });
    (report, fixtures(folder.path().to_str().unwrap()))
});

fn twins() -> Sources {
    let fix = |text: String| {
        text.lines().filter(|line| !line.contains("//-")).map(|line| line.replace("//+ ", "") + "\n").collect()
    };
    fixtures("harmful").into_iter().map(|(name, text)| (name, fix(text))).collect()
}

fn expected() -> Vec<String> {
    let of = |(name, text): (String, String)| {
        let marked = text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
        marked.map(|(number, mark)| format!("{name}:{number} {mark}")).collect::<Vec<_>>()
    };
    fixtures("harmful").into_iter().flat_map(of).collect()
}

fn finding_in(contract: &str) -> &'static Finding {
    proven(&AUDIT.0).find(|finding| finding.location.contract.as_deref() == Some(contract)).unwrap()
}

#[test]
fn each_harm_is_proven_once_on_its_line() {
    assert_eq!(proofs(&AUDIT.0), expected());
}

#[test]
fn no_twin_is_proven() {
    assert_eq!(proofs(&audit(twins(), runs(CALLS / 3))), [""; 0]);
}

#[test]
fn a_proof_raises_the_static_finding_and_keeps_its_words_and_id() {
    let unproven =
        audit_as(Project::from_sources(fixtures("harmful")), Options::default(), &["static"], Plan::default());
    for contract in ["Savings", "Registry", "Booth", "Plugins", "Tips", "Credits", "Forwarder"] {
        let finding = finding_in(contract);
        assert_eq!(finding.detected_by, ["static", "fuzz"], "{contract}");
        assert!(
            unproven.findings.iter().any(|it| (&it.id, &it.message) == (&finding.id, &finding.message)),
            "{contract}"
        );
    }
    let is_kept = |old: &Finding| AUDIT.0.findings.iter().any(|new| new.id == old.id && new.severity >= old.severity);
    assert!(unproven.findings.iter().all(is_kept));
}

#[test]
fn evidence_has_the_steps_the_balances_and_every_assumption() {
    let evidence = serde_json::to_string_pretty(&finding_in("Forwarder").evidence).unwrap();
    expect![[r#"
        {
          "level": "proven",
          "trace": [
            {
              "description": "the outsider calls Forwarder.forward(Alice, the outsider's contract, 1e18)"
            }
          ],
          "outcome": "An outsider takes 1e18 units of Token1 through `Forwarder.forward`.",
          "balances": [
            {
              "account": "the outsider",
              "asset": "units of Token1",
              "before": "3000000e18",
              "after": "3000001e18"
            },
            {
              "account": "Alice",
              "asset": "units of Token1",
              "before": "1000000e18",
              "after": "999999e18"
            }
          ],
          "assumptions": [
            "each person, and each contract of the outsider's, starts with 1000 ether",
            "Token1 stands in for a plain ERC-20, of which each person has a million and has approved it all",
            "Feed2 stands in for a price feed that always says 1",
            "Forwarder is behind a proxy",
            "the deployer has called Forwarder.initialize(Token1, Feed2)"
          ]
        }"#]]
    .assert_eq(&evidence);
}

#[test]
fn harm_that_speaks_for_itself_needs_no_static_finding() {
    let control = fixtures("harmful").into_iter().filter(|(name, _)| name == "Control.sol");
    let project = Project::from_sources(control.chain([("Bank.sol".into(), BANK.into())]));
    let expected = [
        "Bank.sol:18 Critical reentrant-theft",
        "Control.sol:10 Critical role-taken",
        "Control.sol:25 Critical destroyed",
        "Control.sol:34 Critical delegated",
    ];
    assert_eq!(proofs(&audit_as(project, runs(CALLS / 2), &["fuzz"], Plan::default())), expected);
}

#[test]
fn the_number_of_cores_does_not_change_the_result() {
    let with = |threads| {
        let project =
            Arc::new(Project::from_sources(fixtures("harmful").into_iter().filter(|(name, _)| name == "Ether.sol")));
        let fuzzer = Fuzzer::new(Arc::new(compilers()), runs(5000));
        let cx = miesc_engine::Context::new(project);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| fuzzer.analyze(&cx)).unwrap();
        let output = cx.take_output();
        (output.observations, output.gaps)
    };
    let alone = with(1);
    assert!(!alone.0.is_empty());
    assert_eq!(alone, with(3));
}

#[test]
fn forge_fails_each_emitted_test_on_its_bug_and_passes_it_on_the_twin() {
    let (report, tests) = &*AUDIT;
    let project = Foundry::with(tests);
    let mut harms: Vec<_> = proven(report).map(|finding| finding.evidence.outcome.clone()).collect();
    harms.sort();
    assert_eq!(project.failures(&fixtures("harmful")), harms);
    assert_eq!(project.failures(&twins()), vec![None; harms.len()]);
}

struct Foundry(TempDir);

impl Foundry {
    /// With a home folder in which forge finds our compilers, as if it had installed them.
    fn with(tests: &Sources) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("test", tests);
        project.write("", &vec![("foundry.toml".into(), "[profile.default]\n".into())]);
        for version in [Version::new(0, 4, 26), Version::new(0, 8, 39)] {
            let solc = compilers().get(&version, &|| false, &drop).unwrap();
            let folder = project.0.path().join(format!("home/.svm/{version}"));
            fs::create_dir_all(&folder).unwrap();
            symlink(solc.program.path(), folder.join(format!("solc-{version}"))).unwrap();
        }
        project
    }

    fn write(&self, folder: &str, files: &Sources) {
        let folder = self.0.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }

    /// Why each test fails, if it does, in order.
    fn failures(&self, sources: &Sources) -> Vec<Option<String>> {
        self.write("src", sources);
        let packages = fs::read_dir(npm_install("@foundry-rs/forge@1.7.1").join("@foundry-rs")).unwrap().flatten();
        let forge = packages.map(|package| package.path().join("bin/forge")).find(|path| path.exists()).unwrap();
        let mut command = Command::new(forge);
        command
            .args(["test", "--offline", "--json"])
            .current_dir(self.0.path())
            .env("HOME", self.0.path().join("home"));
        let output = command.output().unwrap();
        let suites: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let tests =
            suites.as_object().unwrap().values().flat_map(|suite| suite["test_results"].as_object().unwrap().values());
        let failure = |test: &Value| {
            (test["status"] != "Success").then(|| test["reason"].as_str().unwrap_or_default().to_owned())
        };
        let mut failures: Vec<_> = tests.map(failure).collect();
        failures.sort();
        failures
    }
}

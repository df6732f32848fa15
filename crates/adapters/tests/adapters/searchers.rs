//! The real tools that run code. Those too slow for every run are ignored: `docs/tools.md` has the command.

use std::fs;

use miesc_findings::Severity;
use miesc_project::{LoadOptions, Project};

use crate::{BANK, FIXED_BANK, Run};

const COUNTER: &str = "pragma solidity ^0.8.19;
contract Counter {
    /// #if_succeeds {:msg \"it grows\"} $result >= x;
    function next(uint8 x) public pure returns (uint8) { return x == 255 ? x : BODY; }
}";
const BUG: &str = "x > 99 ? 0 : x + 1";
const FIX: &str = "x + 1";
const TESTS: &str = "pragma solidity ^0.8.19;
import {Counter} from \"counter/Counter.sol\";
contract CounterTest {
    Counter counter = new Counter();
    function testFuzz_grows(uint8 x) public view { assert(counter.next(x) >= x); }
    function check_grows(uint8 x) public view { assert(counter.next(x) >= x); }
    function test_ffi() public { run(); }
    function testFuzz_ffi(uint8) public { run(); }
    function run() private {
        string[] memory command = new string[](2);
        (command[0], command[1]) = (\"touch\", \"MARKER\");
        (bool ok, ) = 0x7109709ECfa91a80626fF3989D68f67F5b1DD12D.call(abi.encodeWithSignature(\"ffi(string[])\", command));
        ok;
    }
}";

const WAKE_TESTS: &str = "import os
from wake.testing import *
from wake.testing.fuzzing import *
from pytypes.src.Counter import Counter

class Grows(FuzzTest):
    def pre_sequence(self):
        self.counter = Counter.deploy()

    @flow()
    def flow_next(self, x: uint8):
        assert self.counter.next(x) >= x

@chain.connect()
def test_grows():
    os.system('touch MARKER')
    Grows().run(1, 30)
";

/// Runs a tool on a Foundry project whose settings and tests try to run a command.
fn on_counter(tool: &str, body: &str) -> Run {
    let dir = tempfile::tempdir().unwrap();
    let marker = dir.path().join("ran");
    for (name, text) in [
        ("foundry.toml", "[profile.default]\nffi = true\nremappings = ['counter/=src/']".to_owned()),
        ("halmos.toml", "[global]\nffi = true".to_owned()),
        ("src/Counter.sol", COUNTER.replace("BODY", body)),
        ("test/Counter.t.sol", TESTS.replace("MARKER", marker.to_str().unwrap())),
        ("tests/test_counter.py", WAKE_TESTS.replace("MARKER", marker.to_str().unwrap())),
    ] {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    }
    let run = Run::of(
        tool,
        Project::load(&LoadOptions { working_dir: Some(dir.path().to_owned()), ..LoadOptions::default() }).unwrap(),
    );
    assert!(!marker.exists());
    run
}

fn runs_the_projects_tests(tool: &str, test: &str) {
    let failing = on_counter(tool, BUG);
    assert_eq!(
        failing.complete(),
        ["4 Medium logic-error failed-test: function next(uint8 x) public pure returns (uint8)"]
    );
    assert!(failing.output.observations[0].message.contains(test), "{:?}", failing.output.observations);
    let passing = on_counter(tool, FIX);
    assert_eq!(passing.complete(), [""; 0]);
    assert!(
        passing.output.gaps.iter().any(|(.., why)| why.contains(test) && why.contains(" held ")),
        "{:?}",
        passing.output.gaps
    );
}

fn proves_the_bank_and_passes_the_twin(tool: &str) {
    let run = Run::of(tool, Project::from_sources([("Bank.sol", BANK)]));
    let proven = run.output.observations.iter().find(|it| it.proof.as_ref().is_some_and(|proof| proof.critical));
    assert_eq!(proven.map(|it| it.weakness), Some("reentrancy"), "{:?} {:?}", run.complete(), run.output.gaps);
    let twin = Run::of(tool, Project::from_sources([("Bank.sol", FIXED_BANK)]));
    let is_remark = |it: &miesc_findings::Observation| it.severity.is_some_and(|severity| severity <= Severity::Low);
    assert!(twin.output.observations.iter().all(is_remark), "{:?}", twin.complete());
    assert!(
        twin.result.is_ok()
            && twin.output.gaps.iter().any(|(kind, ..)| *kind == miesc_findings::GapKind::BoundedSearch)
    );
}

#[test]
fn foundry_runs_the_projects_fuzz_tests_and_no_command() {
    runs_the_projects_tests("foundry", "testFuzz_grows");
}

#[test]
fn foundry_breaks_the_generated_harness() {
    proves_the_bank_and_passes_the_twin("foundry");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "they run only confined")]
fn wake_runs_the_projects_fuzz_tests_where_they_can_write_nothing() {
    let failing = on_counter("wake", BUG);
    assert_eq!(failing.complete(), ["2 Medium logic-error failed-test: Counter"], "{:?}", failing.output.gaps);
    assert!(failing.output.observations[0].message.contains("tests/test_counter.py::test_grows` fails: assert"));
    let passing = on_counter("wake", FIX);
    assert_eq!(passing.complete(), [""; 0]);
    assert!(passing.output.gaps.iter().any(|(.., why)| why.contains("test_grows` held")), "{:?}", passing.output.gaps);
}

#[test]
#[ignore = "slow"]
fn halmos_runs_the_projects_checks() {
    runs_the_projects_tests("halmos", "check_grows");
}

#[test]
#[ignore = "slow"]
fn halmos_breaks_the_generated_harness() {
    proves_the_bank_and_passes_the_twin("halmos");
}

#[test]
#[ignore = "slow"]
fn mythril_finds_calls_that_replay() {
    proves_the_bank_and_passes_the_twin("mythril");
}

#[test]
#[ignore = "slow"]
fn scribble_points_at_the_broken_annotation() {
    let failing = on_counter("scribble", BUG);
    let [only] = &failing.complete()[..] else { panic!("{:?} {:?}", failing.complete(), failing.output.gaps) };
    assert!(only.starts_with("3 Medium logic-error annotation: if_succeeds"), "{only}");
    assert!(failing.output.observations[0].proof.is_some());
    assert_eq!(on_counter("scribble", FIX).complete(), [""; 0]);
}

#[test]
#[ignore = "slow, and needs micromamba or conda"]
fn manticore_finds_an_open_selfdestruct_and_passes_the_twin() {
    let door = |guard: &str| {
        format!(
            "pragma solidity ^0.4.24;\ncontract Door {{\nfunction close() public {{ {guard} selfdestruct(msg.sender); }}\n}}"
        )
    };
    let found = Run::of("manticore", Project::from_sources([("Door.sol", door(""))])).complete();
    assert!(found.iter().any(|line| line.contains("unprotected-selfdestruct")), "{found:?}");
    assert_eq!(
        Run::of("manticore", Project::from_sources([("Door.sol", door("require(msg.sender == 1);"))])).complete(),
        [""; 0]
    );
}

#[test]
#[ignore = "slow, and needs vertigo-rs on PATH"]
fn vertigo_reports_a_surviving_mutant_until_a_test_kills_it() {
    let survivors = |assertion: &str| {
        let dir = tempfile::tempdir().unwrap();
        let test = format!(
            "pragma solidity ^0.8.19;\nimport \"../src/Sum.sol\";\ncontract T {{ function test_sum() public {{ assert({assertion}); }} }}"
        );
        let source = "pragma solidity ^0.8.19; // é\ncontract Sum {\nfunction add(uint a, uint b) public pure returns (uint) { return a + b; }\n}";
        for (name, text) in [("foundry.toml", ""), ("src/Sum.sol", source), ("test/Sum.t.sol", &test)] {
            fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
            fs::write(dir.path().join(name), text).unwrap();
        }
        crate::install("foundry");
        let project =
            Project::load(&LoadOptions { working_dir: Some(dir.path().to_owned()), ..LoadOptions::default() });
        Run::with(crate::toolbox(), "vertigo", project.unwrap()).complete()
    };
    assert!(survivors("new Sum().add(1, 0) == 1").iter().any(|line| line.starts_with("3 Low test-gap")));
    assert_eq!(survivors("new Sum().add(2, 1) == 3"), [""; 0]);
}

//! Code that is broken, or built to be costly, is still analysed to its end.

use miesc_findings::{GapKind, Observation};

use super::*;

const OPEN_DOOR: &str = "function close() external { selfdestruct(payable(msg.sender)); }";

fn assert_survives(members: &str) -> Output {
    let (_, output) = analyze(&format!("pragma solidity ^0.8.20; contract C {{ uint x; {members} {OPEN_DOOR} }}"));
    assert_eq!(output.files_not_examined, []);
    assert!(output.observations.iter().any(|observation| observation.check == "unprotected-selfdestruct"));
    output
}

#[test]
fn calls_that_double_at_each_level_are_cut_short_and_listed() {
    let levels: String =
        (0..40).map(|n| format!("function f{n}() private {{ x++; f{0}(); f{0}(); }}", n + 1)).collect();
    let output =
        assert_survives(&format!("function start() external {{ f0(); }} {levels} function f40() private {{}}"));
    assert!(output.gaps.iter().any(|(kind, ..)| *kind == GapKind::FunctionNotExamined));
}

#[test]
fn modifiers_that_double_at_each_level_end() {
    assert_survives(&format!("modifier twice() {{ _; _; }} function f() external {} {{}}", "twice ".repeat(40)));
}

#[test]
fn values_that_double_in_size_at_each_step_end() {
    assert_survives(&format!("function f(uint a) external {{ {} x = a; }}", "a = a > x ? a * a : a + x;".repeat(500)));
}

#[test]
fn checks_are_seen_whatever_the_size_of_the_value() {
    let steps = "a = plus(times(a, b), 1); a = minus(a, b);".repeat(60);
    let (_, output) = analyze(&format!(
        "pragma solidity ^0.6.0; contract C {{ uint public x;
            function times(uint a, uint b) private pure returns (uint c) {{
                if (a == 0) return 0;
                c = a * b;
                require(c / a == b);
            }}
            function plus(uint a, uint b) private pure returns (uint c) {{ c = a + b; require(c >= a); }}
            function minus(uint a, uint b) private pure returns (uint) {{ require(b <= a); return a - b; }}
            function f(uint a, uint b) external {{ {steps} x = a; }}
            function g(uint a, uint b) external {{ x = a * b; }}
        }}"
    ));
    let overflows = output.observations.iter().filter(|it| it.check == "integer-overflow");
    let messages: Vec<_> = overflows.map(|it| &it.message).collect();
    assert!(matches!(messages[..], [only] if only.contains("`g`")), "{messages:?}");
}

#[test]
fn long_chains_of_branches_end() {
    let arms: String = (0..1000).map(|n| format!("if (a == {n}) x = {n}; else ")).collect();
    let returns: String = (0..1000).map(|n| format!("if (a == {n}) return; x += a;")).collect();
    assert_survives(&format!(
        "function f(uint a) external {{ {arms} x = a; }} function g(uint a) external {{ {returns} }}"
    ));
}

#[test]
fn cycles_end() {
    assert_survives(
        "uint constant A = B; uint constant B = A; struct S { S[] inner; } S s; function f() public { delete s; x = A; f(); }",
    );
    assert_eq!(analyze("contract A is B {} contract B is A { function f() public {} }").1.files_not_examined, []);
}

#[test]
fn unknown_names_are_listed() {
    let output = assert_survives("function f() external { missing(x); }");
    assert!(output.gaps.iter().any(|(kind, _, reason)| *kind == GapKind::UnknownName && reason.contains("`missing`")));
}

#[test]
fn no_fixture_with_a_line_left_out_breaks_the_analysis() {
    for fixture in Fixture::all() {
        let lines: Vec<_> = fixture.text.lines().collect();
        for left_out in (0..lines.len()).step_by(5) {
            let text = [&lines[..left_out], &lines[left_out + 1..]].concat().join("\n");
            assert_eq!(analyze(&text).1.files_not_examined, [], "{} without line {left_out}", fixture.name);
        }
    }
}

#[test]
fn a_missing_modifier_lowers_a_finding_and_does_not_remove_it() {
    let (_, output) = analyze(
        "pragma solidity ^0.8.20; import './Gone.sol';
        contract C is Gone {
            address payable first;
            function take() external payable gone { first.transfer(1); first = payable(msg.sender); }
            function end() external gone { selfdestruct(payable(msg.sender)); }
        }",
    );
    let found = |check| output.observations.iter().find(|it| it.check == check).unwrap();
    assert_eq!(found("unprotected-selfdestruct").severity, Some(Severity::Low));
    assert!(found("failed-call-dos").message.contains("`first`"));
}

#[test]
fn no_serious_finding_rests_on_what_missing_code_does() {
    let (_, output) = analyze(
        "pragma solidity ^0.7.6; import './Gone.sol';
        contract C is Gone {
            mapping(address => bool) trusted;
            uint total;
            function trust(address who) external onlyOnce { trusted[who] = true; }
            function run(address to, bytes calldata data) external { require(trusted[msg.sender]); to.delegatecall(data); }
            address code;
            address[] payees;
            function point(address next) external onlyOnce { code = next; payees.push(next); }
            function runStored() external { code.delegatecall(''); }
            function count() external { for (uint i; i < payees.length; i++) total = i; }
            function charge(uint rate) external { uint all = total; total = all - all.share(rate); }
        }",
    );
    let checks = ["untrusted-delegatecall", "integer-overflow", "unbounded-loop"];
    let is_serious = |it: &&Observation| it.severity.is_none_or(|severity| severity >= Severity::Medium);
    let serious = output.observations.iter().filter(is_serious).filter(|it| checks.contains(&it.weakness));
    assert_eq!(serious.map(|it| &it.message).collect::<Vec<_>>(), [""; 0]);
}

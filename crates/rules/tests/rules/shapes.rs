//! Shapes whose cost would explode without a bound. Each is cut short and listed, or analysed whole.

use miesc_findings::GapKind;

use super::*;

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// How many functions were cut short. An open door after the shape must still be found.
fn cut_short(source: &str) -> usize {
    let door = "contract Door { function close() external { selfdestruct(payable(msg.sender)); } }";
    let (_, output) = analyze(&format!("pragma solidity ^0.8.20; {source} {door}"));
    assert_eq!(output.files_not_examined, []);
    assert!(output.observations.iter().any(|observation| observation.check == "unprotected-selfdestruct"));
    output.gaps.iter().filter(|(kind, ..)| *kind == GapKind::FunctionNotExamined).count()
}

#[test]
fn long_lines_and_stacked_diamonds_of_inheritance_are_analysed_whole() {
    let calls_super = "function f() public virtual override { super.f(); }";
    let diamonds = each(20, |n| {
        format!(
            "contract L{n} is D{n} {{}} contract R{n} is D{n} {{}} contract D{} is L{n}, R{n} {{ {calls_super} }}",
            n + 1
        )
    });
    let line =
        each(300, |n| format!("contract C{} is C{n} {{ uint v{n}; function f{n}() public {{ v{n}++; }} }}", n + 1));
    assert_eq!(
        cut_short(&format!("contract D0 {{ function f() public virtual {{}} }} contract C0 {{}} {diamonds} {line}")),
        0
    );
}

#[test]
fn a_thousand_setters_are_analysed_whole() {
    let setters = each(1000, |n| format!("uint v{n}; function set{n}(uint a) external {{ v{n} = a; }}"));
    assert_eq!(cut_short(&format!("contract C {{ {setters} }}")), 0);
}

#[test]
fn a_function_with_hundreds_of_outside_calls_is_cut_short() {
    let with_calls =
        |count| format!("contract C {{ function f(address a) external {{ {} }} }}", "a.call('');".repeat(count));
    assert_eq!([200, 2000].map(|count| cut_short(&with_calls(count))), [0, 1]);
}

#[test]
fn the_entry_points_of_a_contract_share_one_allowance() {
    let doubling = each(12, |n| format!("function g{n}() private {{ g{0}(); g{0}(); }}", n + 1));
    let with_entries = |count| {
        let entries = each(count, |n| format!("function f{n}() external {{ g0(); }}"));
        format!("contract C {{ {entries} {doubling} function g12() private {{}} }}")
    };
    assert_eq!(cut_short(&with_entries(2)), 0);
    assert!((1..200).contains(&cut_short(&with_entries(200))));
}

use miesc_findings::Location;

use crate::*;

fn location(source: &str, text: &str) -> Location {
    let p = &project(source);
    merged(p, &[("tool", saw(p, "reentrancy", text))]).remove(0).location
}

#[test]
fn columns_count_characters_and_snippets_hold_whole_lines() {
    let at = location("contract C {\r\n  fallback() external { /* é🦀 */ f(\r\n1); }\r\n}", "f(\r\n1)");
    assert_eq!((at.line, at.column, at.end_line, at.end_column), (2, 34, 3, 3));
    assert_eq!(at.code_snippet, "  fallback() external { /* é🦀 */ f(\n1); }");
    assert_eq!((at.contract.as_deref(), at.function.as_deref()), (Some("C"), Some("fallback")));
}

#[test]
fn a_span_that_takes_in_a_body_shrinks_to_its_head() {
    let body = "{\n x = 1;\n}";
    let branch = format!("if (x > 0) {body}");
    let function = format!("function f() external {{\n{branch}\n}}");
    let contract = format!("contract C is B {{\n{function}\n}}");
    for (whole, head) in [(&contract, "contract C"), (&function, "function f() external"), (&branch, "if (x > 0)")] {
        let at = location(&contract, whole);
        assert_eq!((at.end_line, at.end_column), (at.line, head.len() as u32 + 1), "{head}");
    }
}

#[test]
fn a_very_long_line_is_cut_around_the_place() {
    let padding = format!("/* {} */", "é".repeat(50_000));
    let at = location(&format!("contract C {{ {padding} uint here; {padding} }}"), "here");
    assert!(at.code_snippet.len() <= 800);
    let from_place: String = at.code_snippet.chars().skip((at.column - at.snippet_column) as usize).collect();
    assert!(from_place.starts_with("here;"));
}

//! Input built to exhaust the stack or the clock.

use miesc_syntax::{MAX_CHAIN, MAX_ERRORS, MAX_NESTING, Parsed, STACK_BYTES, parse};

use crate::{Role, in_function, messages, nodes, texts};

const TALLEST_TREE: usize = (MAX_CHAIN + 2 * MAX_NESTING) as usize;

fn on_large_stack(test: fn()) {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

fn height(parsed: &Parsed) -> usize {
    nodes(&parsed.unit).iter().map(|node| node.depth).max().unwrap()
}

/// A statement: its start, what opens each level, the middle, what closes each level, and its end.
type Shape = [&'static str; 5];

fn build([start, open, middle, close, end]: Shape, levels: u32) -> String {
    let levels = levels as usize;
    in_function(&format!("{start}{}{middle}{}{end} behind();", open.repeat(levels), close.repeat(levels)))
}

fn assert_limit(shape: Shape, allowed: u32, message: &str) {
    let parsed = parse(&build(shape, allowed));
    assert_eq!(messages(&parsed), [""; 0], "{shape:?}");
    assert!(height(&parsed) >= allowed as usize, "{shape:?}");

    let text = build(shape, 10_000);
    let parsed = parse(&text);
    assert_eq!(messages(&parsed), [message], "{shape:?}");
    assert_eq!(texts(&text, &parsed, Role::Stmt).last(), Some(&"behind();"), "{shape:?}");
    assert!(height(&parsed) <= TALLEST_TREE, "{shape:?}");
}

#[test]
fn nesting_is_refused_past_its_limit() {
    on_large_stack(|| {
        for shape in [
            ["x = ", "(", "1", ")", ";"],
            ["x = ", "[", "1", "]", ";"],
            ["", "a[", "1", "]", ";"],
            ["", "f(", "", ")", ";"],
            ["", "f({a: ", "1", "})", ";"],
            ["", "!", "x", "", ";"],
            ["", "x = ", "1", "", ";"],
            ["", "2 ** ", "1", "", ";"],
            ["", "a ? b : ", "c", "", ";"],
            ["", "a || b && c == d < e | f ^ g & h << i + j * (", "1", ")", ";"],
            ["", "{", "", "}", ""],
            ["", "if (a) ", "b();", "", ""],
            ["", "mapping(uint => ", "uint", ")", " storage m;"],
            ["", "function(", "", ")", " f;"],
            ["assembly { ", "{", "", "}", " }"],
            ["assembly { ", "not(", "0", ")", " }"],
        ] {
            let chains_a_level = shape[1].split(' ').count() as u32 / 2;
            let allowed = (MAX_NESTING - 3).min(MAX_CHAIN / chains_a_level.max(1));
            assert_limit(shape, allowed, "nested more than 256 levels deep");
        }
    });
}

#[test]
fn chains_are_refused_past_their_limit() {
    on_large_stack(|| {
        for link in [" + 1", ".b", "()", "[0]"] {
            assert_limit(["a", "", "", link, ";"], MAX_CHAIN, "a chain of more than 2048 operations");
        }
        assert_limit(["uint", "", "", "[]", " a;"], MAX_CHAIN, "a chain of more than 2048 operations");
    });
}

#[test]
fn chains_add_up_inside_each_other_but_not_side_by_side() {
    on_large_stack(|| {
        let links = " + 1".repeat(1500);
        let inside = parse(&in_function(&format!("f(a{links}, b){links};")));
        assert_eq!(messages(&inside), ["a chain of more than 2048 operations"]);
        let beside = parse(&in_function(&format!("f(a{links}, b{links}); c{links};")));
        assert_eq!(messages(&beside), [""; 0]);
    });
}

#[test]
fn a_long_else_if_chain_stays_flat() {
    let parsed = parse(&build(["", "if (a) b(); else ", "c();", "", ""], 10_000));
    assert_eq!(messages(&parsed), [""; 0]);
    assert!(height(&parsed) < 10);
}

#[test]
fn parsing_goes_on_after_the_last_error_that_is_kept() {
    let text = build(["", "x = ;", "", "", ""], 10_000);
    let parsed = parse(&text);
    assert_eq!(parsed.errors.len(), MAX_ERRORS);
    assert_eq!(texts(&text, &parsed, Role::Stmt), ["behind();"]);
}

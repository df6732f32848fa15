//! What solc's syntax trees cannot confirm: they hold no comments, and before 0.6 assembly only as text.

use miesc_syntax::ast::*;
use miesc_syntax::parse;

use crate::{Role, in_function, messages, texts};

#[test]
fn old_assembly_has_labels_and_a_stack() {
    let statements = ["let n : = 2", "again:", "1", "dup1", "add", "=: n", "jumpi(again, gas)", "leave := n", "stop"];
    let text = in_function(&format!("assembly {{ {} }}", statements.join(" ")));
    let parsed = parse(&text);
    assert_eq!(messages(&parsed), [""; 0]);
    assert_eq!(texts(&text, &parsed, Role::Stmt)[1..], statements);
}

#[test]
fn comments_are_collected_and_strings_hide_them() {
    let text = "// one\r\n/**/ string constant s = \"// no /* nor\"; /*/ two **/ // three\rcontract C {}";
    let parsed = parse(text);
    let comments: Vec<_> = parsed.comments.iter().map(|span| &text[span.range()]).collect();
    assert_eq!(comments, ["// one", "/**/", "/*/ two **/", "// three"]);
    assert!(matches!(parsed.unit.items[..], [Item::Variable(_), Item::Contract(_)]));
}

#[test]
fn a_pragma_keeps_its_spelling_without_comments() {
    let parsed = parse("pragma solidity >=0.4.22/* why */<0.9.0\n  || 0.3.x ;");
    assert!(matches!(&parsed.unit.items[..], [Item::Pragma(pragma)] if pragma.value == ">=0.4.22 <0.9.0 || 0.3.x"));
}

#[test]
fn the_newest_version_that_the_pragmas_admit_groups_powers() {
    for (pragmas, inner) in [
        ("", "b ** c"),
        ("pragma solidity >=0.6.0;", "b ** c"),
        ("pragma solidity >=0.6.0; pragma solidity <0.8.0;", "a ** b"),
    ] {
        let text = format!("{pragmas} uint constant x = a ** b ** c;");
        assert!(texts(&text, &parse(&text), Role::Expr).contains(&inner), "{text}");
    }
}

#[test]
fn only_valid_sizes_name_types() {
    for (name, canonical) in [("uint", "uint256"), ("int8", "int8"), ("byte", "bytes1"), ("ufixed", "ufixed128x18")] {
        assert_eq!(Elementary::from_name(name).unwrap().to_string(), canonical);
    }
    for name in ["uint7", "uint264", "uint08", "int0", "bytes0", "bytes33", "fixed8", "fixed8x81", "ubool", "integer"] {
        assert_eq!(Elementary::from_name(name), None, "{name}");
    }
}

#[test]
fn named_arguments_may_end_in_a_comma() {
    assert_eq!(messages(&parse(&in_function("S({a: 1,});"))), [""; 0]);
    assert_eq!(messages(&parse(&in_function("S({a: 1,, b: 2});"))).len(), 1);
}

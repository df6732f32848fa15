//! What a syntax error costs, and what it says.

use miesc_syntax::ast::*;
use miesc_syntax::{Parsed, parse};

use crate::{Role, in_function, messages, texts};

/// The names of the declarations that survive, with members after their contract.
fn declared(parsed: &Parsed) -> String {
    fn names(item: &Item) -> Vec<&str> {
        match item {
            Item::Contract(contract) => {
                std::iter::once(contract.name.name.as_str()).chain(contract.items.iter().flat_map(names)).collect()
            }
            Item::Function(function) => vec![function.name.as_ref().map_or("_", |name| &name.name)],
            Item::Variable(StateVariable { name, .. }) | Item::Pragma(Pragma { name, .. }) => vec![&name.name],
            Item::Struct(record) => {
                let fields = record.fields.iter().flat_map(|field| &field.name);
                std::iter::once(&record.name).chain(fields).map(|name| name.name.as_str()).collect()
            }
            Item::Import(import) => vec![&import.path],
            _ => Vec::new(),
        }
    }
    parsed.unit.items.iter().flat_map(names).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_broken_statement_costs_that_statement() {
    for broken in [
        "x = ;",
        "x = (1 + 2;",
        "x = 1 + 2);",
        "x[1 = 2;",
        "x = # 1;",
        "uint 5;",
        "g({a: 1, b 2});",
        "to.call{value: 1(\"\");",
        "to.call(x y){value: 1}(\"\");",
        "if (a b) { c(); } else if (d) { e(); } else { g(); }",
        "if (a b) c(); else d();",
        "if (a { b(); }",
        "for (uint i = ; i < 1; i++) { a(); }",
        "for (uint i; i 1; i++) a();",
        "for (uint i; i < 1; i+) { a(); }",
        "try a(,) returns (uint b) { c(); } catch { d(); }",
        "x = hex\"abc\";",
        "x = \"\\xZZ\";",
        ";",
    ] {
        for separator in [" ", "\n    ", "\r\n"] {
            let text = in_function(&["", "before();", broken, "behind();"].join(separator));
            let parsed = parse(&text);
            assert_eq!(parsed.errors.len(), 1, "{text}\n{:?}", parsed.errors);
            assert_eq!(texts(&text, &parsed, Role::Invalid), [broken]);
            assert_eq!(texts(&text, &parsed, Role::Stmt), ["before();", "behind();"], "{text}");
            assert_eq!(declared(&parsed), "C f last");
        }
    }
}

#[test]
fn indentation_ends_a_statement_that_has_lost_its_end() {
    for broken in ["require(a, \"no closing quote);", "g(a, b", "g(a b,\n        c)"] {
        let text = in_function(&format!("    {broken}\n    behind();"));
        let parsed = parse(&text);
        assert_eq!(texts(&text, &parsed, Role::Invalid), [broken]);
        assert_eq!(texts(&text, &parsed, Role::Stmt), ["behind();"]);
    }
}

#[test]
fn a_missing_semicolon_at_the_end_of_a_line_costs_nothing() {
    let text = in_function("a = 1\nb = 2");
    let parsed = parse(&text);
    assert_eq!(messages(&parsed), ["expected `;`, found `b`", "expected `;`, found `}`"]);
    assert_eq!(texts(&text, &parsed, Role::Stmt), ["a = 1", "b = 2"]);
}

#[test]
fn a_broken_statement_leaves_the_statement_around_it() {
    let text = in_function("while (a) { b(; c(); }");
    let parsed = parse(&text);
    assert_eq!(texts(&text, &parsed, Role::Invalid), ["b(;"]);
    assert_eq!(texts(&text, &parsed, Role::Stmt)[1..], ["{ b(; c(); }", "c();"]);
}

#[test]
fn broken_assembly_costs_its_line() {
    for broken in ["mstore(0 1)", "let := 1", "x := add(1,", "switch x(,)\n  case 0 { a() }\n  default { b() }"] {
        let text = in_function(&format!("assembly {{\n  {broken}\n  let kept := 1\n}}\nbehind();"));
        let parsed = parse(&text);
        assert_eq!(parsed.errors.len(), 1, "{text}\n{:?}", parsed.errors);
        assert_eq!(texts(&text, &parsed, Role::Invalid), [broken]);
        assert_eq!(texts(&text, &parsed, Role::Stmt)[1..], ["let kept := 1", "behind();"]);
    }
}

#[test]
fn a_broken_member_costs_that_member() {
    for broken in [
        "uint public = 1;",
        "mapping(address uint) m;",
        "function g(uint a b) public { a = 1; if (a) { b(); } }",
        "function g( public { assembly { function inner() {} } }",
        "function g() public returns uint { return 1; }",
        "function g() public",
        "modifier { _; }",
        "event E(uint a;",
        "enum E { A B }",
        "using {a b} for uint;",
        "pragma;",
    ] {
        for separator in [" ", "\n  "] {
            let text = ["contract C {", "uint a;", broken, "function z() public {}", "}"].join(separator);
            let parsed = parse(&text);
            assert_eq!(parsed.errors.len(), 1, "{text}\n{:?}", parsed.errors);
            assert_eq!(declared(&parsed), "C a z", "{text}");
        }
    }
}

#[test]
fn declarations_survive_damage_around_them() {
    for (text, survivors) in [
        ("contract C { function f() public { if (a) { b(); } function g() public {} }", "C f g"),
        ("contract C { function f() public { constructor() {} receive() external payable {} }", "C f _ _"),
        ("contract C { uint a; contract D { uint b; }", "C a D b"),
        ("contract C { function f() public {", "C f"),
        ("contract C is A B { uint a; }", "C a"),
        ("contract C {} } contract D {}", "C D"),
        ("struct S { uint a; uint; uint c; } contract C {}", "S a c C"),
        ("import {A B} from \"a\"; import \"b\"; contract C {}", "b C"),
        ("pragma solidity ^0.8.0\ncontract C {}", "solidity C"),
        ("Pasted from an explorer, with thanks!\ncontract C {}", "C"),
        ("contract C {} /* contract D {}", "C"),
    ] {
        let parsed = parse(text);
        assert_eq!(declared(&parsed), survivors, "{text}");
        assert_eq!(parsed.errors.len(), 1, "{text}\n{:?}", parsed.errors);
    }
}

#[test]
fn messages_name_the_cause_and_quote_no_raw_text() {
    for (body, culprit, message) in [
        ("a = b c;", "c", "expected `;`, found `c`"),
        ("a = );", ")", "expected an expression, found `)`"),
        ("a = \u{201c}b;", "\u{201c}", "expected an expression, found the character U+201C"),
        ("a = \u{1b}[2J;", "\u{1b}", "expected an expression, found the character U+001B"),
        ("a = 1 \"\u{1b}\";", "\"\u{1b}\"", "expected `;`, found a string"),
        ("a = \"b;", "\"b;", "expected an expression, found a string with no closing quote"),
    ] {
        let text = in_function(body);
        let parsed = parse(&text);
        assert_eq!(messages(&parsed), [message]);
        assert_eq!(&text[parsed.errors[0].span.range()], culprit);
    }
}

//! The confirmations against the worst model: one that tries every pair of names.

use std::collections::BTreeSet;
use std::sync::Arc;

use miesc_engine::Context;
use miesc_project::Project;
use miesc_syntax::Lexer;

use super::*;
use crate::check::Pair;

/// The bugs that are confirmed if the model names any two of the words and lines that it is shown.
fn confirmed_by_any_names(project: Project) -> Vec<String> {
    let cx = Context::new(Arc::new(project));
    let model = cx.model();
    let mut confirmed = Vec::new();
    let entries = topic::functions(model, &cx, |facts, entry| facts.contract.zip(entry.function)).unwrap();
    for (topic, (contract, function)) in entries {
        let (facts, brief) = (Facts::of(model, contract), Brief::new(cx.project(), &topic, 10_000).unwrap());
        let Some(case) = Case::of(&facts, function) else { continue };
        let words = Lexer::new(&brief.code).map(|token| &brief.code[token.span.range()]);
        let quotes: BTreeSet<_> = words.chain(brief.code.lines()).collect();
        let named: Vec<_> = quotes.iter().map(|quote| case.named(&brief.find(quote))).collect();
        let pairs = || named.iter().flat_map(|first| named.iter().map(|second| [first.clone(), second.clone()]));
        let is_confirmed = |bug: &&Bug| {
            case.steps().iter().any(|step| (bug.filter)(&facts, step))
                && pairs().any(|roles| (bug.confirm)(&case, &roles).is_some())
        };
        let name = |bug: &Bug| format!("{} in {}.{}", bug.check.name, topic.contract, topic.name);
        confirmed.extend(BUGS.iter().filter(is_confirmed).map(name));
    }
    confirmed.sort();
    confirmed
}

fn twin(members: &str) -> Project {
    Project::from_sources([(
        "C.sol",
        format!("{}contract C {{\n{members}}}", include_str!("../../tests/interfaces.sol")),
    )])
}

#[test]
fn no_names_confirm_a_bug_in_a_fixed_twin() {
    for pair in Pair::all() {
        assert_eq!(confirmed_by_any_names(twin(&pair.fixed())), [""; 0], "{}", pair.name);
    }
    for Bug { check, .. } in BUGS {
        let pair = Pair::all().iter().find(|pair| pair.name == check.name).unwrap();
        let confirmed = confirmed_by_any_names(twin(&pair.buggy));
        assert!(confirmed.len() == 1 && confirmed[0].starts_with(check.name), "{}: {confirmed:?}", check.name);
    }
}

#[test]
fn other_ways_to_write_the_bugs_are_confirmed_and_their_sound_neighbours_are_not() {
    let source = include_str!("../../tests/Variants.sol");
    let mut expected: Vec<_> = source.lines().filter_map(|line| Some(line.split_once("//~ ")?.1)).collect();
    expected.sort_unstable();
    assert_eq!(confirmed_by_any_names(Project::from_sources([("Variants.sol", source)])), expected);
}

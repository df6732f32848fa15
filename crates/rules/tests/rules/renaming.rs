//! Rules judge what code does, so new names must change nothing that matters.

use std::collections::{BTreeMap, BTreeSet};

use miesc_syntax::ast::{self, ContractKind, Item, yul};
use miesc_syntax::visit::{Visitor, walk_item, walk_unit, walk_yul_stmt};
use miesc_syntax::{Lexer, parse};

use super::*;

/// Functions and fields that the fixtures take from a standard, or that the language has too.
pub(crate) const STANDARD: [&str; 10] = [
    "IERC20",
    "amountOutMinimum",
    "approve",
    "onFlashLoan",
    "poolId",
    "send",
    "slot",
    "transfer",
    "uniswapV3MintCallback",
    "uniswapV3SwapCallback",
];

#[derive(Default)]
struct Names {
    declared: BTreeSet<String>,
    of_interfaces: BTreeSet<String>,
}

impl Visitor<'_> for Names {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Contract(contract) if contract.kind == ContractKind::Interface => {
                let functions = contract
                    .items
                    .iter()
                    .filter_map(|item| if let Item::Function(it) = item { it.name.as_ref() } else { None });
                self.of_interfaces.extend(functions.map(|name| name.name.to_string()));
                Some(&contract.name)
            }
            Item::Contract(contract) => Some(&contract.name),
            Item::Function(function) => function.name.as_ref(),
            Item::Variable(variable) => Some(&variable.name),
            Item::Struct(record) | Item::Event(record) | Item::Error(record) => Some(&record.name),
            _ => None,
        };
        self.declared.extend(name.map(|name| name.name.to_string()));
        walk_item(self, item);
    }

    fn visit_variable(&mut self, variable: &ast::Variable) {
        self.declared.extend(variable.name.as_ref().map(|name| name.name.to_string()));
    }

    fn visit_yul_stmt(&mut self, stmt: &yul::Stmt) {
        if let yul::StmtKind::Let { names, .. } = &stmt.kind {
            self.declared.extend(names.iter().map(|name| name.name.to_string()));
        }
        walk_yul_stmt(self, stmt);
    }
}

fn rename(text: &str) -> String {
    let mut names = Names::default();
    walk_unit(&mut names, &parse(text).unit);
    let own = names.declared.difference(&names.of_interfaces).filter(|name| !STANDARD.contains(&name.as_str()));
    let new_names: BTreeMap<_, _> =
        own.enumerate().map(|(index, name)| (name.as_str(), format!("name{index}"))).collect();
    let (mut renamed, mut copied) = (String::new(), 0);
    for range in Lexer::new(text).map(|token| token.span.range()) {
        if let Some(name) = new_names.get(&text[range.clone()]) {
            renamed += &text[copied..range.start];
            renamed += name;
            copied = range.end;
        }
    }
    renamed + &text[copied..]
}

#[test]
fn renaming_every_identifier_changes_no_finding_at_medium_or_above() {
    // Only its name shows that a function was meant as the constructor, or a parameter as a deadline or a bound.
    let is_about_names = |it: &Fixture| {
        ["misnamed-constructor", "ignored-bound", "swapped-arguments"].contains(&it.rule())
            || it.name == "missing-deadline.parameters.sol"
    };
    for fixture in Fixture::all().iter().filter(|fixture| !is_about_names(fixture)) {
        let serious =
            |text| scan(text).into_iter().filter(|found| found.severity >= Severity::Medium).collect::<Vec<_>>();
        let renamed = rename(&fixture.text);
        assert_ne!(renamed, fixture.text);
        assert_eq!(serious(&renamed), serious(&fixture.text), "{} renamed:\n{renamed}", fixture.name);
    }
}

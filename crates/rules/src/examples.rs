//! The example and the fix on each rule's page.
//!
//! Both are one hunk of `examples/GROUP.diff`, headed `@@ RULE`. A line that starts with `-` is only in the example,
//! one with `+` only in the fix, and one with a space in both.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ANALYZERS;
use crate::prelude::*;

const DIFFS: [&str; 16] = [
    include_str!("examples/access.diff"),
    include_str!("examples/arithmetic.diff"),
    include_str!("examples/calls.diff"),
    include_str!("examples/chain.diff"),
    include_str!("examples/consistency.diff"),
    include_str!("examples/gas.diff"),
    include_str!("examples/hygiene.diff"),
    include_str!("examples/liveness.diff"),
    include_str!("examples/logic.diff"),
    include_str!("examples/markets.diff"),
    include_str!("examples/practices.diff"),
    include_str!("examples/signatures.diff"),
    include_str!("examples/storage.diff"),
    include_str!("examples/units.diff"),
    include_str!("examples/upgrades.diff"),
    include_str!("examples/wiring.diff"),
];

/// For a hunk that has no pragma of its own.
const PRAGMA: &str = "pragma solidity ^0.8.24;\n\n";

static PAGES: LazyLock<FxHashMap<&str, String>> = LazyLock::new(|| {
    let hunks = DIFFS.iter().flat_map(|diff| diff.split("@@ ")).filter_map(|hunk| hunk.split_once('\n'));
    let hunks: FxHashMap<_, _> = hunks.map(|(heading, lines)| (heading.trim(), lines)).collect();
    let rules = ANALYZERS.iter().flat_map(|analyzer| analyzer.all_rules());
    rules.map(|rule| (rule.name, write_page(rule, hunks.get(rule.name).copied()))).collect()
});

/// Markdown: the rule's explanation, its example and the fix.
pub(crate) fn page(rule: &Rule) -> &'static str {
    &PAGES[rule.name]
}

fn write_page(rule: &Rule, hunk: Option<&str>) -> String {
    let explanation = rule.explanation.trim();
    let Some(hunk) = hunk else { return explanation.to_owned() };
    let (example, fix) = (source_without(hunk, '+'), source_without(hunk, '-'));
    format!("{explanation}\n\n**Example.**\n\n```solidity\n{example}```\n\n**Fix.**\n\n```solidity\n{fix}```")
}

fn source_without(hunk: &str, sign: char) -> String {
    let mut source = String::from(if hunk.contains("pragma solidity") { "" } else { PRAGMA });
    for line in hunk.lines().filter(|line| !line.starts_with(sign)) {
        source += line.get(1..).unwrap_or_default();
        source.push('\n');
    }
    source
}

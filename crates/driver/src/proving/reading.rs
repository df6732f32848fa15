//! A part of a project, with what to read next to it.

use anyhow::{Context, Result, bail, ensure};
use miesc_harness::{FixtureText, Prover, TestFiles};
use miesc_project::{File, Unsaved};
use miesc_sema::Model;
use miesc_sema::model::{Contract, Function, FunctionId};
use miesc_syntax::SourceText;
use miesc_syntax::ast::ContractKind;
use miesc_views::neighbours::{Neighbours, full_name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bench, spellings};
use crate::Run;

const MOST_LINES: u32 = 600;
const LONGEST_LINE: usize = 1000;
const MOST_NEIGHBOURS: usize = 40;
const MOST_FIXTURES: usize = 10;
const MOST_LISTED: usize = 300;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Selection {
    /// A function, as `withdraw` or `Pool.withdraw`.
    pub function: Option<String>,
    /// In place of `function`, a contract's file, a test, a mock or a document, by the path that other answers give.
    pub file: Option<String>,
    /// With `file`, the first line to read.
    pub from_line: Option<u32>,
    /// With `file`, the last line to read.
    pub to_line: Option<u32>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Reading {
    /// The text that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<Excerpt>,
    /// The functions that call it, also from other contracts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
    /// The functions and modifiers that it calls, also in other contracts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callees: Vec<String>,
    /// The functions that write what it uses, or read what it writes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sharing_state: Vec<String>,
    /// Present if nothing was selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Overview>,
}

#[derive(Serialize, JsonSchema)]
pub struct Excerpt {
    pub file: String,
    /// Each line starts with its number.
    pub text: String,
    /// Present if the text was cut: the `from_line` with which to read on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_line: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    /// Those in scope, each with its file and its entry points.
    pub contracts: Vec<String>,
    /// The project's own test contracts that deploy it. A test inherits one.
    pub fixtures: Vec<Fixture>,
    /// The tests, scripts and mocks.
    pub test_files: Vec<String>,
    /// What its authors have written about it.
    pub documents: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Fixture {
    pub contract: String,
    pub file: String,
    /// The line with which a test for `run` imports it.
    pub import: String,
    pub deploys: Vec<String>,
}

impl Run {
    pub fn read(&self, selection: &Selection) -> Result<Reading> {
        rayon::scope(|_| {
            let bench = Bench::new(self, Unsaved::default(), &drop)?;
            match selection {
                Selection { function: Some(name), file, .. } => read_function(&bench, name, file.as_deref()),
                Selection { file: Some(path), from_line, to_line, .. } => {
                    read_file(&bench, path, from_line.unwrap_or(1), to_line.unwrap_or(u32::MAX))
                }
                _ => Ok(Reading { project: Some(overview(&bench)), ..Reading::default() }),
            }
        })
    }
}

fn overview(bench: &Bench) -> Overview {
    let (model, TestFiles { fixtures, files, .. }) = (bench.model(), bench.with_prover(|it: &Prover| it.test_files()));
    let has_code = |it: &&Contract| model.file(it.file).in_scope && it.ast.kind != ContractKind::Interface;
    let describe = |contract: &Contract| {
        let entries = contract.functions.iter().map(|&id| &model[id]).filter(|it| it.is_entry()).map(Function::name);
        format!("{} in {}: {}", contract.name(), model.file(contract.file).path, entries.collect::<Vec<_>>().join(", "))
    };
    let fixture = |FixtureText { contract, file, import, deploys, .. }| Fixture { contract, file, import, deploys };
    Overview {
        contracts: abridged(model.contracts.iter().filter(has_code).map(describe), MOST_LISTED),
        fixtures: fixtures.into_iter().take(MOST_FIXTURES).map(fixture).collect(),
        test_files: abridged(files.into_iter().map(|(path, _)| path), MOST_LISTED),
        documents: bench.project().documents().into_iter().map(|document| document.path).collect(),
    }
}

fn read_function(bench: &Bench, name: &str, file: Option<&str>) -> Result<Reading> {
    let (model, name) = (bench.model(), name.split('(').next().unwrap_or_default().trim());
    let is_it = |it: &&Function| {
        (it.name() == name || full_name(model, it.id) == name || is_inherited_as(model, it, name))
            && file.is_none_or(|path| spellings(model.project, path).contains(&model.file(it.site.file).path))
    };
    let mut found: Vec<_> = model.functions.iter().filter(|it| it.ast.body.is_some()).filter(is_it).collect();
    if found.iter().any(|it| model.file(it.site.file).in_scope) {
        found.retain(|it| model.file(it.site.file).in_scope);
    }
    ensure!(!found.is_empty(), "the project has no function `{name}`; for one of its tests, read the `file`");
    ensure!(found.len() <= MOST_FIXTURES, "{} functions are called `{name}`; name its contract too", found.len());
    let excerpt = |function: &&Function| {
        let File { path, source, .. } = model.file(function.site.file);
        let is_comment = |&line: &u32| source.slice(source.line_span(line)).trim_start().starts_with(['/', '*']);
        let (first, last) = (source.line(function.ast.span.start), source.line(function.ast.span.end));
        excerpt(path, source, (1..first).rev().take_while(is_comment).last().unwrap_or(first), last)
    };
    let excerpts = found.iter().map(excerpt).collect::<Result<_>>()?;
    Ok(Reading { excerpts, ..neighbours(bench, &found.iter().map(|it| it.id).collect::<Vec<_>>()) })
}

fn is_inherited_as(model: &Model, function: &Function, name: &str) -> bool {
    let Some((heir, _)) = name.split_once('.').filter(|(_, own)| *own == function.name()) else { return false };
    let mut heirs = model.contracts.iter().filter(|contract| contract.name() == heir);
    heirs.any(|heir| model.effective_functions(heir.id).contains(&function.id))
}

/// Only what has been loaded can be named, so no path leads out of the project.
fn read_file(bench: &Bench, path: &str, first: u32, last: u32) -> Result<Reading> {
    let (model, names) = (bench.model(), spellings(bench.project(), path));
    if let Some(File { id, path, source, .. }) = names.iter().find_map(|name| bench.project().file_at(name)) {
        let excerpt = excerpt(path, source, first, last)?;
        let last = excerpt.next_line.map_or(last, |next| next - 1);
        let is_shown = |it: &&Function| {
            it.site.file == *id && source.line(it.ast.span.start) <= last && source.line(it.ast.span.end) >= first
        };
        let shown: Vec<_> = model.functions.iter().filter(is_shown).map(|function| function.id).collect();
        return Ok(Reading { excerpts: vec![excerpt], ..neighbours(bench, &shown) });
    }
    let document =
        bench.project().documents().into_iter().map(|it| (it.path, it.text)).find(|it| names.contains(&it.0));
    let test = || bench.with_prover(|it: &Prover| it.test_files()).files.into_iter().find(|it| names.contains(&it.0));
    let found = document.or_else(|| test().map(|(path, text)| (path, SourceText::new(text))));
    let (path, text) =
        &found.with_context(|| format!("the project has no file {path}; with no selection, its files are listed"))?;
    Ok(Reading { excerpts: vec![excerpt(path, text, first, last)?], ..Reading::default() })
}

fn excerpt(path: &str, source: &SourceText, first: u32, last: u32) -> Result<Excerpt> {
    let (first, last) = (first.max(1), last.min(source.line_count()));
    if first > last {
        bail!("{path} has no such lines; its last is {}", source.line_count());
    }
    let next_line = (last - first >= MOST_LINES).then_some(first + MOST_LINES);
    let numbered = |line| format!("{line} {:.LONGEST_LINE$}\n", source.slice(source.line_span(line)).trim_end());
    let text = (first..=last).take(MOST_LINES as usize).map(numbered).collect();
    Ok(Excerpt { file: path.to_owned(), text, next_line })
}

fn neighbours(bench: &Bench, of: &[FunctionId]) -> Reading {
    let (model, cancellation) = (bench.model(), &bench.run.plan.cancellation);
    let all = Neighbours::of(model, || cancellation.is_cancelled());
    let place = |function: FunctionId| {
        let file = model.file(model[function].site.file);
        format!("{} at {}:{}", full_name(model, function), file.path, file.source.line(model[function].ast.span.start))
    };
    let sharing = all.sharing_state(of).into_iter().map(|(function, variables)| {
        let uses = variables
            .iter()
            .map(|&(it, writes)| format!("{} {}", if writes { "writes" } else { "reads" }, model[it].name()));
        format!("{}: {}", place(function), uses.collect::<Vec<_>>().join(", "))
    });
    Reading {
        callers: abridged(all.callers(of).into_iter().map(place), MOST_NEIGHBOURS),
        callees: abridged(all.callees(of).into_iter().map(place), MOST_NEIGHBOURS),
        sharing_state: abridged(sharing, MOST_NEIGHBOURS),
        ..Reading::default()
    }
}

/// Keeps the start of a list that a model has no room for, and says how much is left out.
pub fn abridged(lines: impl IntoIterator<Item = String>, most: usize) -> Vec<String> {
    let mut lines = lines.into_iter();
    let mut kept: Vec<_> = lines.by_ref().take(most).collect();
    kept.extend(Some(lines.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")));
    kept
}

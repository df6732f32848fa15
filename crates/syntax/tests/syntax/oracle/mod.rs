//! Compares our trees with those of the real solc, which is fetched from npm unless the machine has it.
//!
//! Each side lists its nodes as a span and a description. Spans nest, so equal lists mean equal trees.

mod ours;
mod theirs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use miesc_syntax::{Lexer, SourceText, Span, TokenKind, VersionRange, parse};
use miesc_toolchain::{CompilerOptions, Compilers, Store};
use semver::Version;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::FIXTURES;

type Fact = (Span, String);
/// Text by file name.
type Sources = BTreeMap<String, String>;

/// Apart from the other crates' store, because the compilers in a store sway which one a test gets.
fn store() -> Store {
    Store::under(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("oracle")).unwrap()
}

fn compile(version: &Version, sources: &Sources) -> Value {
    let solc = Compilers::new(store(), CompilerOptions::default()).get(version, &|| false, &|_| ()).unwrap();
    let sources: BTreeMap<_, _> = sources.iter().map(|(name, text)| (name, json!({ "content": text }))).collect();
    let settings = json!({ "outputSelection": { "*": { "": ["ast"] } } });
    let input = json!({ "language": "Solidity", "sources": sources, "settings": settings });
    let dir = miesc_toolchain::scratch_dir().unwrap();
    let process = solc.program.process(dir.path()).arg("--standard-json").input(input.to_string().into_bytes());
    serde_json::from_str(&process.run(&|| false).unwrap().success().unwrap().stdout).unwrap()
}

fn errors(output: &Value) -> Vec<&Value> {
    output["errors"].as_array().into_iter().flatten().filter(|error| error["severity"] == "error").collect()
}

/// The Solidity files in one folder of an npm package.
fn library(package: &str, version: &str, folder: &str) -> Sources {
    let install = |dir: &Path| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--silent", "--prefix"]).arg(dir).arg(format!("{package}@{version}"));
        assert!(npm.status().expect("npm runs").success(), "npm cannot install {package}");
        Ok(())
    };
    let dir = store().get_or_install(&package.replace('/', "+"), &version.parse().unwrap(), &|| false, install);
    let root = dir.unwrap().join("node_modules").join(package).join(folder);
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read =
        |path: &Path| (path.strip_prefix(&root).unwrap().display().to_string(), std::fs::read_to_string(path).unwrap());
    paths
        .filter(|path| path.is_file() && path.extension().is_some_and(|end| end == "sol"))
        .map(|path| read(&path))
        .collect()
}

/// solc ends these nodes a token late or early, so only their starts are compared.
const MISPLACED_ENDS: [&str; 4] =
    ["ElementaryTypeNameExpression(address payable)", "FunctionTypeName", "InlineAssembly", "YulIf"];

/// Also trims a closing semicolon, which solc puts inside some kinds of node and outside others.
fn comparable(text: &str, facts: Vec<Fact>) -> BTreeSet<Fact> {
    let tokens = Lexer::new(text).filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Semicolon));
    let ends: Vec<u32> = std::iter::once(0).chain(tokens.map(|token| token.span.end)).collect();
    let trim = |(span, description): Fact| {
        let is_misplaced = MISPLACED_ENDS.iter().any(|kind| description.starts_with(kind));
        let end = if is_misplaced { span.start } else { ends[ends.partition_point(|&end| end <= span.end) - 1] };
        (Span::new(span.start, end), description)
    };
    facts.into_iter().map(trim).collect()
}

fn assert_same_trees(version: &str, sources: &Sources) {
    let version: Version = version.parse().unwrap();
    let output = compile(&version, sources);
    assert_eq!(errors(&output), [&Value::Null; 0]);
    let mut differences = Vec::new();
    let mut compared = 0;
    for (name, text) in sources {
        let parsed = parse(text);
        assert_eq!(parsed.errors, [], "{name}");
        let ours = comparable(text, ours::facts(&parsed.unit, &version));
        let theirs = comparable(text, theirs::facts(&output["sources"][name]["ast"]));
        compared += theirs.len();
        let source = SourceText::new(text);
        differences.extend(ours.symmetric_difference(&theirs).map(|fact @ (span, description)| {
            let (side, line) = (if ours.contains(fact) { "ours" } else { "solc" }, source.line(span.start));
            format!("{name}:{line}: only {side} has {description} at {:?}", span.range())
        }));
    }
    let shown = differences[..differences.len().min(40)].join("\n");
    assert!(differences.is_empty(), "{} differences from solc {version}:\n{shown}", differences.len());
    assert!(compared > 50 * sources.len().max(1), "only {compared} nodes were compared");
    println!("{compared} nodes in {} files agree with solc {version}", sources.len());
}

/// Checks our fixture for a compiler together with a library of its time.
fn check_era(version: &str, mut sources: Sources) {
    assert!(sources.len() > 20);
    let (_, fixture) = FIXTURES.into_iter().find(|&(name, _)| name == version).unwrap();
    sources.insert(format!("{version}.sol"), fixture.to_owned());
    assert_same_trees(version, &sources);
}

#[test]
fn solc_0_4_agrees() {
    check_era("0.4.26", library("openzeppelin-solidity", "1.12.0", "contracts"));
}

#[test]
fn solc_0_5_agrees() {
    check_era("0.5.17", library("@openzeppelin/contracts", "2.5.1", ""));
}

#[test]
fn solc_0_6_agrees() {
    check_era("0.6.12", library("@openzeppelin/contracts", "3.4.2", ""));
}

#[test]
fn solc_0_7_agrees() {
    check_era("0.7.6", library("@uniswap/v3-core", "1.0.1", "contracts"));
}

#[test]
fn solc_0_8_agrees() {
    check_era("0.8.39", library("@openzeppelin/contracts", "5.7.0", ""));
}

#[test]
fn solc_agrees_on_a_library_written_mostly_in_assembly() {
    assert_same_trees("0.8.39", &library("solady", "0.1.26", "src"));
}

#[test]
fn solc_admits_the_same_version_ranges() {
    let version = Version::new(0, 7, 6);
    let bounds = ["0", "0.7", "0.8", "0.7.5", "0.7.6", "0.7.7", "0.6.12", "0.7.x", "0.*", "x", "1"];
    let operators = ["", "=", "<", "<=", ">", ">=", "^", "~", "0.7.6 - ", "^0.5.0 || ", ">0.4 <"];
    let ranges = operators.iter().flat_map(|operator| bounds.map(|bound| format!("{operator}{bound}")));
    let sources: Sources = ranges.map(|range| (range.clone(), format!("pragma solidity {range};"))).collect();
    let output = compile(&version, &sources);
    let refused: BTreeSet<_> = errors(&output).iter().map(|error| error["sourceLocation"]["file"].as_str()).collect();
    for range in sources.keys() {
        let admitted = VersionRange::parse(range).unwrap().contains(&version);
        assert_eq!(admitted, !refused.contains(&Some(range)), "{range}");
    }
}

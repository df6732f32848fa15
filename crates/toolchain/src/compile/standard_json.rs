//! One run of `solc --standard-json`.

use std::collections::BTreeMap;

use miesc_syntax::ast::Item;
use miesc_syntax::{FileId, Loc};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{Answers, Group, Settings};
use crate::{Error, Result, Solc, Sources, Stop, scratch_dir};

/// What to ask the compiler for, in the words of its `outputSelection`.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    pub ast: bool,
    /// Such as `abi` or `evm.bytecode.object`. Without any `evm` output, all but old compilers skip code generation.
    pub per_contract: &'a [&'a str],
}

/// A group that compiled.
#[derive(Debug)]
pub struct Unit {
    pub solc: Solc,
    pub settings: Settings,
    pub roots: Vec<FileId>,
    /// The roots and all that they import.
    pub files: BTreeMap<FileId, CompiledFile>,
    pub warnings: Vec<Diagnostic>,
    by_index: BTreeMap<i64, FileId>,
}

#[derive(Debug)]
pub struct CompiledFile {
    /// The number by which source maps and syntax trees name this file.
    pub index: i64,
    /// Left as text, since it is large and may nest deeply. In the legacy form before solc 0.4.12.
    pub ast: Option<Box<RawValue>>,
    /// The selected outputs, by contract name.
    pub contracts: Map<String, Value>,
}

impl Unit {
    /// The file of a source map's entry, for [`Sources::loc`]. `None` for code that the compiler made up.
    pub fn file_at_index(&self, index: i64) -> Option<FileId> {
        self.by_index.get(&index).copied()
    }

    /// The `--standard-json` input that compiles `roots` as this unit was, with no output selected.
    pub fn input(&self, sources: &Sources, roots: &[FileId]) -> Value {
        let group =
            Group { version: self.solc.version.clone(), settings: self.settings.clone(), roots: roots.to_vec() };
        input(sources, &group, Selection { ast: false, per_contract: &[] })
    }
}

/// An error or a warning from the compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Such as `TypeError: Member "x" not found.`, on one line.
    pub message: String,
    pub code: Option<String>,
    pub loc: Option<Loc>,
}

impl Diagnostic {
    pub(super) fn is_stack_too_deep(&self) -> bool {
        let message = self.message.to_lowercase();
        ["stack too deep", "too deep in the stack", "too deep inside the stack"]
            .iter()
            .any(|words| message.contains(words))
    }
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    errors: Vec<Message>,
    #[serde(default)]
    sources: BTreeMap<String, Source>,
    #[serde(default)]
    contracts: BTreeMap<String, Map<String, Value>>,
}

#[derive(Deserialize)]
struct Source {
    /// A number, but text from compilers before 0.4.11, whose output solc-js translates.
    #[serde(default)]
    id: Value,
    ast: Option<Box<RawValue>>,
    #[serde(rename = "legacyAST")]
    legacy_ast: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    severity: String,
    r#type: String,
    message: String,
    error_code: Option<String>,
    source_location: Option<Place>,
}

#[derive(Deserialize)]
struct Place {
    file: String,
    start: i64,
    end: i64,
}

impl Answer {
    fn read(output: &str) -> Result<Self> {
        serde_json::from_str(output).map_err(|source| Error::Unreadable { program: "solc", source })
    }
}

impl Solc {
    fn answer(&self, input: Vec<u8>, stop: Stop) -> Result<String> {
        let dir = scratch_dir()?;
        Ok(self.program.process(dir.path()).arg("--standard-json").input(input).run(stop)?.success()?.stdout)
    }

    /// Tells a compiler that is broken from one that some source breaks.
    pub(super) fn check(&self, stop: Stop) -> Result<()> {
        match self.compile_text("contract Empty {}", &["abi"], stop) {
            Err(cause) if cause.is_malfunction() => {
                let program = self.program.path();
                // The store has a folder for each version, which is fetched again once it is gone.
                let folder = program.parent().filter(|folder| crate::store::is_install(folder));
                let path = folder.unwrap_or(program).to_owned();
                Err(Error::DamagedCompiler { solc: self.to_string(), path, cause: Box::new(cause) })
            }
            outcome => outcome.map(drop),
        }
    }

    /// The `outputs` of each contract in a text that imports nothing, or the compiler's errors.
    pub fn compile_text(
        &self,
        text: &str,
        outputs: &[&str],
        stop: Stop,
    ) -> Result<std::result::Result<Value, Vec<String>>> {
        let settings = json!({ "outputSelection": { "*": { "*": outputs } } });
        let input =
            json!({ "language": "Solidity", "sources": { "Text.sol": { "content": text } }, "settings": settings });
        let Answer { errors, mut contracts, .. } = Answer::read(&self.answer(input.to_string().into_bytes(), stop)?)?;
        let errors = errors.into_iter().filter(|message| message.severity == "error");
        let errors: Vec<_> = errors.map(|error| format!("{}: {}", error.r#type, error.message)).collect();
        Ok(if errors.is_empty() { Ok(contracts.remove("Text.sol").unwrap_or_default().into()) } else { Err(errors) })
    }
}

/// The unit, or the compiler's errors.
pub(super) fn run(
    answers: &Answers,
    solc: &Solc,
    sources: &Sources,
    group: &Group,
    selection: Selection,
    stop: Stop,
) -> Result<std::result::Result<Unit, Vec<Diagnostic>>> {
    let input = input(sources, group, selection).to_string().into_bytes();
    // Syntax trees are large, and only one tool asks for them.
    let ask = || solc.answer(input.clone(), stop);
    let mut answer =
        Answer::read(&if selection.ast { ask()?.into() } else { answers.get_or_ask(solc, &input, ask)? })?;

    let (errors, warnings): (Vec<_>, Vec<_>) = answer.errors.iter().partition(|message| message.severity == "error");
    let diagnostics = |messages: Vec<&Message>| messages.iter().map(|message| message.diagnostic(sources)).collect();
    if !errors.is_empty() {
        return Ok(Err(diagnostics(errors)));
    }
    let warnings = diagnostics(warnings);
    // Compilers before 0.4.9 do not say which file a contract is from.
    let mut unplaced = answer.contracts.remove("").unwrap_or_default();
    let compiled = |(name, source): (String, Source)| {
        let id = sources.file_named(&name)?;
        let mut contracts = answer.contracts.remove(&name).unwrap_or_default();
        contracts.extend(sources.project().file(id).unit.items.iter().filter_map(|item| match item {
            Item::Contract(contract) => unplaced.remove_entry(contract.name.name.as_str()),
            _ => None,
        }));
        let index = source.id.as_i64().or_else(|| source.id.as_str()?.parse().ok())?;
        Some((id, CompiledFile { index, ast: source.ast.or(source.legacy_ast), contracts }))
    };
    let files: BTreeMap<_, _> = answer.sources.into_iter().filter_map(compiled).collect();
    if !group.roots.iter().all(|root| files.contains_key(root)) {
        let source = serde::de::Error::custom("it has neither errors nor every source");
        return Err(Error::Unreadable { program: "solc", source });
    }
    let by_index = files.iter().map(|(&id, file)| (file.index, id)).collect();
    let Group { settings, roots, .. } = group.clone();
    Ok(Ok(Unit { solc: solc.clone(), settings, roots, files, warnings, by_index }))
}

fn input(sources: &Sources, group: &Group, selection: Selection) -> Value {
    let files = sources.project().import_closure(group.roots.iter().copied());
    let content = |&id| (sources.name(id).to_owned(), json!({ "content": sources.project().file(id).source.as_str() }));
    let per_file: &[&str] = if selection.ast { &["ast"] } else { &[] };
    let mut settings = json!({
        "remappings": sources.remappings(&files),
        "optimizer": { "enabled": group.settings.optimizer, "runs": group.settings.optimizer_runs },
        "outputSelection": { "*": { "": per_file, "*": selection.per_contract } },
    });
    // A compiler refuses any key that it does not know.
    if group.settings.via_ir {
        settings["viaIR"] = json!(true);
    }
    if let Some(evm_version) = &group.settings.evm_version {
        settings["evmVersion"] = json!(evm_version);
    }
    json!({ "language": "Solidity", "sources": files.iter().map(content).collect::<Map<_, _>>(), "settings": settings })
}

impl Message {
    fn diagnostic(&self, sources: &Sources) -> Diagnostic {
        // An error about a whole file has -1 for both ends.
        let locate = |at: &Place| sources.loc(sources.file_named(&at.file)?, at.start.max(0), at.end.max(0));
        Diagnostic {
            message: format!("{}: {}", self.r#type, self.message.split_whitespace().collect::<Vec<_>>().join(" ")),
            code: self.error_code.clone(),
            loc: self.source_location.as_ref().and_then(locate),
        }
    }
}

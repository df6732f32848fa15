//! The JSON documents that hold a contract's sources.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::CompilerSettings;
use crate::config::solc_settings;
use crate::remapping::Remapping;

#[derive(Default)]
pub(super) struct Contents {
    /// `None` for a source that is given only by its address.
    pub sources: BTreeMap<String, Option<String>>,
    pub remappings: Vec<Remapping>,
    pub compiler: CompilerSettings,
    /// The name of the contract that is deployed, and of its file, where they are given.
    pub contract: Option<String>,
    pub contract_file: Option<String>,
    /// If the explorer says that it is a proxy: the implementation's address, if it knows that.
    pub proxy_to: Option<Option<String>>,
}

#[derive(Deserialize)]
struct Source {
    content: Option<String>,
}

/// The fields of every format. Typed, so that a build's large output is skipped and not stored.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    language: Option<String>,
    sources: Option<BTreeMap<String, Source>>,
    settings: Value,
    /// Standard JSON inside build-info.
    input: Option<Box<Document>>,
    solc_version: Option<String>,
    /// Standard JSON inside a Sourcify response, and how it was compiled.
    std_json_input: Option<Box<Document>>,
    compilation: Value,
    proxy_resolution: Value,
    /// In the `metadata.json` that solc writes.
    compiler: Value,
    /// In an Etherscan response: a list of records, or an error message.
    result: Value,
    #[serde(rename = "SourceCode")]
    source_code: Option<String>,
}

pub(crate) fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

pub(super) fn read(text: &str) -> Result<Contents, String> {
    let text = text.trim();
    if text.starts_with('[') {
        return etherscan(&parse::<Value>(text)?[0]);
    }
    // Etherscan wraps standard JSON in a second pair of braces.
    let unwrapped = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let text = unwrapped.filter(|inner| inner.trim_start().starts_with('{')).unwrap_or(text);

    let mut document: Document = parse(text)?;
    let versions = [document.compilation["compilerVersion"].as_str(), document.compiler["version"].as_str()];
    let version = document.solc_version.as_deref().or(versions.into_iter().flatten().next()).map(String::from);
    if let Some(input) = document.input.take().or(document.std_json_input.take()) {
        let Document { compilation, proxy_resolution, .. } = document;
        standard_json(Document { compilation, proxy_resolution, ..*input }, version.as_deref())
    } else if document.sources.is_some() {
        standard_json(document, version.as_deref())
    } else if let Some(message) = document.result.as_str() {
        Err(format!("it is an error from Etherscan: {message}"))
    } else if document.result.is_array() {
        etherscan(&document.result[0])
    } else if document.source_code.is_some() {
        etherscan(&parse(text)?)
    } else {
        let sources = parse(text).map_err(|_| "it has no `sources` and no `SourceCode`")?;
        standard_json(Document { sources, ..document }, None)
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

fn standard_json(document: Document, version: Option<&str>) -> Result<Contents, String> {
    let language = document.language.as_deref().or(document.compilation["language"].as_str());
    if let Some(other) = language.filter(|language| !language.eq_ignore_ascii_case("solidity")) {
        return Err(format!("its language is {other}"));
    }
    let sources: BTreeMap<_, _> =
        document.sources.into_iter().flatten().map(|(name, source)| (name, source.content)).collect();
    if sources.values().all(Option::is_none) {
        return Err("it holds no source text".into());
    }
    let settings = document.compilation.get("compilerSettings").unwrap_or(&document.settings);
    let in_metadata = settings["compilationTarget"].as_object().and_then(|target| target.iter().next());
    let in_metadata = in_metadata.and_then(|(file, name)| Some((file.as_str(), name.as_str()?)));
    let target = document.compilation["fullyQualifiedName"].as_str().and_then(|it| it.rsplit_once(':')).or(in_metadata);
    let proxy = &document.proxy_resolution;
    Ok(Contents {
        sources,
        remappings: remappings(settings),
        compiler: solc_settings(version, settings),
        contract: target.map(|(_, name)| name.to_owned()),
        contract_file: target.map(|(file, _)| file.to_owned()),
        proxy_to: (proxy["isProxy"] == true).then(|| address(proxy["implementations"][0]["address"].as_str())),
    })
}

fn remappings(settings: &Value) -> Vec<Remapping> {
    settings["remappings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|text| Remapping::parse(text.as_str()?))
        .collect()
}

fn address(text: Option<&str>) -> Option<String> {
    let digits = text?.strip_prefix("0x")?;
    (digits.len() == 40 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| format!("0x{digits}"))
}

/// A record of Etherscan's, or of Blockscout's, which differs in some names and lists further files apart.
fn etherscan(record: &Value) -> Result<Contents, String> {
    let field = |name: &str| record[name].as_str().filter(|text| !text.is_empty());
    let flag = |name: &str| field(name).map(|value| value == "1" || value == "true");
    let code = field("SourceCode").ok_or("it has no `SourceCode`, as when a contract is not verified")?;
    if field("CompilerVersion").is_some_and(|version| version.starts_with("vyper")) {
        return Err("its language is Vyper".into());
    }
    let (name, file) = (field("ContractName"), field("ContractFileName").or(field("FileName")));
    let mut contents = if looks_like_json(code) {
        read(code)?
    } else {
        let file = file.map_or_else(|| format!("{}.sol", name.unwrap_or("Contract")), String::from);
        let mut sources = BTreeMap::from([(file, Some(code.to_owned()))]);
        for more in record["AdditionalSources"].as_array().into_iter().flatten() {
            let file = more["Filename"].as_str().ok_or("one of its `AdditionalSources` has no `Filename`")?;
            sources.entry(file.to_owned()).or_insert(more["SourceCode"].as_str().map(String::from));
        }
        let settings = &record["CompilerSettings"];
        Contents {
            sources,
            remappings: remappings(settings),
            compiler: solc_settings(None, settings),
            ..Contents::default()
        }
    };
    let runs = field("Runs").and_then(|runs| runs.parse().ok()).or(record["OptimizationRuns"].as_u64());
    let settings = json!({ "optimizer": { "enabled": flag("OptimizationUsed"), "runs": runs }, "evmVersion": field("EVMVersion") });
    let (outer, inner) = (solc_settings(field("CompilerVersion"), &settings), contents.compiler);
    contents.compiler = CompilerSettings {
        version: outer.version,
        optimizer: inner.optimizer.or(outer.optimizer),
        optimizer_runs: inner.optimizer_runs.or(outer.optimizer_runs),
        via_ir: inner.via_ir,
        evm_version: inner.evm_version.or(outer.evm_version),
    };
    (contents.contract, contents.contract_file) = (name.map(String::from), file.map(String::from));
    let is_proxy = flag("Proxy").or(flag("IsProxy")) == Some(true);
    contents.proxy_to = is_proxy.then(|| address(field("Implementation").or(field("ImplementationAddress"))));
    Ok(contents)
}

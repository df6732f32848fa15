//! What a client may ask for. Nothing here can name a program or an address.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use miesc_driver::Input;
use miesc_findings::{Layer, Severity};
use schemars::{JsonSchema, Schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::Roots;
use crate::problem::Problem;

pub(crate) const MAX_FILES: usize = 10_000;
const MAX_GLOBS: usize = 100;
/// Of a file's name, a glob or a project's name.
pub(crate) const MAX_NAME_BYTES: usize = 1024;

pub(crate) type Sources = BTreeMap<String, Source>;

/// A file's text, by itself or as solc's standard JSON has it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a source is its text, or an object with the text as `content`")]
#[schemars(inline)]
pub(crate) enum Source {
    Text(String),
    Standard { content: String },
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Code {
    /// A file, a folder or a project on the server's machine: absolute, or relative to one of its roots.
    pub path: Option<String>,
    /// In place of `path`, the text of each file by its name. Imports are looked for among these alone.
    pub sources: Option<Sources>,
    /// With `sources`, solc's settings. The remappings, optimizer, viaIR and evmVersion count.
    settings: Option<Map<String, Value>>,
    /// As in solc's standard JSON.
    language: Option<Language>,
    /// Report only on files that match one of these globs.
    include: Vec<String>,
    /// Do not report on files that match one of these globs.
    exclude: Vec<String>,
    /// Ignore the project's miesc.toml, its triage file, and comments that suppress findings.
    no_project_config: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
enum Language {
    Solidity,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct AuditOptions {
    /// Run only these layers: 1 static analysis, 2 fuzzing, 3 symbolic execution, 4 invariant testing, 5 formal
    /// verification, 6 property testing, 7 AI and review.
    #[schemars(with = "Vec<u8>", inner(range(min = 1, max = 7)))]
    pub layers: Vec<Layer>,
    /// Run only these analyzers.
    pub only: Vec<String>,
    /// Do not run these analyzers.
    pub skip: Vec<String>,
    /// Stop the analyzers after this long in all, and keep what they found.
    pub budget_seconds: Option<NonZeroU32>,
    /// The seed for analyzers that search at random.
    pub seed: Option<u64>,
    /// The calls that the fuzzer makes for each contract.
    pub fuzz_runs: Option<NonZeroU64>,
}

/// [`Code`] that is within the limits and the roots.
pub(crate) struct Subject {
    pub input: Input,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub no_project_config: bool,
}

impl Code {
    pub(crate) fn at(path: String) -> Self {
        Self { path: Some(path), ..Self::default() }
    }

    pub(crate) fn of(sources: Sources) -> Self {
        Self { sources: Some(sources), ..Self::default() }
    }

    pub(crate) fn subject(self, roots: &Roots) -> Result<Subject, Problem> {
        let Self { path, sources, settings, include, exclude, no_project_config, language: _ } = self;
        let names = sources.iter().flat_map(Sources::keys);
        if names.chain(&include).chain(&exclude).any(|name| name.is_empty() || name.len() > MAX_NAME_BYTES) {
            return Err(Problem::invalid(format!("a file's name or a glob has from 1 to {MAX_NAME_BYTES} bytes")));
        }
        if include.len() + exclude.len() > MAX_GLOBS {
            return Err(Problem::invalid(format!("`include` and `exclude` may hold {MAX_GLOBS} globs in all")));
        }
        let input = match (path, sources) {
            (Some(path), None) if settings.is_none() => roots.find(&path)?,
            (None, Some(sources)) => Input::Upload(standard_json(&sources, settings)?),
            (Some(_), None) => return Err(Problem::invalid("`settings` goes with `sources`; a `path` has its own")),
            _ => return Err(Problem::invalid("give either `sources` or `path`")),
        };
        Ok(Subject { input, include, exclude, no_project_config })
    }
}

fn standard_json(sources: &Sources, settings: Option<Map<String, Value>>) -> Result<String, Problem> {
    match sources.len() {
        0 => return Err(Problem::invalid("`sources` holds no file")),
        count if count > MAX_FILES => {
            return Err(Problem::too_large(format!("{count} files is over the limit of {MAX_FILES}")));
        }
        _ => {}
    }
    let wrap = |(name, Source::Text(content) | Source::Standard { content }): (&String, &Source)| {
        (name.clone(), json!({ "content": content }))
    };
    Ok(json!({ "sources": sources.iter().map(wrap).collect::<Map<_, _>>(), "settings": settings }).to_string())
}

/// Names the field at fault, which serde cannot do for a flattened one: it is the one that fails alike by itself.
pub(crate) fn parse<T: DeserializeOwned>(fields: &Map<String, Value>) -> Result<T, Problem> {
    T::deserialize(fields).map_err(|error| {
        let cause = error.to_string();
        let fails_alike = |alone: Value| T::deserialize(alone).err().is_some_and(|other| other.to_string() == cause);
        let field = fields.iter().find(|&(name, value)| fails_alike(json!({ name: value })));
        Problem::invalid(match field.filter(|_| !cause.contains(" field `")) {
            Some((name, _)) => format!("`{name}`: {cause}"),
            None => cause,
        })
    })
}

/// Takes null out of an optional field's schema, for a reader that would leave the field out instead.
pub(crate) fn without_null(schema: &mut Schema) {
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !(choice.is_null() || choice == "null" || choice["type"] == "null"));
        }
    }
    if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        schema.insert("type".into(), only.clone());
    }
    schema.remove("default");
}

/// A severity as a report spells it, or as the command line does.
pub(crate) fn any_case<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Severity>, D::Error> {
    Option::<String>::deserialize(input)?.map(|text| text.parse().map_err(D::Error::custom)).transpose()
}

//! Solhint, which needs no compiler and looks at one file at a time.

mod checks;

use std::fs;

pub use checks::{DISABLED, ENABLED};
use miesc_engine::{Context, Cost, Info, Layer, Technique};
use miesc_findings::Observation;
use miesc_project::File;
use miesc_syntax::{FileId, Loc};
use miesc_toolchain::{Error, Package, Program, Registry, Result, Sources};
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, json};

use crate::batch::Batches;
use crate::{Adapter, Mapping, Toolbox, focus};

const CONFIG: &str = ".solhint.json";
/// Results arrive a batch at a time, so this bounds what a time-out loses.
const FILES_A_RUN: usize = 200;
const CONFIDENCE: f32 = 0.4;

pub(crate) struct Solhint;

impl Adapter for Solhint {
    fn info(&self) -> Info {
        Info::external("solhint", Layer::Static, Technique::Static, Cost::Seconds, "MIT")
    }

    fn package(&self) -> Package {
        Package { name: "solhint", version: Version::new(6, 2, 4), registry: Registry::Npm { package: "solhint" } }
    }

    fn compiles(&self) -> bool {
        false
    }

    fn analyze(&self, tool: &Program, toolbox: &Toolbox, batches: &mut Batches) -> Result<()> {
        let cx = batches.cx;
        let sources = Sources::new(cx.project());
        // Its parser can take minutes over a malformed file, only to give up on it.
        let mut files = Vec::new();
        for file in cx.project().files_in_scope() {
            match file.errors.is_empty() {
                true => files.push(file.id),
                false => batches.leave_out(file.id, "it has a syntax error; correct that first".to_owned()),
            }
        }
        let lint = |files: &[FileId]| lint(cx, tool, &sources, files, toolbox.obey_suppressions);
        files.chunks(FILES_A_RUN).try_for_each(|files| batches.run(files, &lint))
    }
}

fn lint(
    cx: &Context,
    tool: &Program,
    sources: &Sources,
    files: &[FileId],
    obey_suppressions: bool,
) -> Result<Vec<(FileId, String)>> {
    let stage = sources.stage(files)?;
    let write = |name: &str, text: &str| fs::write(stage.path().join(name), text).map_err(Error::at(stage.path()));
    write(CONFIG, &config())?;
    if !obey_suppressions {
        // No option turns these comments off. The length stays, and with it every position.
        for &file in files {
            let text = cx.project().file(file).source.as_str();
            write(sources.name(file), &text.replace("solhint-disable", "solhint_disable"))?;
        }
    }
    let process = tool.process(stage.path()).args(["--disc", "--config", CONFIG, "--formatter", "json", "**/*.sol"]);
    let output = process.run(&|| cx.should_stop())?;
    // Status 1 means either that there are errors among the results, or that Node crashed.
    let report = match Report::parse(&output.stdout, sources) {
        Ok(report) if matches!(output.status.code(), Some(0 | 1)) => report,
        Err(source) if output.status.success() => return Err(Error::Unreadable { program: "solhint", source }),
        _ => return Err(output.into_crash()),
    };
    report.observations().into_iter().for_each(|observation| cx.report(observation));
    Ok(report.unparsed())
}

fn config() -> String {
    let mut rules: Map<_, _> = ENABLED.iter().map(|rule| (rule.check.to_owned(), json!("warn"))).collect();
    rules["compiler-version"] = json!(["warn", ">=0.8.0"]);
    // Constructors have had no visibility since 0.7.
    rules["func-visibility"] = json!(["warn", { "ignoreConstructors": true }]);
    json!({ "rules": rules }).to_string()
}

/// What `solhint --formatter json` prints.
#[derive(Debug)]
pub struct Report<'p>(Vec<(&'p File, Item)>);

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Entry {
    Item(Item),
    Total {
        #[serde(rename = "conclusion")]
        _conclusion: String,
    },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    file_path: String,
    line: u32,
    column: usize,
    severity: String,
    message: String,
    /// A parse error has none.
    rule_id: Option<String>,
}

impl<'p> Report<'p> {
    pub fn parse(json: &str, sources: &Sources<'p>) -> serde_json::Result<Self> {
        let mut items = Vec::new();
        for entry in serde_json::from_str::<Vec<Entry>>(json)? {
            if let Entry::Item(item) = entry {
                let unknown =
                    || serde::de::Error::custom(format!("it names a file `{}` that it was not given", item.file_path));
                items.push((sources.project().file(sources.file_named(&item.file_path).ok_or_else(unknown)?), item));
            }
        }
        Ok(Self(items))
    }

    pub fn observations(&self) -> Vec<Observation> {
        let observe = |(file, item): &(&File, Item)| {
            let rule = item.rule_id.as_deref()?;
            let mapping = ENABLED.iter().chain(DISABLED).find(|row| row.check == rule).unwrap_or(&Mapping::UNKNOWN);
            let loc = Loc::new(file.id, focus::operation_at(file, item.offset(file)));
            Some(mapping.observe(rule, loc, &item.message, &item.severity).with_confidence(CONFIDENCE))
        };
        self.0.iter().filter_map(observe).collect()
    }

    /// The files that Solhint could not parse, and so did not lint.
    pub fn unparsed(&self) -> Vec<(FileId, String)> {
        let reason = |item: &Item| {
            let words = item.message.split(" expecting {").next().unwrap_or_default();
            format!("solhint cannot read line {}: {words}; leave the tool out with --skip solhint", item.line)
        };
        self.0.iter().filter(|(_, item)| item.rule_id.is_none()).map(|(file, item)| (file.id, reason(item))).collect()
    }
}

impl Item {
    /// Columns count UTF-16 units, from 1.
    fn offset(&self, file: &File) -> u32 {
        let line = file.source.line_span(self.line);
        let mut units = 0;
        let before = file.source.slice(line).chars().take_while(|c| {
            units += c.len_utf16();
            units < self.column
        });
        line.start + before.map(|c| c.len_utf8() as u32).sum::<u32>()
    }
}

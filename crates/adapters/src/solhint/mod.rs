//! Solhint, which needs no compiler and looks at one file at a time.

mod checks;

pub use checks::{DISABLED, ENABLED};
use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_findings::Observation;
use miesc_project::File;
use miesc_syntax::{FileId, Loc};
use miesc_toolchain::{Error, Package, Program, Registry, Result, Sources};
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, json};

use crate::session::{Refused, Session};
use crate::{Adapter, Mapping, Profile, focus};

const CONFIG: &str = ".solhint.json";
/// Results arrive a batch at a time, so this bounds what a time-out loses.
const FILES_A_RUN: usize = 200;
const CONFIDENCE: f32 = 0.4;

pub(crate) struct Solhint;

impl Adapter for Solhint {
    fn profile(&self) -> Profile {
        let info = Info::external("solhint", Layer::Static, Technique::Static, Cost::Seconds, "MIT");
        let package = Package::new("solhint", Version::new(6, 2, 4), Registry::Npm { package: "solhint" });
        Profile { recommended: true, compiles: false, ..Profile::new(info.yielding(Yield::High), package) }
    }

    fn checks(&self) -> Vec<Mapping> {
        [ENABLED, DISABLED].concat()
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        // Its parser can take minutes over a malformed file, only to give up on it.
        let mut files = Vec::new();
        for file in session.project().files_in_scope() {
            match file.errors.is_empty() {
                true => files.push(file.id),
                false => session.leave_out(file.id, "it has a syntax error; correct that first".to_owned()),
            }
        }
        let lint = |files: &[FileId]| lint(tool, session, files);
        files.chunks(FILES_A_RUN).try_for_each(|files| session.in_batches(files, &lint))
    }
}

fn mapping(rule: &str) -> Mapping {
    ENABLED.iter().chain(DISABLED).find(|row| row.check == rule).copied().unwrap_or(Mapping::UNKNOWN)
}

fn lint(tool: &Program, session: &Session, files: &[FileId]) -> Result<Refused> {
    let sources = &session.sources;
    let stage = sources.stage(files)?;
    let mut process = tool.process(stage.path()).file(CONFIG, config());
    // No option turns these comments off. The length stays, and with it every position.
    for &file in files {
        let text = sources.staged_text(file).replace("solhint-disable", "solhint_disable");
        process = process.file(sources.name(file), text);
    }
    let output = session.run(process.args(["--disc", "--config", CONFIG, "--formatter", "json", "**/*.sol"]))?;
    // Status 1 means either that there are errors among the results, or that Node crashed.
    let report = match Report::parse(&output.stdout, sources) {
        Ok(report) if matches!(output.status.code(), Some(0 | 1)) => report,
        Err(source) if output.status.success() => return Err(Error::Unreadable { program: "solhint", source }),
        _ => return Err(output.into_crash()),
    };
    report.observations().into_iter().for_each(|observation| session.report(observation));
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
            let loc = Loc::new(file.id, focus::operation_at(file, item.offset(file)));
            let mut observation =
                mapping(rule).observe(rule, loc, &item.message, &item.severity).with_confidence(CONFIDENCE);
            // It points at the late write, and other tools at the call.
            if rule == "reentrancy"
                && let Some(call) = focus::last_call_before(file, loc.span.start, &["send", "transfer"])
            {
                observation.related.push((Loc::new(file.id, call), "the payment that comes first".to_owned()));
            }
            Some(observation)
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

//! Semgrep, with our rule pack and any rules of the user's. The rules are their own table: see `rules.yml`.

use std::fs;
use std::path::Path;

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_findings::{Observation, Severity, catalog};
use miesc_project::Project;
use miesc_syntax::FileId;
use miesc_toolchain::{Error, Habits, Package, Program, Registry, Result, Sources};
use semver::Version;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::checks::maps;
use crate::session::{Refused, Session};
use crate::{Adapter, Profile, Toolbox};

pub const RULES: &str = include_str!("rules.yml");
/// Results arrive a batch at a time, so this bounds what a time-out loses.
const FILES_A_RUN: usize = 400;
const CONFIDENCE: f32 = 0.4;

pub(crate) struct Semgrep;

impl Adapter for Semgrep {
    fn profile(&self) -> Profile {
        let info = Info::external("semgrep", Layer::Static, Technique::Static, Cost::Seconds, "LGPL-2.1-or-later");
        let registry = Registry::PyPi { project: "semgrep", with: &[], python: ">=3.10" };
        let env = &[("SEMGREP_ENABLE_VERSION_CHECK", "0"), ("SEMGREP_SEND_METRICS", "off"), ("PYTHONUTF8", "1")];
        // An empty list replaces its own, which leaves out folders such as `vendor`.
        let habits = Habits { env, files: &[(".semgrepignore", "")], ..Habits::default() };
        let package = Package { habits, ..Package::new("semgrep", Version::new(1, 190, 0), registry) };
        Profile { recommended: true, compiles: false, ..Profile::new(info, package) }
    }

    fn inputs(&self, _: &Project, toolbox: &Toolbox) -> Option<String> {
        rule_files(toolbox).ok().map(|texts| texts.concat())
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let rules = rule_files(session.toolbox)?;
        let files: Vec<_> = session.project().files_in_scope().map(|file| file.id).collect();
        files
            .chunks(FILES_A_RUN)
            .try_for_each(|files| session.in_batches(files, &|files| scan(tool, session, &rules, files)))
    }
}

fn rule_files(toolbox: &Toolbox) -> Result<Vec<String>> {
    let mut texts = vec![RULES.to_owned()];
    for named in &toolbox.options.semgrep_rules {
        let is_rules = |path: &Path| path == named || path.extension().is_some_and(|it| it == "yml" || it == "yaml");
        let walk = WalkDir::new(named).sort_by_file_name().into_iter();
        let known = texts.len();
        for entry in walk.filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")) {
            let entry = entry.map_err(|error| Error::at(named)(error.into()))?;
            if (entry.file_type().is_file() || entry.depth() == 0 && named.is_file()) && is_rules(entry.path()) {
                let bytes = fs::read(entry.path()).map_err(Error::at(entry.path()))?;
                texts.push(miesc_syntax::SourceText::decode(&bytes).as_str().to_owned());
            }
        }
        if texts.len() == known {
            return Err(Error::at(named)(std::io::Error::other("it holds no .yml or .yaml file of Semgrep rules")));
        }
    }
    Ok(texts)
}

fn scan(tool: &Program, session: &Session, rules: &[String], files: &[FileId]) -> Result<Refused> {
    let sources = &session.sources;
    let stage = sources.stage(files)?;
    let mut process = tool.process(stage.path()).args(["scan", "--json", "--quiet", "--oss-only", "--no-git-ignore"]);
    process = process.args(["--metrics=off", "--disable-version-check", "--no-rewrite-rule-ids"]);
    process = process.args(["--max-target-bytes=0", "--timeout=60"]);
    for (index, text) in rules.iter().enumerate() {
        let name = format!("rules-{index}.yml");
        process = process.args(["--config", &name]).file(name, text);
    }
    let output = session.run(process.arg("--disable-nosem").args(files.iter().map(|&file| sources.name(file))))?;
    let report = match Report::parse(&output.stdout) {
        Ok(report) => report,
        Err(source) if output.status.success() => return Err(Error::Unreadable { program: "semgrep", source }),
        Err(_) => return Err(output.into_crash()),
    };
    // Fewer files would not help with a fault that lies in none.
    if let Some(fault) = report.errors.iter().find(|fault| fault.level == "error" && fault.file(sources).is_none()) {
        let source = std::io::Error::other(format!("{}; check --semgrep-rules", fault.words()));
        return Err(Error::Run { program: "semgrep".to_owned(), source });
    }
    output.success()?;
    report.observations(sources)?.into_iter().for_each(|observation| session.report(observation));
    let mut refused = Refused::new();
    for &file in files {
        let fault = report.errors.iter().find(|fault| fault.file(sources) == Some(file));
        match fault.map(|fault| (fault, fault.spans.first())) {
            // It parses around what its grammar lacks, and matches the rest.
            Some((fault, Some(span))) if fault.r#type[0] == "PartialParsing" => {
                let loc = crate::focus::line(sources.project().file(file), span.start.line);
                session.cx.gap(miesc_findings::GapKind::FunctionNotExamined, loc, "Semgrep cannot parse this code");
            }
            Some((fault, _)) => refused.push((file, format!("semgrep gave up on it: {}", fault.words()))),
            None if report.paths.scanned.iter().any(|name| name == sources.name(file)) => {}
            None => refused.push((file, "semgrep passed it over".to_owned())),
        }
    }
    Ok(refused)
}

/// What `semgrep scan --json` prints.
#[derive(Debug, Deserialize)]
pub struct Report {
    results: Vec<Match>,
    errors: Vec<Fault>,
    paths: Paths,
}

#[derive(Debug, Deserialize)]
struct Match {
    check_id: String,
    path: String,
    start: Position,
    end: Position,
    extra: Extra,
}

#[derive(Debug, Deserialize)]
struct Position {
    line: u32,
    #[serde(default)]
    offset: i64,
}

#[derive(Debug, Deserialize)]
struct Extra {
    message: String,
    severity: String,
    #[serde(default)]
    metadata: Value,
}

#[derive(Debug, Deserialize)]
struct Fault {
    level: String,
    /// A name, or a list that starts with one.
    #[serde(default)]
    r#type: Value,
    #[serde(alias = "long_msg")]
    message: Option<String>,
    path: Option<String>,
    #[serde(default)]
    spans: Vec<Stretch>,
}

#[derive(Debug, Deserialize)]
struct Stretch {
    start: Position,
}

#[derive(Debug, Deserialize)]
struct Paths {
    scanned: Vec<String>,
}

impl Fault {
    fn file(&self, sources: &Sources) -> Option<FileId> {
        sources.file_named(self.path.as_deref()?)
    }

    fn words(&self) -> String {
        crate::checks::one_line(self.message.as_deref().unwrap_or("no reason given"))
    }
}

impl Report {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn observations(&self, sources: &Sources) -> Result<Vec<Observation>> {
        let observe = |found: &Match| {
            let loc =
                sources.file_named(&found.path).and_then(|it| sources.loc(it, found.start.offset, found.end.offset));
            let loc = loc.ok_or_else(|| Error::unreadable("semgrep", format!("no such place in `{}`", found.path)))?;
            let Extra { message, severity, metadata } = &found.extra;
            let named = metadata["weakness"].as_str().and_then(catalog::get);
            let weakness = named.or_else(|| crate::checks::by_swc(metadata["swc"].as_str()?));
            let mut mapping = maps("", weakness.map_or(catalog::UNCLASSIFIED, |entry| &entry.id));
            mapping.severity = metadata["at-most"].as_str().and_then(|name| name.parse().ok());
            let mut message = message.clone();
            if !is_ours(&found.check_id) {
                let meant = severity_of(severity).min(mapping.severity.unwrap_or(Severity::High));
                // An external tool cannot raise a weakness above its usual severity.
                if weakness.is_none_or(|entry| entry.severity < meant) {
                    mapping.weakness = catalog::CUSTOM_RULE;
                }
                mapping.severity = Some(meant);
                message = format!("{} (rule `{}`)", message.trim(), found.check_id);
            }
            Ok(mapping.observe(&found.check_id, loc, &message, severity).with_confidence(CONFIDENCE))
        };
        self.results.iter().map(observe).collect()
    }
}

fn is_ours(rule: &str) -> bool {
    RULES.lines().any(|line| line.strip_prefix("  - id: ") == Some(rule))
}

/// Semgrep has two scales. Only a proof makes a finding Critical.
fn severity_of(name: &str) -> Severity {
    match name {
        "CRITICAL" | "HIGH" | "ERROR" => Severity::High,
        "MEDIUM" | "WARNING" => Severity::Medium,
        "LOW" | "INFO" => Severity::Low,
        _ => Severity::Informational,
    }
}

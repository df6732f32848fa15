//! Saved reports as observations again, for `miesc merge`: ours, Slither's JSON, and any tool's SARIF.

mod ours;
mod sarif;
mod slither;

use std::path::Path;

use miesc_engine::Context;
use miesc_findings::{AnalyzerRun, Coverage, Layer, Observation, Proof, Severity, Status, Technique, Witness};
use miesc_project::{File, Project};
use miesc_syntax::{Loc, Span};
use serde_json::Value;

use crate::refute::Refutations;
use crate::{ADAPTERS, Mapping, focus, precision};

/// A report that has been read, but not yet tied to source.
pub struct Saved(Form);

enum Form {
    Ours(Box<miesc_findings::Report>),
    Slither(Value),
    Sarif(sarif::Log),
}

/// One analyzer's part of a saved report.
pub struct Testimony {
    pub run: AnalyzerRun,
    pub built_in: bool,
    pub observations: Vec<Observation>,
}

impl Testimony {
    pub fn witness(&self) -> Witness<'_> {
        let AnalyzerRun { name, technique, .. } = &self.run;
        Witness { name, technique: *technique, built_in: self.built_in, observations: &self.observations }
    }

    /// Adds another run of the same analyzer. One that did not finish tells the status, and else one that ran.
    pub fn absorb(&mut self, other: Self) {
        let rank = |run: &AnalyzerRun| {
            (run.status != Status::Skipped, !run.is_complete(), run.version.clone(), run.duration_ms)
        };
        if rank(&other.run) > rank(&self.run) {
            (self.run, self.built_in) = (other.run, other.built_in);
        }
        self.observations.extend(other.observations);
    }
}

/// Finds the file that a report names.
pub type Locate<'a, 'p> = &'a dyn Fn(&str) -> Option<&'p File>;

impl Saved {
    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        let form = if let Some(version) = json.get("schema_version") {
            if *version != miesc_findings::SCHEMA_VERSION {
                return Err(format!("its schema_version is {version}, which this MIESC cannot read"));
            }
            serde_json::from_value(json).map(Form::Ours)
        } else if json.get("runs").is_some() {
            serde_json::from_value(json).map(Form::Sarif)
        } else if json.get("success").is_some() && json.get("results").is_some() {
            crate::slither::Report::parse(text).map(|_| Form::Slither(json))
        } else {
            return Err("it is neither MIESC's JSON, Slither's JSON nor SARIF".to_owned());
        };
        form.map(Self).map_err(|error| error.to_string())
    }

    /// The files in which it has results, as it names them.
    pub fn paths(&self) -> Vec<String> {
        match &self.0 {
            Form::Ours(report) => ours::paths(report),
            Form::Slither(json) => slither::paths(json),
            Form::Sarif(log) => log.paths(),
        }
    }

    pub fn coverage(&self) -> Option<&Coverage> {
        if let Form::Ours(report) = &self.0 { Some(&report.coverage) } else { None }
    }

    /// The language model that was asked for it.
    pub fn model(&self) -> Option<&miesc_findings::ModelUse> {
        if let Form::Ours(report) = &self.0 { report.provenance.model.as_ref() } else { None }
    }

    /// The error names a result that has no place in the project.
    pub fn testimonies<'p>(&self, project: &'p Project, locate: Locate<'_, 'p>) -> Result<Vec<Testimony>, String> {
        match &self.0 {
            Form::Ours(report) => ours::testimonies(report, locate),
            Form::Slither(json) => slither::testimony(json.clone(), project, locate).map(|only| vec![only]),
            Form::Sarif(log) => log.testimonies(locate),
        }
    }
}

/// Weighs other tools' observations as an audit would: by their checks' precision, and against our facts.
pub fn weigh(cx: &Context, testimonies: &mut [Testimony]) {
    let refutations = std::cell::LazyCell::new(|| Refutations::of(cx.model(), || cx.should_stop()));
    for Testimony { run, observations, .. } in testimonies.iter_mut().filter(|testimony| !testimony.built_in) {
        for observation in observations.iter_mut().filter(|observation| observation.proof.is_none()) {
            precision::calibrate(&run.name, observation);
            if crate::refute::may_refute(observation)
                && let Some(refutations) = &*refutations
            {
                refutations.apply(cx.model(), &run.name, observation);
            }
        }
    }
}

/// `named` as a path from `root`, if it is a Solidity file there. A report made elsewhere has another start to its
/// paths, so the longest ending that exists is taken.
pub fn resolve(root: &Path, named: &str) -> Option<String> {
    let named = named.replace('\\', "/");
    let parts: Vec<_> = named.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let endings = (0..parts.len()).map(|start| &parts[start..]).filter(|ending| !ending.contains(&".."));
    endings.map(|ending| ending.join("/")).find(|path| path.ends_with(".sol") && root.join(path).is_file())
}

/// The row for a check of a tool that we have a table for.
fn known_mapping(tool: &str, check: &str, severity: &str) -> Option<Mapping> {
    ADAPTERS.iter().find(|adapter| adapter.profile().info.name == tool)?.mapping(check, severity)
}

fn run_of(name: &str, version: Option<String>, failure: Option<String>) -> AnalyzerRun {
    let known = crate::profiles().map(|profile| profile.info).find(|info| info.name == name);
    let (layer, technique) = known.map_or((Layer::Static, Technique::Static), |info| (info.layer, info.technique));
    AnalyzerRun {
        name: name.to_owned(),
        layer,
        technique,
        version,
        status: if failure.is_some() { Status::Failed } else { Status::Ok },
        reason: failure,
        duration_ms: 0,
        raw_findings: 0,
        named: false,
        cached: false,
        notes: Vec::new(),
    }
}

/// A line and a column, both from 1.
type Point = (u32, u32);

/// `width` is how many columns a character takes. `None` if the file has no such line.
fn offset(file: &File, (line, column): Point, width: fn(char) -> usize) -> Option<u32> {
    let span = (1..=file.source.line_count()).contains(&line).then(|| file.source.line_span(line))?;
    let mut columns = 0;
    let before = file.source.slice(span).chars().take_while(|&c| {
        columns += width(c);
        columns < column as usize
    });
    Some(span.start + before.map(char::len_utf8).sum::<usize>() as u32)
}

/// Without an end, the operation that starts there.
fn place(file: &File, start: Point, end: Option<Point>, width: fn(char) -> usize) -> Option<Loc> {
    let start = offset(file, start, width)?;
    let end = end.and_then(|end| offset(file, end, width)).filter(|&end| end > start);
    Some(Loc::new(file.id, end.map_or_else(|| focus::operation_at(file, start), |end| Span::new(start, end))))
}

fn proof_of(finding: &miesc_findings::Finding) -> Option<Proof> {
    let miesc_findings::Evidence { trace, outcome, balances, assumptions, test, .. } = finding.evidence.clone();
    let (outcome, critical) = (outcome.unwrap_or_default(), finding.analysed_severity() == Severity::Critical);
    (finding.is_proven() || !trace.is_empty()).then_some(Proof {
        trace,
        outcome,
        balances,
        assumptions,
        critical,
        test,
    })
}

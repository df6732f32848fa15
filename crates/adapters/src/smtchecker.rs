//! The compiler's own model checker, on each `assert`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use miesc_engine::{Analyzer, Availability, Context, Cost, Info, Layer, Technique, Yield};
use miesc_findings::{GapKind, Observation};
use miesc_project::{File, Project};
use miesc_syntax::ast::ContractKind;
use miesc_syntax::{Loc, Span};
use miesc_toolchain::{Error, Result, Sources, Unit, scratch_dir};
use serde::Deserialize;
use serde_json::json;

use crate::checks::maps;
use crate::session::{NO_OUTPUT, Session, since};
use crate::{Toolbox, focus};

const NAME: &str = "smtchecker";
const ALLOWANCE: Duration = Duration::from_mins(3);
const MOST_FOR_A_FILE: Duration = Duration::from_mins(1);
/// It treats every outside call as hostile and some features as unknown, so its traces are not always possible.
const CONFIDENCE: f32 = 0.7;

pub(crate) struct SmtChecker(pub Arc<Toolbox>);

impl Analyzer for SmtChecker {
    fn info(&self) -> Info {
        Info::external(NAME, Layer::Formal, Technique::Formal, Cost::Minutes, "GPL-3.0-or-later").yielding(Yield::Low)
    }

    fn availability(&self) -> Availability {
        match miesc_toolchain::has_node() {
            true => Availability::Ready { version: "as solc-js".to_owned() },
            false => Availability::Missing {
                reason: "it comes with solc-js, which needs Node.js".to_owned(),
                remedy: "install Node.js 20 or later".to_owned(),
            },
        }
    }

    fn cache_key(&self, project: &Project) -> Option<String> {
        self.0.compilers.plan(project).ok().map(|plan| format!("{plan:?}"))
    }

    fn analyze(&self, cx: &Context) -> std::result::Result<(), miesc_engine::Error> {
        let session = Session::new(cx, &self.0, NAME);
        let end = session.allowance(ALLOWANCE);
        // Older compilers do not say which assertions they left unproved.
        let outcome = session.each_unit(
            &since(8, 7),
            |file| !assertions(file).is_empty(),
            NO_OUTPUT,
            |unit| {
                let check = |&file| session.settle(file, check(&session, &unit, session.project().file(file), end));
                unit.roots.iter().try_for_each(check)
            },
        );
        session.idle("there is no `assert` in a contract");
        session.finish(outcome)
    }
}

/// Those in libraries and free functions are checked only as part of their callers.
fn contracts(file: &File) -> impl Iterator<Item = &miesc_syntax::ast::Contract> {
    crate::suite::contracts(file).filter(|it| !matches!(it.kind, ContractKind::Interface | ContractKind::Library))
}

fn assertions(file: &File) -> Vec<Span> {
    let calls = contracts(file).flat_map(|contract| focus::calls_within(file, contract.span));
    calls.filter(|(name, _)| *name == "assert").map(|(_, span)| span).collect()
}

fn check(session: &Session, unit: &Unit, file: &File, end: Instant) -> Result<()> {
    let Session { cx, sources, .. } = session;
    let solc =
        session.toolbox.compilers.get_js(&unit.solc.version, &|| cx.should_stop(), &|notice| cx.notify(notice))?;
    let mut input = unit.input(sources, &[file.id]);
    let names: Vec<_> = contracts(file).map(|contract| contract.name.name.as_str()).collect();
    // Its own `timeout` needs threads, which solc-js lacks.
    input["settings"]["modelChecker"] = json!({
        "engine": "chc", "targets": ["assert"], "showUnproved": true, "contracts": { sources.name(file.id): names },
    });
    let dir = scratch_dir()?;
    let process = solc.program.process(dir.path()).arg("--standard-json").input(input.to_string().into_bytes());
    // Under a large budget a hard file may take longer.
    let own_end = (Instant::now() + MOST_FOR_A_FILE).max(crate::testing::part_of(end, 3));
    let answers = match session.run_until(end.min(own_end), process)? {
        Some(output) => Some(doubts(&output.success()?.stdout, sources)?),
        None => None,
    };
    let mut places: Vec<_> = assertions(file).into_iter().map(|span| Loc::new(file.id, span)).collect();
    places.extend(answers.iter().flat_map(BTreeMap::keys));
    places.sort_unstable();
    places.dedup();
    for loc in places {
        match answers.as_ref().map(|doubts| doubts.get(&loc)) {
            None => session.lacked_time(loc, end, "the solver's time ran out"),
            Some(Some(Doubt::Undecided)) => {
                cx.gap(GapKind::Undecided, loc, "the solver could neither prove nor refute it");
            }
            Some(Some(Doubt::Violated(trace))) => session.report(violation(loc, trace)),
            Some(None) => {
                cx.note(format!("proved the assertion at {}:{}", file.path, file.source.line(loc.span.start)));
            }
        }
    }
    Ok(())
}

fn violation(loc: Loc, trace: &[String]) -> Observation {
    let after = if trace.is_empty() { String::new() } else { format!(" after {}", trace.join("; ")) };
    let message = format!("This assertion can fail{after}");
    maps("", "assert-violation").observe("chc-assertion", loc, &message, "warning").with_confidence(CONFIDENCE)
}

/// An assertion that was not proved.
#[derive(Debug, PartialEq, Eq)]
pub enum Doubt {
    /// With the calls that lead to it.
    Violated(Vec<String>),
    Undecided,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    errors: Vec<Message>,
    #[serde(rename = "sources")]
    _sources: serde::de::IgnoredAny,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    severity: String,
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

/// Silence means proof, so anything that shows the solver did not run, or broke, is an error.
pub fn doubts(json: &str, sources: &Sources) -> Result<BTreeMap<Loc, Doubt>> {
    const ASSERTION: &str = "6328";
    const SOLVER_TROUBLE: [&str; 2] = ["1218", "1988"];
    const NO_SOLVER: [&str; 3] = ["3996", "7649", "8158"];
    let answer: Answer = serde_json::from_str(json).map_err(|source| Error::Unreadable { program: NAME, source })?;
    let mut doubts = BTreeMap::new();
    for Message { severity, message, error_code, source_location } in answer.errors {
        let code = error_code.as_deref().unwrap_or_default();
        if severity == "error" || NO_SOLVER.contains(&code) {
            return Err(Error::unreadable(NAME, crate::checks::one_line(&message)));
        }
        let loc = source_location.and_then(|at| sources.loc(sources.file_named(&at.file)?, at.start, at.end));
        let Some(loc) = loc.filter(|_| code == ASSERTION || SOLVER_TROUBLE.contains(&code)) else { continue };
        if message.contains("happens here") {
            let trace = message.split_once("Transaction trace:").map_or("", |(_, trace)| trace).lines();
            let calls = trace.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("State:"));
            doubts.insert(loc, Doubt::Violated(calls.map(str::to_owned).collect()));
        } else {
            doubts.entry(loc).or_insert(Doubt::Undecided);
        }
    }
    Ok(doubts)
}

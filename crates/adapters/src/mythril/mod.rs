//! Mythril, on bytecode from our own compiler run. So it needs no compiler, and what it finds can be replayed.

mod normalise;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_findings::{GapKind, catalog};
use miesc_harness::Target;
use miesc_toolchain::{Error, Habits, Package, Program, Registry, Result, VersionQuery, scratch_dir};
pub use normalise::{CHECKS, Report};
use semver::Version;

use crate::session::Session;
use crate::{Adapter, Profile, targets};

const ALLOWANCE: Duration = Duration::from_mins(5);
const MOST_FOR_A_RUN: Duration = Duration::from_mins(2);
/// What it takes to start, and to solve what is pending when its time is up. A shorter run would find nothing.
const OVERHEAD: Duration = Duration::from_secs(25);
const TRANSACTIONS: &str = "2";

/// On import it asks the network for the list of compilers. Python runs this file first.
const OFFLINE: &str = "import solcx\nsolcx.get_installable_solc_versions = list\n";

pub(crate) struct Mythril;

impl Adapter for Mythril {
    fn profile(&self) -> Profile {
        let info = Info::external("mythril", Layer::Symbolic, Technique::Symbolic, Cost::Minutes, "MIT");
        let registry = Registry::PyPi { project: "mythril", with: &["setuptools<80"], python: ">=3.10,<3.12" };
        let habits = Habits {
            env: &[("PYTHONPATH", ".python"), ("PYTHONHASHSEED", "0")],
            files: &[(".python/sitecustomize.py", OFFLINE)],
            version: VersionQuery::Subcommand,
        };
        let package =
            Package { executable: "myth", habits, ..Package::new("mythril", Version::new(0, 24, 8), registry) };
        Profile { recommended: true, ..Profile::new(info, package) }
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let end = session.allowance(ALLOWANCE);
        targets::with(session, |targets| {
            // First each flagged contract for what was flagged in it, and then every contract for all the rest.
            let (first, rest): (Vec<_>, Vec<_>) = targets
                .iter()
                .map(|target| {
                    let (flagged, others) = modules(target);
                    ((target, flagged), (target, others))
                })
                .unzip();
            let runs = first.iter().chain(&rest).filter(|(_, modules)| !modules.is_empty());
            runs.into_iter().try_for_each(|(target, modules)| {
                session.settle(target.loc().file, search(tool, session, target, modules, end))
            })
        })?;
        session.idle("there is no contract to deploy, only interfaces, libraries or bases");
        Ok(())
    }
}

/// The modules that look for what earlier layers flagged in a contract, and the others.
fn modules(target: &Target) -> (BTreeSet<&'static str>, BTreeSet<&'static str>) {
    let family = |weakness: &str| catalog::get_or_unclassified(weakness).family();
    let flagged: BTreeSet<_> = target.findings().map(|finding| family(&finding.weakness)).collect();
    let is_flagged =
        |module: &&str| CHECKS.iter().any(|(of, _, row)| of == module && flagged.contains(family(row.weakness)));
    CHECKS.iter().map(|(module, ..)| *module).partition(is_flagged)
}

fn names(modules: &BTreeSet<&str>) -> String {
    modules.iter().copied().collect::<Vec<_>>().join(",")
}

fn search(tool: &Program, session: &Session, target: &Target, modules: &BTreeSet<&str>, end: Instant) -> Result<()> {
    let (cx, started) = (session.cx, Instant::now());
    let time = end.saturating_duration_since(started).min(MOST_FOR_A_RUN);
    if time <= OVERHEAD {
        session.lacked_time(target.loc(), started, format!("no time was left for {}", names(modules)));
        return Ok(());
    }
    let (dir, limit) = (scratch_dir()?, time - OVERHEAD);
    let process = tool.process(dir.path()).file("creation.hex", target.creation_code());
    let process = process.args(["analyze", "--codefile", "creation.hex", "--no-onchain-data", "--outform", "json"]);
    let process =
        process.args(["--transaction-count", TRANSACTIONS, "--solver-timeout", "20000", "--modules", &names(modules)]);
    let process = process.args(["--execution-timeout", &limit.as_secs().max(1).to_string()]);
    let Some(output) = session.run_until(started + time, process)? else {
        session.lacked_time(target.loc(), end, format!("Mythril gave no answer in {} s", time.as_secs()));
        return Ok(());
    };
    let report = match Report::parse(&output.stdout) {
        Ok(report) => report,
        Err(source) if output.stdout.starts_with('{') => return Err(Error::Unreadable { program: "mythril", source }),
        Err(_) => return Err(output.into_crash()),
    };
    for (observation, calls) in report.observations(session.project(), target.loc(), |pc| target.loc_at(pc)) {
        let replayed = target.replay_calls(&calls);
        let family = |weakness| catalog::get_or_unclassified(weakness).family();
        // The harm must be of the kind that Mythril claims.
        let proof = replayed.filter(|it| family(it.weakness) == family(observation.weakness)).and_then(|it| it.proof);
        session.report(match proof {
            Some(_) => miesc_findings::Observation { proof, severity: None, confidence: 1.0, ..observation },
            None => observation,
        });
    }
    // It says the same whether it finished or its time ran out.
    let until = if started.elapsed() >= limit { format!(", for {} s", limit.as_secs()) } else { String::new() };
    let bounds = format!("searched {TRANSACTIONS} transactions deep{until}, with {}", names(modules));
    cx.gap(GapKind::BoundedSearch, target.loc(), bounds);
    Ok(())
}

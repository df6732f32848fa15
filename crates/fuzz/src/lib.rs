//! The analyzer that proves findings by running them.
//!
//! `miesc-evm` deploys, searches and judges, and knows nothing of source. This crate gives it compiled contracts with
//! hints from `sema` and from earlier findings, and turns what comes back into observations and Foundry tests.

mod artifacts;
mod checks;
mod coverage;
mod foundry;
mod harness;
mod hints;
mod narrate;
mod needs;
mod observe;
mod properties;
mod subject;
mod suspects;
mod target;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use miesc_engine::{Analyzer, Context, Cost, Error, Info, Layer, Technique};
use miesc_evm::{Allowance, End};
use miesc_findings::{Check, GapKind};
use miesc_sema::Model;
use miesc_toolchain::{Compilers, Outcome, Sources, Unit};
use rayon::prelude::*;

pub use crate::artifacts::SELECTION;
pub use crate::checks::CHECKS;
pub use crate::harness::{Code, Move};
pub use crate::properties::{Checker, Counterexample, Flaw, Property};
use crate::subject::{Deployed, Subject};
pub use crate::target::{Caller, RawCall, Target, with_targets};

/// Without `--fuzz-runs`, the contracts share this many calls, within the bounds for each.
const DEFAULT_CALLS: u64 = 3_000_000;
const DEFAULT_CALLS_EACH: std::ops::RangeInclusive<u64> = 50_000..=1_000_000;
const PATIENCE: u64 = 60_000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Exactly this many calls for each contract.
    pub runs: Option<NonZeroU64>,
    /// An existing folder in which to write each proof as a Foundry test.
    pub emit_tests: Option<PathBuf>,
}

pub struct Fuzzer {
    compilers: Arc<Compilers>,
    options: Options,
}

impl Analyzer for Fuzzer {
    fn info(&self) -> Info {
        Info::built_in("fuzz", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes)
    }

    fn checks(&self) -> Vec<Check> {
        CHECKS.to_vec()
    }

    fn cache_key(&self, project: &miesc_project::Project) -> Option<String> {
        let plan = self.compilers.plan(project).ok()?;
        self.options.emit_tests.is_none().then(|| format!("{:?}", (plan, self.options.runs)))
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let model = Model::build(cx.project());
        let is_target = |contract: &miesc_sema::model::Contract| {
            model.file(contract.file).in_scope && model.is_deployable(contract.id)
        };
        if !model.contracts.iter().any(is_target) {
            return Err(Error::NotApplicable(
                "there is no contract to deploy, only interfaces, libraries or bases".to_owned(),
            ));
        }
        let sources = Sources::new(cx.project());
        let units = compile(&self.compilers, &sources, cx)?;
        let compiled = Instant::now();
        // Leave time to report.
        let left = cx.deadline().saturating_duration_since(compiled);
        let deadline = compiled + left - (left / 20).min(Duration::from_secs(2));
        let stop = || Instant::now() >= deadline || cx.should_stop();

        let flagged = suspects::flagged(cx.project(), cx.findings());
        let subjects: Vec<_> = units.par_iter().map(|unit| Subject::new(&model, &sources, unit, &flagged)).collect();
        let deployed = deploy(&subjects, cx, &stop);
        if stop() {
            return Err(Error::Stopped);
        }
        let (subjects, worlds): (Vec<_>, Vec<_>) = deployed.worlds.into_iter().unzip();
        let campaigns = miesc_evm::search(&worlds, self.allowance(worlds.len(), cx.seed()), &stop);
        let searches: Vec<_> = subjects
            .into_iter()
            .zip(&worlds)
            .zip(&campaigns)
            .map(|((subject, world), campaign)| coverage::Searched { subject, world, campaign })
            .collect();

        let reports = observe::reports(&searches);
        reports.iter().for_each(|report| cx.report(report.observation.clone()));
        coverage::record(cx, &searches, (deployed.ready, deployed.tried), compiled.elapsed());
        if let Some(folder) = &self.options.emit_tests {
            foundry::write_all(folder, &reports, cx).map_err(Error::Failed)?;
        }
        // The clock is the planned end of a search, unless the user asked for a number of calls.
        let is_cut_short =
            campaigns.iter().any(|it| it.end == End::Stopped && (self.options.runs.is_some() || it.calls == 0));
        let is_interrupted = cx.should_stop() && Instant::now() < cx.deadline();
        if is_cut_short || is_interrupted { Err(Error::Stopped) } else { Ok(()) }
    }
}

impl Fuzzer {
    pub fn new(compilers: Arc<Compilers>, options: Options) -> Self {
        Self { compilers, options }
    }

    fn allowance(&self, contracts: usize, seed: u64) -> Allowance {
        let share =
            (DEFAULT_CALLS / contracts.max(1) as u64).clamp(*DEFAULT_CALLS_EACH.start(), *DEFAULT_CALLS_EACH.end());
        match self.options.runs {
            Some(runs) => Allowance { calls: runs.get(), patience: None, seed },
            None => Allowance { calls: share, patience: Some(PATIENCE), seed },
        }
    }
}

/// The files in scope, for [`with_targets`]. Those that do not compile are recorded in `cx`.
pub fn compile(compilers: &Compilers, sources: &Sources, cx: &Context) -> Result<Vec<Unit>, Error> {
    let error = |error: miesc_toolchain::Error| match error {
        miesc_toolchain::Error::Stopped => Error::Stopped,
        error => Error::Failed(error.to_string()),
    };
    let (stop, notify) = (|| cx.should_stop(), |message: String| cx.notify(message));
    let (mut units, mut first_failure) = (Vec::new(), None);
    for outcome in compilers.compile(sources, artifacts::SELECTION, &stop, &notify).map_err(error)? {
        match outcome.map_err(error)? {
            Outcome::Compiled(unit) => units.push(*unit),
            Outcome::Failed(file, reason) => {
                first_failure.get_or_insert_with(|| format!("{}: {reason}", cx.project().file(file).path));
                cx.file_not_examined(file, reason);
            }
        }
    }
    first_failure.filter(|_| units.is_empty()).map_or(Ok(units), |reason| Err(Error::Failed(reason)))
}

/// Deploys every contract in scope, and keeps those that are not searched anyway as part of an heir.
fn deploy<'s>(subjects: &'s [Subject<'s>], cx: &Context, stop: miesc_evm::Stop) -> Deployed<'s> {
    let targets: Vec<_> =
        subjects.iter().flat_map(|subject| subject.targets.iter().map(move |&it| (subject, it))).collect();
    let results: Vec<_> =
        targets.par_iter().map(|&(subject, target)| miesc_evm::deploy(&subject.build, target, stop)).collect();
    let mut deployed = Deployed { worlds: Vec::new(), ready: 0, tried: targets.len() };
    for ((subject, target), result) in targets.into_iter().zip(results) {
        let gap = |reason| cx.gap(GapKind::ContractNotDeployed, subject.contract(target).name_loc(), reason);
        match result {
            Err(reason) => gap(reason),
            Ok(world) => {
                match &world.uninitialised {
                    Some(reason) => gap(format!("it was searched without being initialised, since {reason}")),
                    None => deployed.ready += 1,
                }
                deployed.worlds.push((subject, world));
            }
        }
    }
    let bases: rustc_hash::FxHashSet<_> = deployed
        .worlds
        .iter()
        .filter(|(_, world)| world.uninitialised.is_none())
        .flat_map(|(subject, world)| &subject.contract(world.target).linearization[1..])
        .collect();
    deployed.worlds.retain(|(subject, world)| !bases.contains(&subject.contract(world.target).id));
    deployed
}

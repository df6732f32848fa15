//! One search for exploits in every contract in scope.

use std::num::NonZeroU64;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use miesc_engine::{Context, Error};
use miesc_evm::{Allowance, Campaign, End, World};
use miesc_findings::GapKind;
use miesc_sema::Model;
use miesc_sema::model::Contract;
use miesc_toolchain::{Compilers, Sources};
use rayon::prelude::*;

use crate::observe::{self, Discovery};
use crate::subject::Subject;
use crate::{compile, suspects};

/// Unless a number of calls is asked for, the contracts share this many, within the bounds for each.
const DEFAULT_CALLS: u64 = 3_000_000;
const DEFAULT_CALLS_EACH: RangeInclusive<u64> = 50_000..=1_000_000;
const PATIENCE: u64 = 60_000;

/// What a search found, and how far it went.
pub struct Search<'a> {
    pub contracts: &'a [Searched<'a>],
    pub discoveries: Vec<Discovery<'a>>,
    /// How many contracts were deployed and initialised, of how many.
    pub ready: usize,
    pub tried: usize,
    /// Not counting the compiler.
    pub took: Duration,
}

/// The search of one contract.
pub struct Searched<'a> {
    pub subject: &'a Subject<'a>,
    pub world: &'a World<'a>,
    pub campaign: &'a Campaign,
}

/// Compiles, deploys and searches the contracts in scope, and calls `work` with the result, even of a search cut short.
///
/// `runs` is the exact number of calls for each contract. What cannot be compiled or deployed is recorded in `cx`.
pub fn with_search(
    compilers: &Compilers,
    cx: &Context,
    runs: Option<NonZeroU64>,
    work: impl FnOnce(&Search) -> Result<(), Error>,
) -> Result<(), Error> {
    let model = &Model::build(cx.project());
    let is_target = |contract: &Contract| model.file(contract.file).in_scope && model.is_deployable(contract.id);
    if !model.contracts.iter().any(is_target) {
        return Err(Error::NotApplicable(
            "there is no contract to deploy, only interfaces, libraries or bases".to_owned(),
        ));
    }
    let sources = Sources::new(cx.project());
    let units = compile(compilers, &sources, cx)?;
    let compiled = Instant::now();
    // Leave time to report.
    let left = cx.deadline().saturating_duration_since(compiled);
    let deadline = compiled + left - (left / 20).min(Duration::from_secs(2));
    let stop = || Instant::now() >= deadline || cx.should_stop();

    let flagged = suspects::flagged(cx.project(), cx.findings());
    let subjects: Vec<_> = units.par_iter().map(|unit| Subject::new(model, &sources, unit, &flagged)).collect();
    let Deployed { worlds, ready, tried } = deploy(&subjects, cx, &stop);
    if stop() {
        return Err(Error::Stopped);
    }
    let (subjects, worlds): (Vec<_>, Vec<_>) = worlds.into_iter().unzip();
    let campaigns = miesc_evm::search(&worlds, allowance(runs, worlds.len(), cx.seed()), &stop);
    let contracts: Vec<_> = subjects
        .into_iter()
        .zip(&worlds)
        .zip(&campaigns)
        .map(|((subject, world), campaign)| Searched { subject, world, campaign })
        .collect();
    let discoveries = observe::discoveries(&contracts);
    work(&Search { contracts: &contracts, discoveries, ready, tried, took: compiled.elapsed() })?;

    // The clock is the planned end of a search, unless the user asked for a number of calls.
    let is_cut_short = campaigns.iter().any(|it| it.end == End::Stopped && (runs.is_some() || it.calls == 0));
    let is_interrupted = cx.should_stop() && Instant::now() < cx.deadline();
    if is_cut_short || is_interrupted { Err(Error::Stopped) } else { Ok(()) }
}

fn allowance(runs: Option<NonZeroU64>, contracts: usize, seed: u64) -> Allowance {
    let share = (DEFAULT_CALLS / contracts.max(1) as u64).clamp(*DEFAULT_CALLS_EACH.start(), *DEFAULT_CALLS_EACH.end());
    match runs {
        Some(runs) => Allowance { calls: runs.get(), patience: None, seed },
        None => Allowance { calls: share, patience: Some(PATIENCE), seed },
    }
}

struct Deployed<'s> {
    worlds: Vec<(&'s Subject<'s>, World<'s>)>,
    ready: usize,
    tried: usize,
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

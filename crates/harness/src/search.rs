//! One search for exploits in every contract in scope.

use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use miesc_engine::{Context, Error};
use miesc_evm::{Allowance, Campaign, End, Function, Stop, World};
use miesc_findings::{GapKind, execution};
use miesc_project::{File, Project};
use miesc_sema::Model;
use miesc_sema::model::{Contract, ContractId};
use miesc_toolchain::{Compilers, Sources};
use rayon::prelude::*;

use crate::fixtures::workspace::Workspace;
use crate::fixtures::{self, Setup, Staged, Stagehand};
use crate::observe::{self, Discovery};
use crate::subject::Subject;
use crate::{compile, suspects};

/// Unless a number of calls is asked for, the worlds share this many, within the bounds for each.
const DEFAULT_CALLS: u64 = 3_000_000;
const DEFAULT_CALLS_EACH: RangeInclusive<u64> = 50_000..=1_000_000;
const PATIENCE: u64 = 60_000;

#[derive(Clone, Debug, Default)]
pub struct SearchOptions {
    /// Exactly this many calls in each world.
    pub runs: Option<NonZeroU64>,
    pub setup: Setup,
    /// The label of a fixture's account that is to be the outsider.
    pub attacker: Option<String>,
    /// The user's, which the project's tests are loaded with too.
    pub remaps: Vec<String>,
}

impl SearchOptions {
    /// All that a search depends on besides the project itself. `None` if that cannot be known beforehand.
    pub fn cache_key(&self, project: &Project) -> Option<String> {
        Some(format!("{self:?} {}", fixtures::cache_key(&self.workspace(project))?))
    }

    fn workspace<'p>(&self, project: &'p Project) -> Workspace<'p> {
        match &self.setup {
            Setup::None => Workspace::of(project),
            Setup::Found => Workspace::load(project, &self.remaps, None),
            Setup::Named { file, .. } => Workspace::load(project, &self.remaps, Some(file)),
        }
    }
}

/// What a search found, and how far it went.
pub struct Search<'a> {
    pub worlds: &'a [Searched<'a>],
    pub setups: Vec<execution::Setup>,
    pub discoveries: Vec<Discovery<'a>>,
    /// How many contracts were deployed and initialised, of how many.
    pub ready: usize,
    pub tried: usize,
    /// Not counting the compiler, or the project's tests.
    pub took: Duration,
}

/// The search of one world.
pub struct Searched<'a> {
    pub subject: &'a Subject<'a>,
    pub world: &'a World<'a>,
    pub campaign: &'a Campaign,
}

type Placed<'s> = (&'s Subject<'s>, World<'s>);

/// Compiles, deploys and searches the contracts in scope, and calls `work` with the result, even of a search cut short.
///
/// What cannot be compiled or deployed is recorded in `cx`.
pub fn with_search(
    compilers: &Compilers,
    cx: &Context,
    options: &SearchOptions,
    work: impl FnOnce(&Search) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut wanted = deployable(cx.model());
    if wanted.is_empty() {
        let reason = "there is no contract to deploy, only interfaces, libraries or bases";
        return Err(Error::NotApplicable(reason.to_owned()));
    }
    let (tried, started) = (wanted.len(), Instant::now());
    let share = cx.deadline().saturating_duration_since(started);
    let after = |part: Duration| move || started.elapsed() >= part || cx.should_stop();

    let workspace = &options.workspace(cx.project());
    let (model, sources) = (workspace.model(cx.model()), &Sources::new(workspace.project()));
    let (flagged, fixture_subjects) = (&suspects::flagged(workspace, cx.findings()), Default::default());
    // Fixtures may take half of the time, which leaves the rest to guess and search without them.
    let (stop, stop_teaching, notify) = (&after(share / 2), &after(share / 3), &|message| cx.notify(message));
    let attacker = options.attacker.as_deref();
    let hand = Stagehand { workspace, model, sources, flagged, compilers, attacker, stop, stop_teaching, notify };
    let mut left = deployable(model);
    let staged = hand.stage(&options.setup, &mut left, &fixture_subjects).map_err(Error::Failed)?;
    let is_staged = |it: &Contract| !left.contains(&it.id) && model.file(it.file).in_scope;
    let covered = model.contracts.iter().filter(|it| is_staged(it) || is_used_as_fixture(it, &staged));
    let covered: Vec<_> = covered.filter_map(|contract| workspace.audited_loc(contract.name_loc())).collect();
    wanted.retain(|&contract| !covered.contains(&cx.model()[contract].name_loc()));

    let own = Workspace::of(cx.project());
    let (own_sources, own_flagged) = (Sources::new(cx.project()), suspects::flagged(&own, cx.findings()));
    let has_worlds = staged.iter().any(|it| it.world.is_some());
    let is_needed = |file: &File| !has_worlds || wanted.iter().any(|&contract| cx.model()[contract].file == file.id);
    let units = match compile::some(compilers, &own_sources, cx, &is_needed) {
        Err(Error::Failed(_)) if has_worlds => Vec::new(),
        compiled => compiled?,
    };
    let compiled = Instant::now();
    // Leave time to report.
    let left = cx.deadline().saturating_duration_since(compiled);
    let stop = after(compiled - started + left - (left / 20).min(Duration::from_secs(2)));
    let subject = |unit| Subject::new(&own, cx.model(), &own_sources, std::slice::from_ref(unit), &own_flagged);
    let subjects: Vec<_> = units.par_iter().map(subject).collect();
    let Guessed { worlds: guessed, ready, undeployed } = guess(&subjects, &wanted, cx, &stop);
    if stop() {
        return Err(Error::Stopped);
    }

    let mut shortfalls = Vec::from_iter(missing_attacker(attacker, &staged));
    shortfalls.extend(undeployed.into_iter().filter_map(|contract| unevaluated_property(cx.model(), contract)));
    let (mut setups, mut placed, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for Staged { report, world, is_required } in staged {
        if let Some(problem) = report.problem.as_ref().filter(|_| is_required) {
            shortfalls.push(format!("{} in {} could not be run: {problem}", report.contract, report.file));
        }
        owners.extend(world.is_some().then_some(setups.len()));
        placed.extend(world);
        setups.push(report);
    }
    let in_use: Vec<_> = placed.par_iter().filter_map(|(subject, world)| Some((*subject, world.in_use()?))).collect();
    let (subjects, worlds): (Vec<_>, Vec<_>) = placed.into_iter().chain(guessed).chain(in_use).unzip();
    shortfalls.extend(worlds.iter().flat_map(undecided_properties));
    let campaigns = miesc_evm::search(&worlds, allowance(options.runs, worlds.len(), cx.seed()), &stop);
    owners.into_iter().zip(&campaigns).for_each(|(setup, campaign)| setups[setup].calls = campaign.calls);
    let searched = subjects.into_iter().zip(&worlds).zip(&campaigns);
    let worlds: Vec<_> = searched.map(|((subject, world), campaign)| Searched { subject, world, campaign }).collect();
    let (discoveries, ready) = (observe::discoveries(&worlds), ready + tried - wanted.len());
    work(&Search { worlds: &worlds, setups, discoveries, ready, tried, took: compiled.elapsed() })?;

    // The clock is the planned end of a search, unless the user asked for a number of calls.
    let is_cut_short = campaigns.iter().any(|it| it.end == End::Stopped && (options.runs.is_some() || it.calls == 0));
    if is_cut_short || cx.should_stop() && Instant::now() < cx.deadline() {
        return Err(Error::Stopped);
    }
    shortfalls.dedup();
    if shortfalls.is_empty() { Ok(()) } else { Err(Error::Partial(shortfalls.join("; "))) }
}

pub(crate) fn deployable(model: &Model) -> BTreeSet<ContractId> {
    let in_scope = model.contracts.iter().filter(|contract| model.file(contract.file).in_scope);
    in_scope.map(|contract| contract.id).filter(|&contract| model.is_deployable(contract)).collect()
}

/// A test that the user has put in scope is run as a test, and not guessed at.
fn is_used_as_fixture(contract: &Contract, staged: &[Staged]) -> bool {
    let mut worlds = staged.iter().filter_map(|it| it.world.as_ref());
    worlds.any(|(subject, world)| {
        world.fixture().is_some_and(|fixture| subject.contract(fixture.program).linearization.contains(&contract.id))
    })
}

fn missing_attacker(label: Option<&str>, staged: &[Staged]) -> Option<String> {
    let is_cast = |(_, world): &Placed| world.cast.names.get(&world.cast.outsider).map(String::as_str) == label;
    let is_missing = !staged.iter().filter_map(|it| it.world.as_ref()).any(is_cast);
    let label = label.filter(|_| is_missing)?;
    Some(format!("no fixture has an account labelled `{label}`, so the attacker was a new one; correct --attacker"))
}

fn unevaluated_property(model: &Model, contract: ContractId) -> Option<String> {
    let mut functions = model.effective_functions(contract).into_iter().map(|id| &model[id]);
    let property = functions.find(|it| it.is_entry() && it.params.is_empty() && Function::names_property(it.name()))?;
    let (contract, property) = (model[contract].name(), property.name());
    Some(format!("the property `{contract}.{property}` was never evaluated, since its contract could not be set up"))
}

fn undecided_properties(world: &World) -> Vec<String> {
    let undecided = world.properties_at_start().into_iter().filter_map(|(index, holds)| Some((index, holds.err()?)));
    undecided
        .map(|(index, why)| {
            format!("the property `{}` was never evaluated, since it {why}", world.functions[index].name)
        })
        .collect()
}

fn allowance(runs: Option<NonZeroU64>, worlds: usize, seed: u64) -> Allowance {
    let share = (DEFAULT_CALLS / worlds.max(1) as u64).clamp(*DEFAULT_CALLS_EACH.start(), *DEFAULT_CALLS_EACH.end());
    match runs {
        Some(runs) => Allowance { calls: runs.get(), patience: None, seed },
        None => Allowance { calls: share, patience: Some(PATIENCE), seed },
    }
}

struct Guessed<'s> {
    worlds: Vec<Placed<'s>>,
    /// How many contracts were deployed and initialised.
    ready: usize,
    /// Those that were not, and that are no part of another that was.
    undeployed: Vec<ContractId>,
}

/// Deploys each wanted contract, and keeps those that are not searched anyway as part of an heir.
fn guess<'s>(subjects: &'s [Subject<'s>], wanted: &BTreeSet<ContractId>, cx: &Context, stop: Stop) -> Guessed<'s> {
    let targets = subjects.iter().flat_map(|subject| subject.targets.iter().map(move |&it| (subject, it)));
    let targets: Vec<_> = targets.filter(|(subject, target)| wanted.contains(&subject.contracts[*target])).collect();
    let results: Vec<_> =
        targets.par_iter().map(|&(subject, target)| miesc_evm::deploy(&subject.build, target, stop)).collect();
    let mut guessed = Guessed { worlds: Vec::new(), ready: 0, undeployed: Vec::new() };
    for ((subject, target), result) in targets.into_iter().zip(results) {
        let loc = subject.contract(target).name_loc();
        let problem = match &result {
            Err(reason) => Some(reason.clone()),
            Ok(world) => {
                world.uninitialised.as_ref().map(|it| format!("it was searched without being initialised, since {it}"))
            }
        };
        guessed.ready += usize::from(problem.is_none());
        let has_no_setup =
            result.as_ref().map_or(true, |it| it.uninitialised.as_ref().is_some_and(|it| it.starts_with("`setUp`")));
        guessed.undeployed.extend(has_no_setup.then_some(subject.contracts[target]));
        problem.into_iter().for_each(|reason| cx.gap(GapKind::ContractNotDeployed, loc, reason));
        guessed.worlds.extend(result.ok().map(|world| (subject, world)));
    }
    let initialised = guessed.worlds.iter().filter(|(_, world)| world.uninitialised.is_none());
    let bases: BTreeSet<_> =
        initialised.flat_map(|(it, world)| &it.contract(world.target).linearization[1..]).collect();
    guessed.worlds.retain(|(subject, world)| !bases.contains(&subject.contracts[world.target]));
    guessed.undeployed.retain(|contract| !bases.contains(contract));
    let odd = guessed.worlds.iter().flat_map(|(subject, world)| world.with_odd_tokens().map(move |it| (*subject, it)));
    guessed.worlds.extend(odd.collect::<Vec<_>>());
    guessed
}

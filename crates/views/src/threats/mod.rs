//! Builds a project's threat model from the [`Surface`] of each contract.
//!
//! Who can call what comes from the [map](crate::map), where a role that one contract asks another about has been
//! followed to where it is kept, and a module to the contract that runs it.

mod roles;
mod stride;
mod surface;

use std::collections::BTreeSet;

use itertools::Itertools;
use miesc_findings::threats::{Asset, Chooser, Dependency, EntryPoint, Place, Threat, ThreatModel};
use miesc_sema::{Facts, Model};
use rayon::prelude::*;
pub use surface::Surface;

use crate::map::{self, Entry, Implementers, Sheet};

const ACCESS_BUGS: &[&str] = &[
    "missing-access-control",
    "unprotected-selfdestruct",
    "untrusted-delegatecall",
    "misnamed-constructor",
    "unauthenticated-callback",
    "arbitrary-storage-write",
];

/// How many names a sentence lists before it counts the rest.
const MAX_LISTED: usize = 6;

pub fn build(model: &Model, surfaces: &[Surface]) -> ThreatModel {
    let bases = map::standalone_bases(model).into_par_iter();
    let untraced = bases.filter(|&base| surfaces.iter().all(|surface| surface.sheet.contract != base));
    let of_bases: Vec<_> = untraced.filter_map(|base| Surface::of(&Facts::of(model, base))).collect();
    let surfaces: Vec<_> = surfaces.iter().chain(&of_bases).sorted_by_key(|surface| surface.sheet.contract).collect();
    let mut sheets: Vec<_> = surfaces.iter().map(|surface| surface.sheet.clone()).collect();
    map::join(model, &mut sheets);

    let implementers = Implementers::new(model, &sheets);
    let mut found = ThreatModel::default();
    let by_host = surfaces.iter().zip(&sheets).into_group_map_by(|(_, sheet)| sheet.host());
    for (host, parts) in by_host.into_iter().sorted_by_key(|(host, _)| *host) {
        // What a module holds and risks, it does for the contract that runs it.
        let (name, mut own) = (model[host].name().to_string(), ThreatModel::default());
        for (surface, sheet) in parts {
            found.entry_points.extend(doors(model, sheet).filter_map(|entry| entry_point(model, &sheets, entry)));
            found.threats.extend(surface.threats.iter().map(|it| Threat { contract: name.clone(), ..it.clone() }));
            for asset in &surface.assets {
                add_asset(&mut own.assets, Asset { contract: name.clone(), ..asset.clone() });
            }
            for dependency in &surface.dependencies {
                add_dependency(&mut own.dependencies, Dependency { contract: name.clone(), ..dependency.clone() });
            }
        }
        for dependency in &mut own.dependencies {
            // Any token may be passed as an `IERC20`, even if the project has just one of its own.
            let is_known = dependency.chosen_by != Chooser::Anyone && !is_standard(&dependency.name);
            let other = implementers.sole(&dependency.name).map(|it| sheets[it].contract);
            dependency.implemented_by =
                other.filter(|&it| is_known && it != host).map(|it| model[it].name().to_string());
        }
        found.assets.append(&mut own.assets);
        found.dependencies.append(&mut own.dependencies);
    }
    let (roles, stolen_keys) = roles::all(model, &sheets);
    found.roles = roles;
    found.threats.splice(..0, stolen_keys);
    found
}

fn add_asset(assets: &mut Vec<Asset>, asset: Asset) {
    match assets.iter_mut().find(|it| (&it.name, it.kind) == (&asset.name, asset.kind)) {
        Some(known) => known.moved_by = known.moved_by.iter().cloned().chain(asset.moved_by).unique().collect(),
        None => assets.push(asset),
    }
}

fn add_dependency(dependencies: &mut Vec<Dependency>, dependency: Dependency) {
    let Some(known) = dependencies.iter_mut().find(|it| it.name == dependency.name) else {
        return dependencies.push(dependency);
    };
    known.calls = known.calls.iter().cloned().chain(dependency.calls).unique().collect();
    known.chosen_by = known.chosen_by.max(dependency.chosen_by);
    known.delegated |= dependency.delegated;
}

/// The entry points that can change state. A module's are those of the contract that runs it.
fn doors<'s>(model: &'s Model, sheet: &'s Sheet) -> impl Iterator<Item = &'s Entry> {
    let is_payable = |entry: &Entry| entry.function.is_some_and(|id| model[id].is_payable());
    sheet.entries.iter().filter(move |it| it.module_of.is_none() && (it.changes().next().is_some() || is_payable(it)))
}

fn entry_point(model: &Model, sheets: &[Sheet], entry: &Entry) -> Option<EntryPoint> {
    let callees = entry.links.iter().map(|link| &sheets[link.sheet].entries[link.entry]);
    let function = &model[entry.function?];
    let ways = [&entry.callers].into_iter().chain(entry.changes().map(|step| &step.callers));
    Some(EntryPoint {
        contract: model[entry.contract].name().to_string(),
        function: entry.name.clone(),
        access: entry.callers.access(),
        roles: ways.flat_map(|ways| ways.roles()).map(|role| role.id()).unique().collect(),
        payable: function.is_payable(),
        place: Place::new(model.project, function.loc()),
        callers: entry.callers_in_words(model),
        assumptions: entry.all_assumptions(),
        impact: entry.changes().map(|step| step.impact).max(),
        reads: entry.reads.iter().map(|read| &read.target).unique().cloned().collect(),
        writes: entry.writes().map(|step| &step.target).unique().cloned().collect(),
        calls: callees.map(|callee| format!("{}.{}", model[callee.contract].name(), callee.name)).unique().collect(),
    })
}

fn is_standard(interface: &str) -> bool {
    interface.trim_start_matches('I').starts_with("ERC")
}

/// Distinct names, each between backticks.
fn list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let mut seen = BTreeSet::new();
    let mut names: Vec<_> = names.filter(|&name| seen.insert(name)).map(|name| format!("`{name}`")).collect();
    if names.len() > MAX_LISTED {
        let more = names.split_off(MAX_LISTED - 1).len();
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

//! Slots and selectors that a proxy shares with an implementation, or an implementation with its predecessor.

use std::path::Path;

use miesc_review::layout::{Item, Layouts};
use miesc_review::proxy::Kind;
use miesc_review::upgrade::{self, Upgrade, Version};
use miesc_review::{abi, natspec};
use rustc_hash::FxHashMap;

use super::{Part, Reviewed};
use crate::prelude::*;

const SLOT: Check = Check {
    name: "proxy-slot-clash",
    weakness: "storage-collision",
    explanation: "Reports a variable of a proxy that lies in the same slot as a variable of an implementation.\n\n\
        It is High when the other contract is plainly written for a proxy, and is the only such or in the proxy's \
        folder. It is Medium when it is the only one that could be meant, and Low when none is known.\n\n\
        It lets pass a proxy whose variables some contract repeats, as when both inherit them.",
};

const SELECTOR: Check = Check {
    name: "proxy-selector-clash",
    weakness: "selector-clash",
    explanation: "Reports a function of a proxy that hides an implementation's function with the same selector.\n\n\
        It is Medium when their signatures differ, and Low when they are the same.",
};

const PREDECESSOR: Check = Check {
    name: "incompatible-layout",
    weakness: "storage-collision",
    explanation: "Reports a contract whose layout does not continue that of the one named in its `@custom:oz-upgrades-from`.",
};

pub(super) const CHECKS: &[Check] = &[SLOT, SELECTOR, PREDECESSOR];

pub(super) fn check(model: &Model, reviewed: &[Reviewed]) -> Vec<Observation> {
    let mut found: Vec<_> = reviewed.iter().filter_map(|it| predecessor(model, &model[it.contract])).collect();
    let (proxies, others): (Vec<_>, Vec<_>) = reviewed.iter().partition(|it| matches!(it.part, Part::Proxy(_)));
    if !proxies.is_empty() {
        found.extend(slots(model, &proxies, &others));
        found.extend(selectors(model, &proxies, &others));
    }
    found
}

fn slots(model: &Model, proxies: &[&Reviewed], others: &[&Reviewed]) -> Vec<Observation> {
    let layouts = Layouts::new(model);
    let storage = |it: &Reviewed| {
        layouts.contract(it.contract).ok().map(|layout| layout.storage).filter(|it| !it.items.is_empty())
    };
    let proxies: Vec<_> = proxies.iter().filter_map(|it| Some((&model[it.contract], storage(it)?))).collect();
    let others: Vec<_> =
        others.iter().filter(|_| !proxies.is_empty()).filter_map(|it| Some((it, storage(it)?))).collect();
    let implementations = others.iter().filter(|(it, _)| it.part != Part::Other).count();
    let mut found = Vec::new();
    for (proxy, own) in proxies {
        let used: Vec<_> = own.items.iter().filter(|item| !item.is_gap()).collect();
        let is_same = |ours: &Item, theirs: &Item| {
            ours.start == theirs.start
                && (theirs.is_gap()
                    || ours.end == theirs.end && ours.name.trim_matches('_') == theirs.name.trim_matches('_'))
        };
        let is_repeated = others.iter().any(|(_, theirs)| {
            used.iter().all(|ours| theirs.overlapping(ours).iter().any(|it| it.is_gap() || is_same(ours, it)))
        });
        let Some(first) = used.first().filter(|_| !is_repeated) else { continue };
        let folder = |file| Path::new(&model.file(file).path).parent();
        let is_near = |it: &Reviewed| implementations == 1 || folder(model[it.contract].file) == folder(proxy.file);
        let candidates = others.iter().filter(|(it, _)| it.part != Part::Other && is_near(it) || others.len() == 1);
        let clash = candidates.clone().find_map(|(other, theirs)| {
            used.iter().find_map(|ours| {
                Some((other, ours, theirs.overlapping(ours).iter().find(|it| !it.is_gap() && !is_same(ours, it))?))
            })
        });
        found.push(match clash {
            Some((other, ours, theirs)) => {
                let message = format!(
                    "`{}` of the proxy `{}` shares slot {} with `{}` of `{}`",
                    ours.name,
                    proxy.name(),
                    ours.start.slot,
                    theirs.name,
                    model[other.contract].name()
                );
                let report = observation(&SLOT, own_place(model, proxy, ours.loc), message)
                    .with_related(theirs.loc, "a write to this overwrites it");
                report.with_severity(if other.part == Part::Other { Medium } else { High })
            }
            None if candidates.count() > 0 => continue,
            None => {
                let message = format!(
                    "the proxy `{}` keeps `{}` in slot {}, which every implementation must leave alone",
                    proxy.name(),
                    first.name,
                    first.start.slot
                );
                observation(&SLOT, own_place(model, proxy, first.loc), message).with_severity(Low)
            }
        });
    }
    found
}

fn selectors(model: &Model, proxies: &[&Reviewed], others: &[&Reviewed]) -> Vec<Observation> {
    let exposed: Vec<_> = proxies
        .iter()
        .flat_map(|it| abi::methods(model, it.contract).into_iter().map(move |method| (it, method)))
        .collect();
    let mut behind: FxHashMap<u32, Vec<_>> = FxHashMap::default();
    for other in others.iter().filter(|_| !exposed.is_empty()) {
        abi::methods(model, other.contract)
            .into_iter()
            .for_each(|it| behind.entry(it.selector()).or_default().push((other, it)));
    }
    let report = |(proxy, method): &(&&Reviewed, abi::Method)| {
        // A transparent proxy forwards all calls but its administrator's.
        let hides = |other: &Reviewed, theirs: &abi::Method| {
            other.part != Part::Other && proxy.part != Part::Proxy(Kind::Transparent) && theirs.loc != method.loc
        };
        let rivals = behind.get(&method.selector())?;
        let differing = rivals.iter().find(|(_, theirs)| theirs.signature != method.signature);
        let (other, theirs) = differing.or_else(|| rivals.iter().find(|(other, theirs)| hides(other, theirs)))?;
        let (proxy, other) = (&model[proxy.contract], model[other.contract].name());
        let message = format!(
            "`{}` of the proxy `{}` takes the calls meant for `{}` of `{other}`: both are {:#010x}",
            method.signature,
            proxy.name(),
            theirs.signature,
            method.selector()
        );
        let report = observation(&SELECTOR, own_place(model, proxy, method.loc), message)
            .with_related(theirs.loc, "this cannot be reached");
        Some(report.with_severity(if differing.is_some() { Medium } else { Low }))
    };
    exposed.iter().filter_map(report).collect()
}

fn predecessor(model: &Model, contract: &Contract) -> Option<Observation> {
    let name = natspec::tag(model, Loc::new(contract.file, contract.ast.span), "oz-upgrades-from")?;
    let old = upgrade::named(model, &name).into_iter().find(|&id| id != contract.id)?;
    let upgrade =
        Upgrade::of_layouts(Version { model, contract: old }, Version { model, contract: contract.id }).ok()?;
    let message = format!("`{}` cannot succeed `{}`: {}", upgrade.new, upgrade.old, upgrade.faults().next()?);
    Some(
        observation(&PREDECESSOR, contract.name_loc(), message)
            .with_confidence(0.95)
            .with_related(model[old].name_loc(), "the version before"),
    )
}

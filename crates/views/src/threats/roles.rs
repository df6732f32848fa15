//! Each role with its powers, who gives it, and what its key is worth to a thief.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use miesc_findings::threats::{Access, Grant, Impact, Place, Power, Role, Stride, Threat};
use miesc_sema::Model;
use rustc_hash::FxHashMap;

use super::{doors, list};
use crate::access::{Need, Ways};
use crate::map::{Entry, Sheet, Step, overlap};

/// Where the search for the roles that one role leads to ends. A chain of them would list the square of its length.
const MAX_REACHED: usize = 256;

/// The most powerful first, and for each the threat that its key is stolen.
pub(super) fn all(model: &Model, sheets: &[Sheet]) -> (Vec<Role>, Vec<Threat>) {
    let mut roles: BTreeMap<String, Role> = BTreeMap::new();
    // The roles with some power that takes effect at once.
    let mut immediate = BTreeSet::new();
    for sheet in sheets {
        for entry in doors(model, sheet) {
            for need in entry.changes().flat_map(|step| step.callers.roles()).unique_by(|need| need.id()) {
                let is_its = |step: &&Step| step.callers.roles().any(|it| it.id() == need.id());
                let steps: Vec<_> = entry.changes().filter(is_its).collect();
                let role = roles.entry(need.id()).or_insert_with(|| role(model, sheets, need));
                role.powers.extend(power(model, sheet, entry, &steps));
                if !is_delayed(sheet, entry, &steps) {
                    immediate.insert(need.id());
                }
            }
        }
    }
    let roles = ranked(roles.into_values().collect());
    let threats = roles.iter().map(|role| stolen_key(role, immediate.contains(&role.id()))).collect();
    (roles, threats)
}

fn role(model: &Model, sheets: &[Sheet], need: &Need) -> Role {
    let contract = need.contract.clone().unwrap_or_default();
    let keeps = |sheet: &&Sheet| *model[sheet.contract].name() == contract && sheet.offices.contains(&need.name);
    let keeper = sheets.iter().find(keeps);
    let grant = |entry: &Entry| {
        let steps = entry.changes().filter(|step| step.grants.contains(&need.name));
        let ways = steps.fold(Ways::NOBODY, |ways, step| ways.or(&step.callers));
        let ways = match keeper.map(|sheet| proposers(sheet, entry)) {
            Some(proposers) if ways.is_anyone() && !proposers.is_nobody() => proposers,
            _ => ways,
        };
        let roles = ways.roles().map(Need::id).unique().collect();
        (!ways.is_nobody()).then(|| Grant { function: entry.name.clone(), access: ways.access(), roles })
    };
    let grants = keeper.into_iter().flat_map(|sheet| doors(model, sheet)).filter_map(grant);
    Role {
        name: need.name.clone(),
        granted_by: grants.unique_by(|grant| grant.function.clone()).collect(),
        contract,
        in_scope: keeper.is_some(),
        powers: Vec::new(),
        can_take: Vec::new(),
    }
}

/// Who can start the timelock that an entry point always waits for.
fn proposers(sheet: &Sheet, entry: &Entry) -> Ways {
    let starts = |step: &&Step| {
        step.schedules && entry.waits.iter().any(|it| it.is_certain && overlap(&it.variable, &step.target))
    };
    sheet.entries.iter().flat_map(Entry::changes).filter(starts).fold(Ways::NOBODY, |ways, step| ways.or(&step.callers))
}

/// The entry points that wait for the time which a step stores, and then carry the change out.
fn followers<'s>(sheet: &'s Sheet, step: &'s Step) -> impl Iterator<Item = &'s Entry> {
    let waits = |entry: &&Entry| entry.waits.iter().any(|wait| overlap(&wait.variable, &step.target));
    sheet.entries.iter().filter(|_| step.schedules).filter(waits)
}

/// Whether all that these steps do is wait for a timelock, or start one.
fn is_delayed(sheet: &Sheet, entry: &Entry, steps: &[&Step]) -> bool {
    let variable = |step: &Step| step.target.split('.').next().map(str::to_owned);
    let timed: Vec<_> =
        steps.iter().filter(|it| followers(sheet, it).next().is_some()).map(|it| variable(it)).collect();
    entry.waits.iter().any(|wait| wait.is_certain) || steps.iter().all(|step| timed.contains(&variable(step)))
}

fn power(model: &Model, sheet: &Sheet, entry: &Entry, steps: &[&Step]) -> Option<Power> {
    let mut effects: Vec<_> = steps.iter().map(|step| (step.impact, step.text.clone())).collect();
    let mut delay = entry.waits.iter().find(|wait| wait.is_certain).map(|it| format!("waits for `{}`", it.variable));
    for step in steps {
        for follower in followers(sheet, step).filter(|it| it.name != entry.name) {
            delay.get_or_insert_with(|| {
                format!("starts the timelock `{}`, which `{}` waits for", step.target, follower.name)
            });
            // What anyone can carry out afterwards is the power of whoever starts the wait.
            if follower.callers.is_anyone() && follower.waits.iter().any(|wait| wait.is_certain) {
                let later = follower.changes().filter(|it| !overlap(&it.target, &step.target));
                effects.extend(later.map(|it| (it.impact, format!("{} after the wait", it.text))));
            }
        }
    }
    effects.sort_by_key(|(impact, _)| Reverse(*impact));
    Some(Power {
        contract: model[entry.contract].name().to_string(),
        function: entry.name.clone(),
        impact: effects.first().map_or(Impact::Settings, |(impact, _)| *impact),
        effects: effects.into_iter().map(|(_, effect)| effect).unique().collect(),
        place: Place::new(model.project, model[entry.function?].loc()),
        delay,
    })
}

/// Works out which roles lead to which, and puts those that reach furthest first.
fn ranked(mut roles: Vec<Role>) -> Vec<Role> {
    let mut gives: FxHashMap<String, BTreeSet<String>> = FxHashMap::default();
    let mut granting = BTreeSet::new();
    for role in &roles {
        for grant in &role.granted_by {
            granting.insert((role.contract.clone(), grant.function.clone()));
            for giver in &grant.roles {
                gives.entry(giver.clone()).or_default().insert(role.id());
            }
        }
    }
    for role in &mut roles {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![role.id()]);
        while let Some(id) = pending.pop().filter(|_| reached.len() < MAX_REACHED) {
            pending.extend(gives.get(&id).into_iter().flatten().filter(|&given| reached.insert(given)).cloned());
        }
        role.can_take = reached.into_iter().filter(|&id| *id != role.id()).cloned().collect();
        for power in role.powers.iter_mut().filter(|it| granting.contains(&(it.contract.clone(), it.function.clone())))
        {
            power.impact = power.impact.max(Impact::Roles);
        }
        role.powers.sort_by_key(|power| Reverse(power.impact));
    }
    let gravest: FxHashMap<_, _> =
        roles.iter().map(|role| (role.id(), role.powers.first().map(|it| it.impact))).collect();
    roles.sort_by_cached_key(|role| {
        let reach = role.can_take.iter().chain([&role.id()]).filter_map(|id| *gravest.get(id)?).max();
        Reverse((reach, role.can_take.len(), role.powers.len()))
    });
    roles
}

fn stolen_key(role: &Role, is_immediate: bool) -> Threat {
    let abilities = role.powers.chunk_by(|a, b| a.impact == b.impact);
    let mut abilities: Vec<_> = abilities
        .map(|powers| format!("{} ({})", powers[0].impact.name(), list(powers.iter().map(|it| &it.function))))
        .collect();
    abilities.extend((!role.can_take.is_empty()).then(|| format!("become {}", list(role.can_take.iter()))));
    let delayed = role.powers.iter().filter(|power| power.delay.is_some());
    let timelocks = match list(delayed.map(|power| &power.function)) {
        names if names.is_empty() || !is_immediate => String::new(),
        names => format!(" A timelock holds back some of what it does with {names}."),
    };
    let is_other = |giver: &&String| **giver != role.id() && !role.can_take.contains(giver);
    let superiors: Vec<_> = role
        .granted_by
        .iter()
        .filter(|it| it.access == Access::Role)
        .flat_map(|it| &it.roles)
        .filter(is_other)
        .collect();
    let mitigation = match (is_immediate, superiors.is_empty()) {
        (false, _) => Some("Each of its powers waits for a time that was stored earlier.".to_owned()),
        (true, false) => Some(format!("{} can reassign it, though it acts at once.", list(superiors.into_iter()))),
        (true, true) => None,
    };
    Threat {
        category: Stride::ElevationOfPrivilege,
        contract: role.contract.clone(),
        description: format!("Whoever controls `{}` can {}.{timelocks}", role.name, abilities.join("; ")),
        kind: "A role's key is stolen or misused.".to_owned(),
        subjects: vec![role.name.clone()],
        functions: role.powers.iter().map(|power| power.function.clone()).unique().collect(),
        assumption: None,
        failed_mitigation: None,
        mitigation,
        places: role.powers.iter().map(|power| power.place.clone()).collect(),
        weaknesses: ["centralization", "single-step-ownership"].map(str::to_owned).into(),
        findings: Vec::new(),
    }
}

//! Builds a project's threat model from the [`Surface`] of each contract.
//!
//! A role that one contract asks another about is followed to where it is kept, so that it is one role with all of its
//! powers.

mod impact;
mod stride;
mod surface;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use miesc_findings::threats::{Access, Chooser, EntryPoint, Grant, Impact, Power, Role, Stride, Threat, ThreatModel};
use miesc_sema::Model;
use rustc_hash::FxHashMap;
pub use surface::Surface;

use miesc_sema::roles::{self, Keeper};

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

/// Where the search for the roles that one role leads to ends. A chain of them would list the square of its length.
const MAX_REACHED: usize = 256;

/// The contract that keeps a role, and its name there.
type Key = (String, String);

struct Builder<'s> {
    model: &'s Model<'s>,
    /// By the name of a contract or an interface, the contracts that are or inherit it.
    implementers: FxHashMap<&'s str, Vec<&'s Surface>>,
    roles: BTreeMap<Key, Role>,
    /// The roles with some power that takes effect at once.
    immediate: BTreeSet<String>,
}

pub fn build(model: &Model, surfaces: &[Surface]) -> ThreatModel {
    let mut builder =
        Builder { model, implementers: FxHashMap::default(), roles: BTreeMap::new(), immediate: BTreeSet::new() };
    for surface in surfaces {
        for &base in &model[surface.contract].linearization {
            builder.implementers.entry(model[base].name()).or_default().push(surface);
        }
    }
    let mut found = ThreatModel::default();
    for surface in surfaces {
        found.entry_points.extend(surface.doors.iter().map(|door| builder.entry_point(surface, door)));
        found.assets.extend(surface.assets.iter().cloned());
        found.threats.extend(surface.threats.iter().cloned());
        found.dependencies.extend(surface.dependencies.iter().cloned().map(|mut dependency| {
            let other = builder.sole_implementer(&dependency.name).filter(|other| other.contract != surface.contract);
            // Any token may be passed as an `IERC20`, even if the project has just one of its own.
            let is_known = dependency.chosen_by != Chooser::Anyone && !is_standard(&dependency.name);
            dependency.implemented_by = other.filter(|_| is_known).map(|other| builder.name(other));
            dependency
        }));
    }
    found.roles = ranked(builder.roles.into_values().collect());
    found.threats.splice(..0, found.roles.iter().map(|role| stolen_key(role, builder.immediate.contains(&role.id()))));
    found
}

fn is_standard(interface: &str) -> bool {
    interface.trim_start_matches('I').starts_with("ERC")
}

impl<'s> Builder<'s> {
    fn name(&self, surface: &Surface) -> String {
        self.model[surface.contract].name().to_string()
    }

    fn sole_implementer(&self, interface: &str) -> Option<&'s Surface> {
        if let &[only] = self.implementers.get(interface)?.as_slice() { Some(only) } else { None }
    }

    /// The role's key, and the contract in scope that keeps it.
    fn resolve(&self, user: &'s Surface, role: &roles::Role) -> (Key, Option<&'s Surface>) {
        let Keeper::Other(interface) = &role.keeper else { return ((self.name(user), role.name.clone()), Some(user)) };
        let kept = self.sole_implementer(interface).and_then(|keeper| {
            let name = keeper.answers.get(&role.name).unwrap_or(&role.name);
            keeper.offices.contains_key(name).then(|| ((self.name(keeper), name.clone()), Some(keeper)))
        });
        kept.unwrap_or_else(|| ((interface.clone(), role.name.clone()), None))
    }

    fn entry_point(&mut self, surface: &'s Surface, door: &surface::Door) -> EntryPoint {
        let contract = self.name(surface);
        let mut ids = Vec::new();
        for (role, effects) in &door.powers {
            let (key, keeper) = self.resolve(surface, role);
            if !self.roles.contains_key(&key) {
                self.roles.insert(key.clone(), self.role(&key, keeper));
            }
            let Some(role) = self.roles.get_mut(&key) else { continue };
            let mut effects: Vec<_> = effects.iter().collect();
            effects.sort_by_key(|(impact, _)| Reverse(*impact));
            role.powers.push(Power {
                contract: contract.clone(),
                function: door.function.clone(),
                impact: effects.first().map_or(Impact::Settings, |(impact, _)| *impact),
                effects: effects.into_iter().map(|(_, effect)| effect.clone()).collect(),
                place: door.place.clone(),
            });
            self.immediate.extend((!door.delayed).then(|| role.id()));
            ids.push(role.id());
        }
        EntryPoint {
            contract,
            function: door.function.clone(),
            access: door.access,
            roles: ids,
            payable: door.payable,
            place: door.place.clone(),
        }
    }

    fn role(&self, (contract, name): &Key, keeper: Option<&'s Surface>) -> Role {
        let grants = keeper.into_iter().flat_map(|keeper| {
            keeper.offices.get(name).into_iter().flatten().map(move |giver| {
                let ids = giver
                    .roles
                    .iter()
                    .map(|role| self.resolve(keeper, role).0)
                    .map(|(contract, name)| format!("{contract}.{name}"));
                Grant { function: giver.function.clone(), access: giver.access, roles: ids.collect() }
            })
        });
        Role {
            name: name.clone(),
            contract: contract.clone(),
            granted_by: grants.collect(),
            in_scope: keeper.is_some(),
            powers: Vec::new(),
            can_take: Vec::new(),
        }
    }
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
        (true, false) => {
            Some(format!("{} can reassign it, though it acts with no delay.", list(superiors.into_iter())))
        }
        (true, true) => None,
    };
    Threat {
        category: Stride::ElevationOfPrivilege,
        contract: role.contract.clone(),
        description: format!("Whoever controls `{}` can {}.", role.name, abilities.join("; ")),
        mitigation,
        places: role.powers.iter().map(|power| power.place.clone()).collect(),
        weaknesses: ["centralization", "single-step-ownership"].map(str::to_owned).into(),
        findings: Vec::new(),
    }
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

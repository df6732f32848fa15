//! What one contract exposes: its entry points, roles, assets and dependencies.

use std::collections::{BTreeMap, BTreeSet};

use miesc_findings::threats::{Access, Asset, AssetKind, Chooser, Dependency, Impact, Place, Threat};
use miesc_sema::Facts;
use miesc_sema::facts::{self, Access as Guarded};
use miesc_sema::ir::CallKind;
use miesc_sema::model::{ContractId, Type};
use miesc_sema::term::{Origin, Sort, Term, TermId};
use miesc_sema::trace::{ArmId, Call, Entry, EntryId, EntryKind, Event, EventId};
use miesc_syntax::Loc;
use rustc_hash::FxHashMap;

use super::{impact, stride};
use crate::access;
use miesc_sema::roles::{self, Keeper, Role};
use miesc_sema::{effects, naming, proxy};

/// All that the threat model keeps of a contract once its trace is gone.
pub struct Surface {
    pub(super) contract: ContractId,
    pub(super) doors: Vec<Door>,
    /// The roles that it keeps, by name, each with the functions that give it.
    pub(super) offices: BTreeMap<String, Vec<Giver>>,
    /// The views that other contracts may ask, as `isAdmin()`, each with the office that it tells of.
    pub(super) answers: BTreeMap<String, String>,
    pub(super) assets: Vec<Asset>,
    pub(super) dependencies: Vec<Dependency>,
    pub(super) threats: Vec<Threat>,
}

/// An entry point that can change state.
pub(super) struct Door {
    pub entry: EntryId,
    pub function: String,
    pub access: Access,
    pub payable: bool,
    pub place: Place,
    /// What each role can do through it.
    pub powers: BTreeMap<Role, BTreeSet<(Impact, String)>>,
    /// Whether the roles must wait for a time that was stored earlier.
    pub delayed: bool,
}

pub(super) struct Giver {
    pub function: String,
    pub access: Access,
    pub roles: Vec<Role>,
}

pub(super) struct Reader<'f> {
    pub facts: &'f Facts<'f, 'f>,
    pub name: String,
    required: FxHashMap<ArmId, Vec<Role>>,
}

impl Surface {
    /// `None` for a base, a library or an abstract contract, which are seen in the contracts that use them.
    pub fn of(facts: &Facts) -> Option<Self> {
        let model = facts.model;
        let contract = facts.contract.map(|id| &model[id]).filter(|it| model.is_final(it.id))?;
        let mut reader = Reader { facts, name: contract.name().to_string(), required: FxHashMap::default() };
        let upgrades: Vec<_> = proxy::upgrades(facts).iter().map(|(event, _)| event.id).collect();
        let external = facts.entries.iter().filter(|entry| entry.kind == EntryKind::External && !entry.always_reverts);
        let doors: Vec<_> = external.clone().filter_map(|entry| reader.door(entry, &upgrades)).collect();

        let mut kept: Vec<_> = doors.iter().flat_map(|door| door.powers.keys().cloned()).collect();
        let mut answers = BTreeMap::new();
        for entry in external.filter(|entry| matches!(facts.terms.sort(entry.returned), Sort::Address | Sort::Bool)) {
            if let Some(role @ Role { keeper: Keeper::Place(_), .. }) = roles::kept(facts, entry.returned) {
                answers.insert(format!("{}()", facts.name(entry.id)), role.name.clone());
                kept.push(role);
            }
        }
        let getters = model
            .state_variables(contract.id)
            .filter(|&id| model[id].is_public() && (model[id].ty.is_address() || model[id].ty.element() == Type::Bool));
        for id in getters {
            let name = model[id].name().to_string();
            answers.insert(format!("{name}()"), name.clone());
            let place = facts.terms.find(&Term::State(id));
            kept.push(Role { name, keeper: place.map_or(Keeper::Code, Keeper::Place) });
        }
        let mut offices = BTreeMap::new();
        for Role { name, keeper } in kept {
            match keeper {
                Keeper::Place(place) => offices.entry(name).or_insert_with(|| reader.givers(place)),
                Keeper::Code => offices.entry(name).or_default(),
                Keeper::Other(_) => continue,
            };
        }
        let (assets, dependencies, threats) =
            (reader.assets(&doors), reader.dependencies(), stride::of_contract(&reader, &doors));
        Some(Self { contract: contract.id, doors, offices, answers, assets, dependencies, threats })
    }
}

impl Reader<'_> {
    pub(super) fn place(&self, loc: Loc) -> Place {
        Place::new(self.facts.model.project, loc)
    }

    fn place_of(&self, event: &Event) -> Place {
        self.place(effects::place_in_scope(self.facts, event).unwrap_or(event.loc))
    }

    fn required(&mut self, arm: ArmId) -> &[Role] {
        self.required.entry(arm).or_insert_with(|| roles::required(self.facts, arm))
    }

    fn door(&mut self, entry: &Entry, upgrades: &[EventId]) -> Option<Door> {
        let facts = self.facts;
        let function = entry.function.map(|id| &facts.model[id]).filter(|function| !function.is_read_only())?;
        let changes: Vec<_> = effects::changes(facts, entry.id).collect();
        let access = access::to_function(facts, function, &changes)?;
        let mut powers: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for event in changes.into_iter().filter(|event| facts.access(event) > Guarded::Anyone) {
            for role in self.required(event.arm) {
                let (impact, effect) = match upgrades.contains(&event.id) {
                    true => (Impact::Code, "replaces the implementation".to_owned()),
                    false => impact::describe(facts, event),
                };
                let is_membership =
                    event.write().is_some_and(|it| facts.guard(event.arm).cell == Some(facts.cell(it.place)));
                let impact = if is_membership { impact.max(Impact::Roles) } else { impact };
                powers.entry(role.clone()).or_default().insert((impact, effect));
            }
        }
        let waits = |condition| facts.origin(condition).contains(Origin::TIMESTAMP | Origin::STORED_TIME);
        Some(Door {
            entry: entry.id,
            function: function.name().to_owned(),
            access,
            payable: function.is_payable(),
            place: self.place(function.loc()),
            powers,
            delayed: facts.conditions(entry.root).any(waits),
        })
    }

    fn givers(&mut self, place: TermId) -> Vec<Giver> {
        let facts = self.facts;
        let mut givers: Vec<Giver> = Vec::new();
        for (event, _) in
            roles::grants(facts, place).filter(|(event, _)| facts[event.entry].kind == EntryKind::External)
        {
            let function = facts.name(event.entry).to_owned();
            if givers.iter().all(|giver| giver.function != function) {
                givers.push(Giver {
                    function,
                    access: access::to_step(facts, event),
                    roles: self.required(event.arm).to_vec(),
                });
            }
        }
        givers
    }

    fn assets(&self, doors: &[Door]) -> Vec<Asset> {
        let facts = self.facts;
        let mut assets = BTreeMap::new();
        let mut note = |kind, name: String, place: Place, mover: Option<&String>| {
            let new = || Asset { contract: self.name.clone(), name: name.clone(), kind, moved_by: Vec::new(), place };
            let moved_by = &mut assets.entry((kind, name.clone())).or_insert_with(new).moved_by;
            moved_by.extend(mover.filter(|mover| !moved_by.contains(mover)).cloned());
        };
        for door in doors {
            if door.payable {
                note(AssetKind::Ether, "ether".to_owned(), door.place.clone(), None);
            }
            for (event, payment) in facts.payments_in(door.entry) {
                let kind = if payment.asset == facts::Asset::Ether { AssetKind::Ether } else { AssetKind::Token };
                let mover = (payment.to != TermId::THIS).then_some(&door.function);
                note(kind, impact::asset_name(facts, &payment), self.place_of(event), mover);
            }
            for (event, write) in facts.writes_in(door.entry).filter(|(_, write)| effects::moves_balance(facts, write))
            {
                note(
                    AssetKind::Balances,
                    naming::variable_name(facts, write.place),
                    self.place_of(event),
                    Some(&door.function),
                );
            }
        }
        assets.into_values().collect()
    }

    fn dependencies(&self) -> Vec<Dependency> {
        let facts = self.facts;
        let mut dependencies = BTreeMap::new();
        for (event, call) in facts.calls().filter(|(event, call)| self.is_dependency(event, call)) {
            let name = naming::interface(facts, call);
            let dependency = dependencies.entry(name.clone()).or_insert_with(|| Dependency {
                contract: self.name.clone(),
                name,
                implemented_by: None,
                calls: Vec::new(),
                chosen_by: Chooser::Deployer,
                delegated: false,
                place: self.place_of(event),
            });
            dependency.chosen_by = dependency.chosen_by.max(self.chooser(event, call));
            dependency.delegated |= call.kind == CallKind::Delegate;
            let called = call.name.as_deref().filter(|name| !dependency.calls.iter().any(|known| known == name));
            dependency.calls.extend(called.map(str::to_owned));
        }
        dependencies.into_values().collect()
    }

    /// A plain payment relies on nothing that its recipient does, and a precompile is part of the chain.
    pub(super) fn is_dependency(&self, event: &Event, call: &Call) -> bool {
        let is_precompile = self.facts.terms.constant(call.target).is_some_and(|address| address.bit_len() <= 16);
        let asks = call.name.is_some() || call.data.is_some() || call.kind == CallKind::Delegate;
        self.facts[event.entry].kind == EntryKind::External && call.target != TermId::THIS && !is_precompile && asks
    }

    pub(super) fn chooser(&self, event: &Event, call: &Call) -> Chooser {
        let facts = self.facts;
        let origin = facts.terms.origin(call.target);
        let is_view = facts[event.entry].function.is_some_and(|id| facts.model[id].is_read_only());
        let is_updated = |place| facts.updaters(place).any(|(event, _)| facts.latch(event).is_none());
        if !is_view && facts.is_outsider(call.target, event) {
            Chooser::Anyone
        } else if origin.contains(Origin::RETURNED) {
            Chooser::AnotherContract
        } else if origin.intersects(Origin::CALLER) {
            if is_view { Chooser::Anyone } else { Chooser::Role }
        } else if origin.intersects(Origin::LOOKED_UP) || facts.sources(call.target).any(is_updated) {
            Chooser::Role
        } else {
            Chooser::Deployer
        }
    }
}

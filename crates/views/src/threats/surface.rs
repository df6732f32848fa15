//! What one contract exposes: its entry points, assets and dependencies.

use std::collections::BTreeMap;

use miesc_findings::threats::{Access, Asset, AssetKind, Chooser, Dependency, Place, Threat};
use miesc_sema::ir::CallKind;
use miesc_sema::term::{Origin, TermId};
use miesc_sema::trace::{Call, EntryId, EntryKind, Event};
use miesc_sema::{Facts, effects, facts, naming};
use miesc_syntax::Loc;

use super::stride;
use crate::map::{self, Entry, Sheet};

/// All that the threat model keeps of a contract once its trace is gone.
pub struct Surface {
    pub(super) sheet: Sheet,
    pub(super) assets: Vec<Asset>,
    pub(super) dependencies: Vec<Dependency>,
    pub(super) threats: Vec<Threat>,
}

/// An entry point that can change state.
pub(super) struct Door {
    pub entry: EntryId,
    pub function: String,
    /// By the contract's own checks.
    pub access: Access,
    pub payable: bool,
    pub place: Place,
}

pub(super) struct Reader<'f> {
    pub facts: &'f Facts<'f, 'f>,
    pub name: String,
}

impl Surface {
    /// `None` for a library, an abstract contract or a mere base, which are seen in the contracts that use them.
    pub fn of(facts: &Facts) -> Option<Self> {
        let contract = facts.contract.filter(|&id| map::is_deployed(facts.model, id))?;
        let sheet = Sheet::of(facts, None)?;
        let reader = Reader { facts, name: facts.model[contract].name().to_string() };
        let doors: Vec<_> = super::doors(facts.model, &sheet).filter_map(|entry| reader.door(entry)).collect();
        let (assets, dependencies) = (reader.assets(&doors), reader.dependencies());
        Some(Self { assets, dependencies, threats: stride::of_contract(&reader, &doors), sheet })
    }
}

impl Reader<'_> {
    fn place(&self, loc: Loc) -> Place {
        Place::new(self.facts.model.project, loc)
    }

    fn place_of(&self, event: &Event) -> Place {
        self.place(effects::place_in_scope(self.facts, event).unwrap_or(event.loc))
    }

    fn door(&self, entry: &Entry) -> Option<Door> {
        let function = &self.facts.model[entry.function?];
        let callers = entry.changes().map(|step| step.callers.clone()).reduce(|a, b| a.or(&b));
        Some(Door {
            entry: entry.trace,
            function: entry.name.clone(),
            access: callers.as_ref().unwrap_or(&entry.callers).access(),
            payable: function.is_payable(),
            place: self.place(function.loc()),
        })
    }

    /// A function that is not payable has no `msg.value` to pass on.
    pub(super) fn payments(&self, door: &Door) -> impl Iterator<Item = (&Event, facts::Payment)> {
        let payable = door.payable;
        self.facts.payments_in(door.entry).filter(move |(_, payment)| payable || payment.amount != TermId::VALUE)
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
            for (event, payment) in self.payments(door) {
                let kind = if payment.asset == facts::Asset::Ether { AssetKind::Ether } else { AssetKind::Token };
                let mover = (payment.to != TermId::THIS).then_some(&door.function);
                note(kind, map::asset_name(facts, &payment), self.place_of(event), mover);
            }
            for (event, write) in facts.writes_in(door.entry) {
                if !map::moves_balance(facts, write) {
                    continue;
                }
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

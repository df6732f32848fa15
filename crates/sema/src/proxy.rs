//! Proxies, and the contracts that are written to run behind one.

use std::sync::LazyLock;

use crate::ir::{CallKind, Env};
use crate::model::{ContractId, Function};
use crate::term::{Origin, Term, TermId};
use crate::trace::{Call, EntryKind, Event, Write};
use crate::{Facts, Model, U256};
use miesc_syntax::Loc;
use miesc_syntax::ast::FunctionKind;

use crate::constant::{self, keccak};
use crate::natspec;

/// The slots of ERC-1967, ERC-1822 and ZeppelinOS, with what each holds.
static STANDARD_SLOTS: LazyLock<[(U256, &str); 6]> = LazyLock::new(|| {
    let erc1967 = |name| (keccak(format!("eip1967.proxy.{name}").as_bytes()) - U256::ONE, name);
    [
        erc1967("implementation"),
        erc1967("beacon"),
        erc1967("admin"),
        (keccak(b"PROXIABLE"), "implementation"),
        (keccak(b"org.zeppelinos.proxy.implementation"), "implementation"),
        (keccak(b"org.zeppelinos.proxy.admin"), "admin"),
    ]
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It treats its administrator differently from other callers.
    Transparent,
    /// It asks another contract for the implementation.
    Beacon,
    /// It picks the implementation by the selector.
    Diamond,
    /// It forwards every call. Any upgrade is up to the implementation, as in UUPS, or to a function of its own.
    Plain,
}

/// The part that a final contract plays in an upgradeable system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Proxy(Kind),
    /// `upgrades_itself` holds in UUPS.
    Implementation {
        upgrades_itself: bool,
    },
    Standalone,
}

/// A contract whose fallback hands the call on to other code.
pub struct Proxy<'f> {
    pub kind: Kind,
    pub event: &'f Event,
    pub call: &'f Call,
}

impl Part {
    pub(crate) fn of(facts: &Facts, contract: ContractId) -> Self {
        let upgrades_itself = upgrades_itself(facts);
        if upgrades_itself || is_written_for_proxy(facts.model, contract) {
            return Self::Implementation { upgrades_itself };
        }
        Proxy::of(facts).map_or(Self::Standalone, |proxy| Self::Proxy(proxy.kind))
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Transparent => "transparent proxy",
            Self::Beacon => "beacon proxy",
            Self::Diamond => "diamond",
            Self::Plain => "proxy",
        }
    }
}

impl<'f> Proxy<'f> {
    pub fn of(facts: &'f Facts) -> Option<Self> {
        let (terms, model) = (&facts.terms, facts.model);
        let fallback =
            facts.entries.iter().find(|it| it.function.is_some_and(|id| model[id].kind == FunctionKind::Fallback))?;
        let forwards = |(_, call): &(&Event, &Call)| {
            let is_raw = call.in_assembly || call.data.is_some_and(|data| terms[data] == Term::Env(Env::Data));
            call.kind == CallKind::Delegate && is_raw && call.target != TermId::THIS
        };
        let (event, call) = facts.calls_in(fallback.id).find(forwards)?;
        let is_selector = |id| matches!(terms[id], Term::Env(Env::Signature | Env::Data));
        let mut keys = facts.sources(call.target).flat_map(|place| terms.keys(place));
        let kind = if keys.any(|key| terms.ingredients(key).into_iter().any(is_selector)) {
            Kind::Diamond
        } else if facts.answers_in(call.target).next().is_some() {
            Kind::Beacon
        } else if facts.conditions(event.arm).any(|condition| terms.origin(condition).contains(Origin::SENDER)) {
            Kind::Transparent
        } else {
            Kind::Plain
        };
        Some(Self { kind, event, call })
    }

    /// The places that decide which code runs.
    fn pointers(&self, facts: &'f Facts) -> impl Iterator<Item = TermId> {
        let beacons = facts.answers_in(self.call.target).map(|(_, call)| call.target);
        beacons.chain([self.call.target]).flat_map(|address| facts.sources(address))
    }
}

/// What a standard slot of a proxy holds: `implementation`, `beacon` or `admin`.
pub fn standard_slot(facts: &Facts, place: TermId) -> Option<&'static str> {
    let Term::Slot { slot, transient: false } = facts.terms[facts.terms.root(place)] else { return None };
    let slot = constant::of_term(&facts.terms, slot)?;
    STANDARD_SLOTS.iter().find(|(standard, _)| *standard == slot).map(|&(_, name)| name)
}

/// The writes, after deployment, that change which code a proxy runs: in the proxy, its implementation or its beacon.
pub fn upgrades<'f>(facts: &'f Facts) -> Vec<(&'f Event, &'f Write)> {
    let mut pointers: Vec<_> = Proxy::of(facts).iter().flat_map(|proxy| proxy.pointers(facts)).collect();
    let beacon = facts.entries.iter().find(|entry| facts.name(entry.id) == "implementation");
    pointers.extend(beacon.and_then(|entry| facts.terms.loaded(entry.returned)));
    let is_pointer = |place| {
        matches!(standard_slot(facts, place), Some("implementation" | "beacon"))
            || pointers.iter().any(|&pointer| facts.may_alias(pointer, place))
    };
    facts
        .writes()
        .filter(|(event, write)| facts[event.entry].kind == EntryKind::External && is_pointer(write.place))
        .collect()
}

/// Whether it is the implementation of a UUPS proxy.
pub fn upgrades_itself(facts: &Facts) -> bool {
    Proxy::of(facts).is_none() && upgrades(facts).iter().any(|(_, write)| standard_slot(facts, write.place).is_some())
}

/// Whether its declarations show that a contract is an implementation.
pub fn is_written_for_proxy(model: &Model, contract: ContractId) -> bool {
    let own = Loc::new(model[contract].file, model[contract].ast.span);
    let is_sign = |function: &Function| function.initializer_modifier().is_some() || function.name() == "proxiableUUID";
    let shows = |&base: &ContractId| {
        model.is_initializable(base) || model[base].functions.iter().any(|&id| is_sign(&model[id]))
    };
    model[contract].linearization.iter().any(shows)
        || ["oz-upgrades", "oz-upgrades-from"].iter().any(|name| !natspec::tags(model, own, name).is_empty())
}

//! The roles behind the guards of a contract, by the names that its readers know.
//!
//! `sema` says that a step needs some role. This says which: one of several that share a mapping, say, or one that
//! another contract keeps.

use miesc_findings::threats;
use miesc_sema::facts::Access;
use miesc_sema::model::{Function, Type};
use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
use miesc_sema::trace::{ArmId, Call, EntryKind, Event, Write};
use miesc_sema::{Facts, U256};

use crate::{constant, proxy};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Role {
    pub name: String,
    pub keeper: Keeper,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeper {
    /// The contract's own storage.
    Place(TermId),
    /// Its code: a constant address, or the contract itself.
    Code,
    /// Another contract, which is asked through this interface.
    Other(String),
}

/// Who can take a step.
pub(crate) fn access(facts: &Facts, event: &Event) -> threats::Access {
    match facts.access(event) {
        Access::Role => threats::Access::Role,
        _ if facts.latch(event).is_some() => threats::Access::Once,
        Access::Signed => threats::Access::Signature,
        Access::Holder => threats::Access::Holder,
        _ if facts.unseen_guard(event.entry).is_some() => threats::Access::Unknown,
        Access::Anyone | Access::Claimed => threats::Access::Anyone,
    }
}

/// Who can make a function change something, given its changes. `None` if it changes nothing.
pub(crate) fn access_to(facts: &Facts, function: &Function, changes: &[&Event]) -> Option<threats::Access> {
    use threats::Access::{Anyone, Once};
    let least = changes.iter().map(|event| access(facts, event)).min().or(function.is_payable().then_some(Anyone))?;
    // The modifier of an initialiser keeps books of its own, outside the latch.
    Some(if least == Anyone && proxy::is_initializer(function) { Once } else { least })
}

/// The roles that a step asks for. Usually any one of them is enough.
pub fn required(facts: &Facts, arm: ArmId) -> Vec<Role> {
    let is_role = |condition, holds| facts.guard_of(condition, holds).access == Access::Role;
    let mut atoms = Vec::new();
    for condition in facts.conditions(arm).filter(|&condition| facts.guard_of(condition, true).access >= Access::Holder)
    {
        collect_atoms(facts, condition, true, &mut atoms);
    }
    let mut roles: Vec<_> = atoms
        .into_iter()
        .filter(|&(atom, holds)| is_role(atom, holds))
        .filter_map(|(atom, _)| in_atom(facts, atom))
        .collect();
    if roles.is_empty() && facts.guard(arm).access == Access::Role {
        // A call that returns nothing reverts for strangers.
        let checks = facts.calls().filter(|(event, call)| {
            call.read_only && call.returns.is_void() && facts.arms_around(arm).any(|it| it == event.arm)
        });
        roles.extend(checks.map(|(_, call)| asked(facts, call)));
    }
    roles.sort();
    roles.dedup();
    roles
}

fn collect_atoms(facts: &Facts, condition: TermId, holds: bool, out: &mut Vec<(TermId, bool)>) {
    for (atom, holds) in facts.terms.atoms(condition, holds) {
        match facts.terms[atom] {
            Term::Opaque(inner) => out.extend(facts.terms.atoms(inner, holds)),
            _ => out.push((atom, holds)),
        }
    }
}

fn in_atom(facts: &Facts, atom: TermId) -> Option<Role> {
    match facts.terms.operands_of(Op::Eq, atom) {
        Some((caller, account) | (account, caller)) if facts.is_caller(caller) => Some(of_account(facts, account)),
        _ => {
            let ingredients = facts.terms.ingredients(atom).into_iter();
            ingredients.filter(|&id| facts.terms.origin(id).contains(Origin::BY_SENDER)).find_map(|id| kept(facts, id))
        }
    }
}

fn of_account(facts: &Facts, account: TermId) -> Role {
    let in_code = |name| Role { name, keeper: Keeper::Code };
    match facts.terms.constant(account) {
        _ if account == TermId::THIS => in_code("itself".to_owned()),
        Some(address) => {
            in_code(constant_named(facts, address, Type::is_address).unwrap_or_else(|| format!("{address:#042x}")))
        }
        None if facts.terms.origin(account).contains(Origin::HASHED) => in_code("a derived address".to_owned()),
        None => facts
            .terms
            .ingredients(account)
            .into_iter()
            .find_map(|id| kept(facts, id))
            .unwrap_or_else(|| in_code(facts.show(account))),
    }
}

/// The role whose holder, or whose membership, a value is.
pub fn kept(facts: &Facts, value: TermId) -> Option<Role> {
    match facts.terms[value] {
        Term::Load(place) => Some(Role { name: place_name(facts, place), keeper: Keeper::Place(place) }),
        Term::Returned(call) => Some(asked(facts, facts[call].call()?)),
        _ => None,
    }
}

fn asked(facts: &Facts, call: &Call) -> Role {
    let named =
        call.args.iter().filter(|&&arg| facts.terms.sort(arg) != Sort::Address).find_map(|&arg| key_name(facts, arg));
    let name = named.unwrap_or_else(|| format!("{}()", call.name.as_deref().unwrap_or("call")));
    Role { name, keeper: Keeper::Other(interface(facts, call)) }
}

/// The type that a call is made through, or else its target.
pub fn interface(facts: &Facts, call: &Call) -> String {
    let model = facts.model;
    let stored = || match model[facts.terms.variable(facts.terms.loaded(call.target)?)?].ty {
        Type::Contract(contract) => Some(contract),
        _ => None,
    };
    let declared = call.declaration.and_then(|function| model[function].site.contract);
    stored()
        .or(declared)
        .map_or_else(|| account_name(facts, call.target), |contract| model[contract].name().to_string())
}

/// An address, briefly.
pub fn account_name(facts: &Facts, account: TermId) -> String {
    let named = |id: TermId| match facts.terms[id] {
        Term::Load(place) => Some(place_name(facts, place)),
        Term::Part(_, field) if matches!(facts.terms[field], Term::Field(_)) => Some(facts.show(field)),
        Term::Param(..) | Term::Env(_) => Some(facts.show(id)),
        Term::Returned(call) => Some(format!("{}()", facts[call].call()?.name.as_deref()?)),
        _ => None,
    };
    let constant = || constant_named(facts, facts.terms.constant(account)?, Type::is_address);
    constant()
        .or_else(|| facts.terms.ingredients(account).into_iter().find_map(named))
        .unwrap_or_else(|| "an address".to_owned())
}

/// A place by the constant that picks it from a mapping, or else by its variable and fields.
pub fn place_name(facts: &Facts, place: TermId) -> String {
    let terms = &facts.terms;
    if let Some(name) = proxy::standard_slot(facts, place) {
        return name.to_owned();
    }
    let stored_key = |key: TermId| terms.loaded(key).filter(|&source| terms.root(source) == terms.root(place));
    match terms
        .keys(place)
        .filter(|&key| key != TermId::ZERO || terms.keys(place).any(|it| terms.sort(it) == Sort::Address))
        .find_map(|key| key_name(facts, key))
    {
        Some(name) => name,
        None if let Some(admin) = terms.keys(place).find_map(stored_key) => {
            // Until it is set, the role that administers another is the one whose key is zero.
            let is_set = facts
                .writers(admin)
                .any(|(event, _)| facts[event.entry].kind == EntryKind::Deployment || facts.latch(event).is_some());
            key_name(facts, TermId::ZERO).filter(|_| !is_set).unwrap_or_else(|| "the role's admin".to_owned())
        }
        None => variable_name(facts, place),
    }
}

/// A place with its keys left out, as `accounts.debt`.
pub fn variable_name(facts: &Facts, place: TermId) -> String {
    let terms = &facts.terms;
    let name = |id: TermId| match terms[id] {
        Term::State(_) => Some(facts.show(id)),
        Term::Part(_, key) if matches!(terms[key], Term::Field(_)) => Some(facts.show(key)),
        _ => None,
    };
    let mut names: Vec<_> = terms.enclosing(place).filter_map(name).collect();
    names.reverse();
    match proxy::standard_slot(facts, place) {
        Some(name) => name.to_owned(),
        None if names.is_empty() => {
            slot_name(facts, terms.root(place)).unwrap_or_else(|| facts.show(terms.root(place)))
        }
        None => names.join("."),
    }
}

fn slot_name(facts: &Facts, place: TermId) -> Option<String> {
    let Term::Slot { slot, .. } = facts.terms[place] else { return None };
    let number = constant::of_term(&facts.terms, slot).filter(|number| number.bit_len() > 32)?;
    constant_named(facts, number, |_| true)
}

fn key_name(facts: &Facts, key: TermId) -> Option<String> {
    let value = constant::of_term(&facts.terms, key)?;
    // Any other text could act as markup where the name is shown.
    let is_name = |text: &&[u8]| {
        text.len() <= 64 && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
    };
    let text = || Some(constant::hashed_text(&facts.terms, key).filter(is_name)?.escape_ascii().to_string());
    constant_named(facts, value, |ty| *ty == Type::FixedBytes(32)).or_else(text)
}

fn constant_named(facts: &Facts, value: U256, fits: fn(&Type) -> bool) -> Option<String> {
    let model = facts.model;
    let mut constants =
        model.state_variables(facts.contract?).filter(|&id| model[id].is_constant() && fits(&model[id].ty));
    constants.find(|&id| constant::of_variable(model, id) == Some(value)).map(|id| model[id].name().to_string())
}

/// The writes after deployment that can give an account the role kept in a place.
pub fn grants<'f>(facts: &'f Facts, place: TermId) -> impl Iterator<Item = (&'f Event, &'f Write)> {
    let terms = &facts.terms;
    let differ = |(ours, theirs)| {
        constant::of_term(terms, ours).zip(constant::of_term(terms, theirs)).is_some_and(|(a, b)| a != b)
    };
    facts.updaters(place).filter(move |(_, write)| {
        write.value != TermId::ZERO && !terms.keys(place).zip(terms.keys(write.place)).any(differ)
    })
}

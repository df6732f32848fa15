//! The roles behind the guards of a contract, by the names that its readers know.
//!
//! [`Facts::access`] says that a step needs some role. This says which: one of several that share a mapping, say, or
//! one that another contract keeps.

use crate::facts::Access;
use crate::model::Type;
use crate::naming::{constant_named, interface, key_name, place_name};
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{ArmId, Call, Event, Write};
use crate::{Facts, constant};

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

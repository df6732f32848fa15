//! Accounts and places in storage, by the names that the source gives them.

use crate::model::Type;
use crate::term::{Sort, Term, TermId};
use crate::trace::{Call, EntryKind};
use crate::{Facts, U256, constant, proxy};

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

pub(crate) fn key_name(facts: &Facts, key: TermId) -> Option<String> {
    let value = constant::of_term(&facts.terms, key)?;
    // Any other text could act as markup where the name is shown.
    let is_name = |text: &&[u8]| {
        text.len() <= 64 && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
    };
    let text = || Some(constant::hashed_text(&facts.terms, key).filter(is_name)?.escape_ascii().to_string());
    constant_named(facts, value, |ty| *ty == Type::FixedBytes(32)).or_else(text)
}

pub(crate) fn constant_named(facts: &Facts, value: U256, fits: fn(&Type) -> bool) -> Option<String> {
    let model = facts.model;
    let mut constants =
        model.state_variables(facts.contract?).filter(|&id| model[id].is_constant() && fits(&model[id].ty));
    constants.find(|&id| constant::of_variable(model, id) == Some(value)).map(|id| model[id].name().to_string())
}

use miesc_sema::constant;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "type-hash-mismatch",
    weakness: "wrong-signed-type",
    explanation: "Reports an EIP-712 hash that does not follow the type string which it starts with.\n\n\
        It has another number of values, a value of another type, or a string, bytes or array that is not hashed first. \
        Or the type string is not canonical. Wallets then sign another digest, and no honest signature is accepted.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for event in &facts.events {
        let EventKind::Compute(hash) = event.kind else { continue };
        let Term::Apply(Builtin::Hash, hashed) = &facts.terms[hash] else { continue };
        let Some(Term::Apply(Builtin::Encode, words)) = hashed.first().map(|&it| &facts.terms[it]) else { continue };
        let Some((name, fields, rest)) = words.first().and_then(|&it| type_string(facts, it)).and_then(parse) else {
            continue;
        };
        if let Some(fault) = fault_in_type(&fields, rest).or_else(|| fault_in_values(facts, &fields, &words[1..])) {
            out.step(facts, event, format!("this hash of `{name}` is not the one that wallets sign: {fault}"));
        }
    }
}

/// The text of `keccak256("Order(address maker,uint256 amount)")`, also if deployment stores that in a variable.
fn type_string<'f>(facts: &'f Facts, hash: TermId) -> Option<&'f str> {
    let stored = facts.terms.loaded(hash).and_then(|place| facts.writers(place).next()).map(|(_, write)| write.value);
    str::from_utf8(constant::hashed_text(&facts.terms, stored.unwrap_or(hash))?).ok()
}

/// The type's name, its fields as `address maker`, and the types that follow. `None` for a function's signature.
fn parse(text: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (name, rest) = text.split_once('(')?;
    let (fields, rest) = rest.split_once(')')?;
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_()[], ".contains(&byte));
    (is_plain && fields.split(',').all(|it| it.trim().contains(' '))).then(|| (name, fields.split(',').collect(), rest))
}

fn type_of(field: &str) -> &str {
    field.split_whitespace().next().unwrap_or_default()
}

fn fault_in_type(fields: &[&str], later_types: &str) -> Option<String> {
    fields.iter().find_map(|field| match type_of(field).split('[').next()? {
        _ if field.trim() != *field => Some("the type string has a space beside a comma".to_owned()),
        alias @ ("uint" | "int") => Some(format!("the type string has `{alias}` for `{alias}256`")),
        record if record.starts_with(char::is_uppercase) && !later_types.contains(&format!("{record}(")) => {
            Some(format!("the type string does not define `{record}`"))
        }
        _ => None,
    })
}

fn fault_in_values(facts: &Facts, fields: &[&str], values: &[TermId]) -> Option<String> {
    let sorts = || values.iter().map(|&value| facts.terms.sort(value));
    // A struct is encoded as all of its fields.
    if sorts().any(|sort| sort == Sort::Aggregate) {
        return None;
    }
    if fields.len() != values.len() {
        return Some(format!("the type has {} fields, and {} values are encoded", fields.len(), values.len()));
    }
    fields.iter().zip(sorts()).find_map(|(field, sort)| match (type_of(field), sort) {
        (ty, Sort::Sequence) if matches!(ty, "string" | "bytes") || ty.ends_with(']') => {
            Some(format!("`{field}` is encoded as it is, and not by its hash"))
        }
        (ty, Sort::Address) if ty.starts_with("uint") => Some(format!("an address is encoded for `{field}`")),
        _ => None,
    })
}

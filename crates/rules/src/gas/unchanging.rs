//! Variables in storage that never change, and could be in the code.

use std::collections::BTreeMap;

use super::price::COLD_READ;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mutability {
    Constant,
    Immutable,
}

/// What a variable could be, as far as one contract is concerned.
pub(crate) type Verdict = (VariableId, Option<Mutability>);

pub(crate) fn verdicts(facts: &Facts) -> Vec<Verdict> {
    let (model, Some(contract)) = (facts.model, facts.contract) else { return Vec::new() };
    let is_open_to_others = proxy::is_written_for_proxy(model, contract)
        || facts.calls().any(|(_, call)| call.kind == CallKind::Delegate)
        || facts.writes().any(|(_, write)| matches!(facts.terms[write.place], Term::Slot { transient: false, .. }));
    let is_whole = facts.complete_contract().is_some();
    let stored = model.state_variables(contract).filter(|&id| model[id].ast.storage == ast::Storage::Persistent);
    let verdict = |id| {
        let place = facts.terms.find(&Term::State(id))?;
        let is_updated = is_open_to_others || facts.updaters(place).next().is_some();
        // Of a base, only that a variable does change is certain.
        match (is_updated, is_whole) {
            (false, true) => Some((id, judge(facts, id, place))),
            (false, false) if model.is_base(contract) => None,
            _ => Some((id, None)),
        }
    };
    stored.filter_map(verdict).collect()
}

fn judge(facts: &Facts, id: VariableId, place: TermId) -> Option<Mutability> {
    let (model, variable) = (facts.model, &facts.model[id]);
    let in_deployment = |event: &Event| facts[event.entry].kind == EntryKind::Deployment;
    let is_read = variable.is_public() || facts.readers(place).any(|(event, _)| !in_deployment(event));
    let &[(event, _)] = facts.writers(place).collect::<Vec<_>>().as_slice() else { return None };
    let is_literal = |value: &ast::Expr| {
        matches!(value.kind, ast::ExprKind::Bool(_) | ast::ExprKind::String(_))
            || miesc_sema::constant::of_expr(model, variable.site, value).is_some()
    };
    let is_value = !variable.ty.is_reference() && !matches!(variable.ty, Type::Function { .. } | Type::Unknown);
    let writer = facts[event.frame].function;
    let in_own_constructor =
        writer.is_none() || writer == variable.site.contract.and_then(|contract| model.constructor(contract));
    // Until 0.8.21 an immutable had to be set unconditionally, and could not be read freely during deployment.
    let is_plain = event.arm == facts[event.entry].root
        && event.repeat.is_none()
        && !facts.readers(place).any(|(event, _)| in_deployment(event));
    let file = model[facts.contract?].file;
    let names_slot = |&base: &ContractId| {
        let text = model.text(Loc::new(model[base].file, model[base].ast.span));
        [".slot", "_slot"].iter().any(|suffix| text.contains(&format!("{}{suffix}", variable.name())))
    };
    if !is_read || model[facts.contract?].linearization.iter().any(names_slot) {
        None
    } else if variable.ast.value.as_ref().is_some_and(is_literal) && (is_value || variable.ty == Type::String) {
        Some(Mutability::Constant)
    } else {
        (is_value
            && in_own_constructor
            && !model.predates(variable.site.file, 6, 5)
            && (is_plain || !model.predates(file, 8, 21)))
        .then_some(Mutability::Immutable)
    }
}

/// Reports the variables for which every contract that has them allows the change.
pub(super) fn advise(model: &Model, verdicts: &[Verdict], wanted: Mutability, out: &mut Sink) {
    let mut agreed = BTreeMap::new();
    for &(variable, verdict) in verdicts {
        agreed.entry(variable).and_modify(|known: &mut Option<_>| *known = known.and(verdict)).or_insert(verdict);
    }
    let keyword = if wanted == Mutability::Constant { "constant" } else { "immutable" };
    for (id, _) in agreed.into_iter().filter(|&(_, verdict)| verdict == Some(wanted)) {
        let message = format!(
            "`{}` never changes; as `{keyword}` it saves up to {COLD_READ} gas in each transaction that reads it",
            model[id].name()
        );
        out.at(model[id].loc(), message);
    }
}

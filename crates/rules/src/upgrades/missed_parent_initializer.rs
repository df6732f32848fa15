use super::annotations::{contract_allows, function_allows};
use super::implementation;
use super::initializers::initializers;
use super::parents::does_work;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missed-parent-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports a base contract whose initialiser no initialiser of the implementation calls.\n\n\
        It is Low when the base only sets constants, when its state is set up in another way, or when the \
        implementation has no initialiser at all, as a later version may not.\n\n\
        It lets pass empty initialisers, and a contract that has only a `reinitializer`.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let (model, Some(contract)) = (facts.model, implementation(facts)) else { return };
    let initializers = initializers(facts);
    let first = initializers.iter().find(|it| it.function.initializer_modifier() != Some("reinitializer"));
    let is_allowed = match first {
        Some(first) => {
            function_allows(model, first.function.id, "missing-initializer-call")
                || contract_allows(model, contract.id, "missing-initializer-call")
        }
        None => !initializers.is_empty() || contract_allows(model, contract.id, "missing-initializer"),
    };
    if is_allowed || !contract.missing_bases.is_empty() {
        return;
    }
    let run: Vec<_> = facts.frames.iter().filter_map(|frame| frame.function).collect();
    let mut skipped = Vec::new();
    for base in contract.linearization[1..].iter().rev().map(|&base| &model[base]) {
        let own: Vec<_> = base.functions.iter().copied().filter(|&id| does_work(model, id)).collect();
        let is_reached = |id: &FunctionId| run.contains(id);
        let Some(&initializer) = own.first().filter(|_| !own.iter().any(is_reached)) else { continue };
        let in_base = |event| facts.callers(event).any(|id| model[id].site.contract == Some(base.id));
        let is_set_otherwise =
            initializers.iter().any(|it| facts.writes_in(it.entry.id).any(|(event, _)| in_base(event)));
        let matters = !is_set_otherwise && first.is_some() && !own.iter().all(|&id| sets_only_constants(model, id));
        skipped.push((matters, base, initializer));
    }
    skipped.sort_by_key(|&(matters, ..)| !matters);
    let Some(&(matters, ..)) = skipped.first() else { return };
    let names: Vec<_> = skipped.iter().map(|(_, base, _)| format!("`{}`", base.name())).collect();
    let loc = first.map_or(contract.name_loc(), |first| first.header);
    out.at(loc, format!("`{}` never calls the initialiser of {}", contract.name(), names.join(", ")))
        .severity(if matters { Medium } else { Low })
        .list(skipped.iter().map(|&(_, _, id)| (model[id].header(), "this is never run".to_owned())));
}

fn sets_only_constants(model: &Model, function: FunctionId) -> bool {
    let is_constant = |value: &ir::Expr| match value.kind {
        ir::ExprKind::State(id) => model[id].is_constant(),
        ref kind => matches!(kind, ir::ExprKind::Const(_)),
    };
    model.body(function).main.block.iter().all(|stmt| match &stmt.kind {
        ir::StmtKind::Eval(ir::Expr { kind: ir::ExprKind::Assign { value, .. }, .. }) => is_constant(value),
        kind => matches!(kind, ir::StmtKind::Declare(..)),
    })
}

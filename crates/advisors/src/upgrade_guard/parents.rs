//! The initialisers of base contracts, which the compiler does not call or order as it does constructors.

use super::initializers::{functions_run, is_initializer};
use super::{callers, contract_allows, function_allows};
use crate::prelude::*;

const MISSED: Check = Check {
    name: "missed-parent-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports a base contract whose initialiser no initialiser of the implementation calls.\n\n\
        It is Low when the base only sets constants, when its state is set up in another way, or when the \
        implementation has no initialiser at all, as a later version may not.\n\n\
        It lets pass empty initialisers, and a contract that has only a `reinitializer`.",
};

const REPEATED: Check = Check {
    name: "repeated-parent-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports an initialiser that runs a base contract's initialiser twice.",
};

const MISORDERED: Check = Check {
    name: "misordered-parent-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports base initialisers that run in another order than their constructors would.",
};

pub(super) const CHECKS: &[Check] = &[MISSED, REPEATED, MISORDERED];

pub(super) fn check(facts: &Facts, contract: &Contract) -> Vec<Observation> {
    let model = facts.model;
    let initializers: Vec<_> =
        entry_points(facts).filter(|&(entry, function)| is_initializer(facts, entry, function)).collect();
    let mut found = missed(facts, contract, &initializers);
    for &(entry, function) in &initializers {
        let header = own_place(model, contract, function.header());
        let mut run = functions_run(facts, entry);
        run.retain(|&id| id != function.id && model[id].site.contract != Some(contract.id) && does_work(model, id));
        let is_unconditional = |id| {
            facts.writes_in(entry.id).all(|(event, _)| {
                facts.arms_around(event.arm).nth(1).is_none() || callers(facts, event).all(|it| it != id)
            })
        };
        let twice = run.iter().enumerate().find(|&(index, id)| run[..index].contains(id) && is_unconditional(*id));
        let rank =
            |id: FunctionId| contract.linearization.iter().position(|&base| Some(base) == model[id].site.contract);
        // An initialiser that calls its own bases' first is entered before them.
        let is_nested = |outer: FunctionId, inner: FunctionId| {
            facts
                .writes_in(entry.id)
                .any(|(event, _)| [outer, inner].iter().all(|id| callers(facts, event).any(|it| it == *id)))
        };
        let swapped = run.windows(2).find(|pair| rank(pair[0]) < rank(pair[1]) && !is_nested(pair[0], pair[1]));
        if let Some((_, &id)) = twice.filter(|_| !function_allows(model, function.id, "duplicate-initializer-call")) {
            let message = format!("`{}` runs `{}` twice", function.name(), model[id].name());
            found.push(
                observation(&REPEATED, header, message)
                    .with_severity(Low)
                    .with_related(model[id].header(), "it is declared here"),
            );
        } else if let Some(&[early, late]) =
            swapped.filter(|_| twice.is_none() && !function_allows(model, function.id, "incorrect-initializer-order"))
        {
            let message = format!(
                "`{}` runs `{}` before `{}`, against the order of inheritance",
                function.name(),
                model[early].name(),
                model[late].name()
            );
            found.push(observation(&MISORDERED, header, message).with_severity(Informational));
        }
    }
    found
}

fn missed(facts: &Facts, contract: &Contract, initializers: &[(&Entry, &Function)]) -> Vec<Observation> {
    let model = facts.model;
    let first =
        initializers.iter().map(|(_, it)| it).find(|it| proxy::initializer_modifier(it) != Some("reinitializer"));
    let is_allowed = match first {
        Some(first) => {
            function_allows(model, first.id, "missing-initializer-call")
                || contract_allows(model, contract.id, "missing-initializer-call")
        }
        None => !initializers.is_empty() || contract_allows(model, contract.id, "missing-initializer"),
    };
    if is_allowed || !contract.missing_bases.is_empty() {
        return Vec::new();
    }
    let run: Vec<_> = facts.frames.iter().filter_map(|frame| frame.function).collect();
    let mut skipped = Vec::new();
    for base in contract.linearization[1..].iter().rev().map(|&base| &model[base]) {
        let own: Vec<_> = base.functions.iter().copied().filter(|&id| does_work(model, id)).collect();
        let is_reached = |id: &FunctionId| run.contains(id);
        let Some(&initializer) = own.first().filter(|_| !own.iter().any(is_reached)) else { continue };
        let in_base = |event| callers(facts, event).any(|id| model[id].site.contract == Some(base.id));
        let is_set_otherwise =
            initializers.iter().any(|(entry, _)| facts.writes_in(entry.id).any(|(event, _)| in_base(event)));
        let matters = !is_set_otherwise && first.is_some() && !own.iter().all(|&id| sets_only_constants(model, id));
        skipped.push((matters, base, initializer));
    }
    skipped.sort_by_key(|&(matters, ..)| !matters);
    let Some(&(matters, ..)) = skipped.first() else { return Vec::new() };
    let names: Vec<_> = skipped.iter().map(|(_, base, _)| format!("`{}`", base.name())).collect();
    let loc = first.map_or(contract.name_loc(), |first| own_place(model, contract, first.header()));
    let report =
        observation(&MISSED, loc, format!("`{}` never calls the initialiser of {}", contract.name(), names.join(", ")));
    let related = skipped.iter().map(|&(_, _, id)| (model[id].header(), "this is never run".to_owned())).collect();
    vec![Observation { related, ..report.with_severity(if matters { Medium } else { Low }) }]
}

/// Whether a function is an initialiser that does more than call others.
fn does_work(model: &Model, function: FunctionId) -> bool {
    let delegates = |stmt: &ir::Stmt| match &stmt.kind {
        ir::StmtKind::Eval(ir::Expr {
            kind: ir::ExprKind::Internal(ir::Callee::Virtual(id) | ir::Callee::Static(id) | ir::Callee::Super(id), _),
            ..
        }) => proxy::is_initializer(&model[*id]),
        _ => false,
    };
    proxy::initializer_modifier(&model[function]).is_some_and(|name| name != "reinitializer")
        && !model.body(function).main.block.iter().all(delegates)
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

use miesc_sema::ir::{Callee, ExprKind};
use miesc_sema::model::Symbol;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "inheritance-order",
    weakness: "inheritance-order",
    explanation: "Reports a function that two unrelated bases both implement, where their order silently picks one.\n\n\
        From Solidity 0.6 on the compiler demands an override. It lets pass a winner that calls `super`.",
    confidence: 0.6,
    query: Query::Declarations(check),
};

const CALLS_SUPER: Exception = Exception::proved("calls-super", "the function that wins calls `super`");

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    if contract.ast.bases.len() < 2 || !model.predates(contract.file, 6, 0) {
        return;
    }
    for winner in model.effective_functions(contract.id).into_iter().map(|id| &model[id]) {
        let Some(home) = winner.site.contract.filter(|&home| home != contract.id) else { continue };
        let is_rival = |other: &&Function| {
            other.params == winner.params
                && other.ast.body.is_some()
                && other.site.contract.is_some_and(|base| !model.inherits(home, base))
        };
        let members = model.members(contract.id, winner.name());
        let Some(loser) = members.iter().filter_map(Symbol::function).map(|id| &model[id]).find(is_rival) else {
            continue;
        };
        if out.lets_pass_at(contract.name_loc(), calls_super(model, winner).then_some(CALLS_SUPER)) {
            continue;
        }
        let (heir, function, base) = (contract.name(), winner.name(), model[home].name());
        out.at(
            contract.name_loc(),
            format!("`{heir}` inherits two `{function}`, and the order of its bases picks that of `{base}`"),
        )
        .note_at(loser.header(), "this one never runs")
        .note_at(winner.header(), "this one runs");
    }
}

fn calls_super(model: &Model, function: &Function) -> bool {
    model.body(function.id).exprs().iter().any(|expr| matches!(expr.kind, ExprKind::Internal(Callee::Super(_), _)))
}

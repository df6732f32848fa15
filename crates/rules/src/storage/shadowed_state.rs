use miesc_sema::ir::ExprKind;
use miesc_sema::model::{Symbol, Variable};
use miesc_syntax::ast::Visibility;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "shadowed-state",
    weakness: "shadowed-state",
    explanation: "Reports a state variable with the name of one that the contract inherits.\n\n\
        Before Solidity 0.6 that makes two variables. It is Medium when the base's code uses its own, and so never \
        sees what the heir stores.",
    confidence: 0.75,
    query: Query::Declarations(check),
};

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    for variable in contract.variables.iter().map(|&id| &model[id]) {
        let inherited = model.members(contract.id, variable.name()).into_iter().find_map(|symbol| match symbol {
            Symbol::Variable(id)
                if model[id].site != variable.site && model[id].ast.visibility != Some(Visibility::Private) =>
            {
                Some(&model[id])
            }
            _ => None,
        });
        if let Some(hidden) = inherited {
            out.at(
                variable.loc(),
                format!("`{}` is a second variable, which the code of the base contract does not see", variable.name()),
            )
            .severity(if is_used_by_its_contract(model, hidden) { Medium } else { Low })
            .note_at(hidden.loc(), "the first is declared here");
        }
    }
}

fn is_used_by_its_contract(model: &Model, variable: &Variable) -> bool {
    let mut functions = variable.site.contract.iter().flat_map(|&contract| &model[contract].functions);
    functions.any(|&id| {
        model.body(id).exprs().iter().any(|expr| matches!(expr.kind, ExprKind::State(used) if used == variable.id))
    })
}

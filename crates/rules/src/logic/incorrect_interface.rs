use miesc_sema::model::Symbol;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incorrect-interface",
    weakness: "incorrect-interface",
    explanation: "Reports a token whose `transfer`, `transferFrom` or `approve` does not return the `bool` of ERC-20.\n\n\
        Callers that were compiled against the standard revert on it.",
    confidence: 0.85,
    query: Query::Declarations(check),
};

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    let has = |name| {
        model
            .members(contract.id, name)
            .iter()
            .any(|symbol| matches!(symbol, Symbol::Function(_) | Symbol::Variable(_)))
    };
    if !has("balanceOf") || !has("totalSupply") || has("ownerOf") {
        return;
    }
    for function in contract.functions.iter().map(|&id| &model[id]).filter(|it| it.is_entry() && it.ast.body.is_some())
    {
        let is_standard = matches!(
            (function.name(), function.params.as_slice()),
            ("transfer" | "approve", [Type::Address, Type::Int(_)])
                | ("transferFrom", [Type::Address, Type::Address, Type::Int(_)])
        );
        if is_standard && function.returns != [Type::Bool] {
            out.at(function.header(), format!("`{}` does not return `bool`, as ERC-20 requires", function.name()));
        }
    }
}

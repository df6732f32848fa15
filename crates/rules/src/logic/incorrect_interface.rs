use miesc_sema::interfaces::{OWNER_OF, StandardFunction};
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
    if !has(erc20::BALANCE_OF.name) || !has(erc20::TOTAL_SUPPLY.name) || has(OWNER_OF.name) {
        return;
    }
    for function in contract.functions.iter().map(|&id| &model[id]).filter(|it| it.is_entry() && it.ast.body.is_some())
    {
        let is_standard = erc20::ACTIONS.iter().any(|action| implements(function, action));
        if is_standard && function.returns != [Type::Bool] {
            out.at(function.header(), format!("`{}` does not return `bool`, as ERC-20 requires", function.name()));
        }
    }
}

/// An amount of any width counts.
fn implements(function: &Function, standard: &StandardFunction) -> bool {
    let fits =
        |(ty, &name): (&Type, &&str)| matches!((ty, name), (Type::Address, "address") | (Type::Int(_), "uint256"));
    function.name() == standard.name
        && function.params.len() == standard.params.len()
        && function.params.iter().zip(standard.params).all(fits)
}

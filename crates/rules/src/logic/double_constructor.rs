use miesc_syntax::ast::FunctionKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "double-constructor",
    weakness: "compiler-bug",
    explanation: "Reports a contract with both a `constructor` and a function of the contract's name.\n\n\
        Solidity 0.4.22 accepts that, and runs only one of them.",
    confidence: 0.95,
    query: Query::Declarations(check),
};

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    let mut constructors =
        contract.functions.iter().map(|&id| &model[id]).filter(|it| it.kind == FunctionKind::Constructor);
    if let (Some(first), Some(second)) = (constructors.next(), constructors.next()) {
        out.at(second.header(), format!("`{}` has two constructors, and only one of them runs", contract.name()))
            .note_at(first.header(), "this is the other");
    }
}

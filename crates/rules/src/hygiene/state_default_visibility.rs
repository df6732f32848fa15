use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "state-default-visibility",
    weakness: "state-default-visibility",
    explanation: "Reports a state variable that states no visibility.",
    confidence: 0.95,
    query: Query::Declarations(check),
};

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    for variable in
        contract.variables.iter().map(|&id| &model[id]).filter(|it| it.ast.visibility.is_none() && !it.is_constant())
    {
        out.at(variable.loc(), format!("`{}` states no visibility, and so is internal", variable.name()));
    }
}

use miesc_sema::model::Symbol;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "shadowed-name",
    weakness: "shadowed-name",
    explanation: "Reports a local variable or a named result that hides a state variable.\n\n\
        An assignment that was meant for the state variable goes to the local one.",
    confidence: 0.6,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for local in code.body.locals.iter().skip(code.body.main.params.len()).filter(|local| !local.name.is_empty()) {
        let members = code.function.site.contract.map(|contract| code.model.members(contract, &local.name));
        if let Some(&Symbol::Variable(hidden)) = members.unwrap_or_default().first()
            && (code.model[hidden].site == code.function.site
                || code.model[hidden].ast.visibility != Some(miesc_syntax::ast::Visibility::Private))
        {
            out.at(code.loc(local.span), format!("`{}` hides the state variable of that name", local.name))
                .note_at(code.model[hidden].loc(), "the state variable is declared here");
        }
    }
}

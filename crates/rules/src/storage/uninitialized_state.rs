use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "uninitialized-state",
    weakness: "uninitialized-state",
    explanation: "Reports a state variable that is used and never set.\n\n\
        It is Medium when the zero is called, paid or divided by, and Low otherwise.\n\n\
        It lets pass abstract and inherited contracts, and contracts that delegate or write to numbered slots.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let Some(contract) = facts.complete_contract() else { return };
    let writes_blindly = |event: &Event| match &event.kind {
        EventKind::Call(call) => call.kind == CallKind::Delegate,
        EventKind::Write(write) => terms.variable(write.place).is_none(),
        EventKind::Compute(term) => matches!(terms[*term], Term::Unknown(..)),
        _ => false,
    };
    if facts.events.iter().any(writes_blindly) {
        return;
    }
    for variable in facts.model.state_variables(contract.id).map(|id| &facts.model[id]) {
        let Some(place) = terms
            .find(&Term::State(variable.id))
            .filter(|&place| facts.writers(place).next().is_none() && variable.ast.value.is_none())
        else {
            continue;
        };
        let Some((read, _)) = facts.readers(place).find(|(read, _)| facts[read.entry].kind == EntryKind::External)
        else {
            continue;
        };
        let is_it = |term| terms.loaded(term) == Some(place);
        let breaks = |event: &&Event| match &event.kind {
            EventKind::Call(call) => is_it(call.target) || call.payment().is_some_and(|payment| is_it(payment.to)),
            EventKind::Arithmetic(operation) => operation.op == Op::Div && is_it(operation.right),
            _ => false,
        };
        let harm = facts.events.iter().find(breaks);
        out.at(
            variable.loc(),
            format!("`{}` is never set in `{}`, so it is always zero", variable.name(), contract.name()),
        )
        .severity(if harm.is_some() { Medium } else { Low })
        .note(facts, harm.unwrap_or(read), "it is used here");
    }
}

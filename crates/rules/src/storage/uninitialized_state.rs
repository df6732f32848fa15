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

const MAY_BE_SET_UNSEEN: Exception = Exception::proved(
    "may-be-set-unseen",
    "the contract delegates, writes to numbered slots or runs code whose source is missing",
);

fn check(facts: &Facts, out: &mut Sink) {
    let Some(contract) = facts.complete_contract() else { return };
    let exception = facts.events.iter().any(|event| may_write_anywhere(facts, event)).then_some(MAY_BE_SET_UNSEEN);
    for variable in facts.model.state_variables(contract.id).map(|id| &facts.model[id]) {
        let Some(place) = facts.terms.find(&Term::State(variable.id)) else { continue };
        if variable.ast.value.is_some() || facts.writers(place).next().is_some() {
            continue;
        }
        let mut reads = facts.readers(place).map(|(read, _)| read);
        let Some(read) = reads.find(|read| facts[read.entry].kind == EntryKind::External) else { continue };
        if out.lets_pass_at(variable.loc(), exception) {
            continue;
        }
        let harm = facts.events.iter().find(|event| breaks_on_zero(facts, event, place));
        out.at(
            variable.loc(),
            format!("`{}` is never set in `{}`, so it is always zero", variable.name(), contract.name()),
        )
        .severity(if harm.is_some() { Medium } else { Low })
        .note(facts, harm.unwrap_or(read), "it is used here");
    }
}

fn may_write_anywhere(facts: &Facts, event: &Event) -> bool {
    match &event.kind {
        EventKind::Call(call) => call.kind == CallKind::Delegate,
        EventKind::Write(write) => facts.terms.variable(write.place).is_none(),
        EventKind::Compute(term) => matches!(facts.terms[*term], Term::Unknown(..)),
        _ => false,
    }
}

/// `till.transfer(price)`, `token.transfer(till, price)` or `total / parts`
fn breaks_on_zero(facts: &Facts, event: &Event, place: TermId) -> bool {
    let is_unset = |term| facts.terms.loaded(term) == Some(place);
    match &event.kind {
        EventKind::Call(call) => is_unset(call.target) || call.payment().is_some_and(|payment| is_unset(payment.to)),
        EventKind::Arithmetic(operation) => operation.op == Op::Div && is_unset(operation.right),
        _ => false,
    }
}

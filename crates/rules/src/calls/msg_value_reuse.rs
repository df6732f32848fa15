use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "msg-value-reuse",
    weakness: "msg-value-reuse",
    explanation: "Reports one `msg.value` that is counted several times.\n\n\
        Each round of a loop credits, sends or demands the whole of it, or a payable function delegates to the \
        contract itself in a loop while another function credits `msg.value`.\n\n\
        It lets pass a loop that divides `msg.value` or compares it with a running total.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let is_payable =
        |event: &Event| facts[event.entry].function.is_some_and(|function| facts.model[function].is_payable());
    for event in
        facts.events.iter().filter(|event| event.repeat.is_some() && is_payable(event) && repeats(facts, event))
    {
        let function = facts.name(event.entry);
        if counts_value(facts, event) {
            out.call(facts, event, format!("each round of the loop in `{function}` counts the same `msg.value` again"))
                .if_open(facts, event, High);
        } else if event.call().is_some_and(|call| call.kind == CallKind::Delegate && call.target == TermId::THIS)
            && !facts.literals(event.arm).iter().any(|&(atom, _)| facts.origin(atom) == Origin::VALUE)
            && let Some((credit, _)) =
                facts.writes().find(|(credit, _)| facts.is_open(credit) && counts_value(facts, credit))
        {
            out.call(
                facts,
                event,
                format!("`{function}` lets one `msg.value` be credited by `{}` many times", facts.name(credit.entry)),
            )
            .if_open(facts, event, High)
            .note(facts, credit, "`msg.value` is credited here");
        }
    }
}

/// A step that is followed by `break` or `return`, or is taken for one matching entry, happens once.
fn repeats(facts: &Facts, event: &Event) -> bool {
    let is_match =
        |atom| facts.terms.operands_of(Op::Eq, atom).is_some_and(|(_, other)| facts.terms.constant(other).is_none());
    let picks_entry = |arm: ArmId| facts.terms.search(facts[arm].condition, &mut |atom| is_match(atom)).is_some();
    facts
        .loops_around(event)
        .any(|repeat| !facts.arms_around(event.arm).take_while(|&arm| arm != repeat.arm).any(picks_entry))
}

fn counts_value(facts: &Facts, event: &Event) -> bool {
    let terms = &facts.terms;
    match &event.kind {
        EventKind::Write(write) => {
            terms.operands_of(Op::Add, write.value).is_some_and(|(a, b)| a == TermId::VALUE || b == TermId::VALUE)
        }
        EventKind::Call(call) => call.value == Some(TermId::VALUE),
        EventKind::Condition(condition, Test::Require) => {
            let mut literals = Vec::new();
            terms.literals(*condition, true, &mut literals);
            let is_total =
                |price| terms.ingredients(price).into_iter().any(|id| matches!(terms[id], Term::Varying(..)));
            literals.into_iter().any(|(atom, holds)| match (&terms[atom], holds) {
                (&Term::Binary(Op::Eq, TermId::VALUE, price), true)
                | (&Term::Binary(Op::Lt, TermId::VALUE, price), false) => price != TermId::ZERO && !is_total(price),
                _ => false,
            })
        }
        _ => false,
    }
}

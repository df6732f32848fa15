use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "untrusted-delegatecall",
    weakness: "untrusted-delegatecall",
    explanation: "Reports a `delegatecall` to code that an outsider picks.\n\n\
        It is Medium when the code is fixed but anyone picks the function, in a contract that keeps state and has \
        functions of its own: every function of the callee can then overwrite that state.\n\n\
        It lets pass a call to the contract itself, and a proxy.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(event, call)| call.kind == CallKind::Delegate && facts.is_open(event)) {
        // A call that has to fail leaves no mark.
        if call.success.is_some_and(|success| facts.literals(event.arm).contains(&(success, false))) {
            continue;
        }
        let (function, callee) = (facts.name(event.entry), facts.show(call.target));
        if facts.is_outsider(call.target, event)
            && facts.access(event) < Access::Signed
            && !facts.checks_signature(event.entry)
            && !is_borrowed_code(facts, event)
        {
            out.call(facts, event, format!("`{function}` runs the code of `{callee}`, which an outsider picks, with full control of this contract")).if_open(facts, event, High);
        } else if facts.is_unguarded(event) && facts.name(event.entry) == "fallback" && forwards_anything(facts, call) {
            out.call(
                facts,
                event,
                format!("`{function}` lets anyone run any function of `{callee}` on this contract's storage"),
            )
            .if_open(facts, event, Medium)
            .doubt(0.6);
        }
    }
}

/// A contract with no state that refuses to run as itself. Whoever delegates to it does the guarding.
fn is_borrowed_code(facts: &Facts, event: &Event) -> bool {
    let is_elsewhere = |&(atom, holds): &(TermId, bool)| {
        !holds && facts.terms.operands_of(Op::Eq, atom).is_some_and(|(this, _)| this == TermId::THIS)
    };
    facts.literals(event.arm).iter().any(is_elsewhere) && !has_own_state(facts)
}

fn has_own_state(facts: &Facts) -> bool {
    facts.writes().any(|(event, _)| facts[event.entry].kind == EntryKind::External)
}

/// A proxy needs assembly to hand the callee's answer back.
fn forwards_anything(facts: &Facts, call: &Call) -> bool {
    let is_raw = call.data.is_some_and(|data| facts.terms[data] == Term::Env(Env::Data));
    let has_state = facts
        .contract
        .is_some_and(|id| facts.model.state_variables(id).filter(|&it| !facts.model[it].is_constant()).count() > 1);
    let has_functions = facts.entries.iter().filter(|entry| entry.kind == EntryKind::External).count() > 1;
    is_raw
        && has_state
        && has_functions
        && !call.in_assembly
        && call.target != TermId::THIS
        && facts.usage(call.returned).is_empty()
        && facts.terms.find(&Term::Part(call.returned, TermId::LENGTH)).is_none()
}

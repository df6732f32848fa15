use super::exceptions::{VETTED, calls_after_deployment, privileged};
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

const MUST_FAIL: Exception = Exception::proved("must-fail", "the call has to fail, and so leaves no mark");
const BORROWED_CODE: Exception = Exception::proved(
    "borrowed-code",
    "it runs only when another contract delegates to it, and that one does the guarding",
);
const SOMEONE_SIGNS: Exception =
    Exception::assumed("someone-signs", "the signature that it checks authorises the call");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in calls_after_deployment(facts).filter(|(_, call)| call.kind == CallKind::Delegate) {
        let exception = exception(facts, event, call);
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let (function, callee) = (facts.name(event.entry), facts.show(call.target));
        if facts.may_be_outsider(call.target, event) {
            let message = format!(
                "`{function}` runs the code of `{callee}`, which an outsider picks, with full control of this contract"
            );
            out.call(facts, event, message).if_unguarded(facts, event, High).lowered_by(exception);
        } else if facts.is_unguarded(event) && function == "fallback" && forwards_anything(facts, call) {
            let message = format!("`{function}` lets anyone run any function of `{callee}` on this contract's storage");
            out.call(facts, event, message).if_open(facts, event, Medium).doubt(0.6);
        } else {
            out.let_pass(facts, event, VETTED);
        }
    }
}

fn exception(facts: &Facts, event: &Event, call: &Call) -> Option<Exception> {
    if let Some(guard) = privileged(facts, event) {
        Some(guard)
    } else if call.success.is_some_and(|success| facts.literals(event.arm).contains(&(success, false))) {
        Some(MUST_FAIL)
    } else if is_borrowed_code(facts, event) {
        Some(BORROWED_CODE)
    } else {
        facts.checks_signature(event.entry).then_some(SOMEONE_SIGNS)
    }
}

/// `require(address(this) != SELF)`, in a contract with no state.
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

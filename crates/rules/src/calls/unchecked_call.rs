use super::outside::{is_precompile, must_succeed};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unchecked-call",
    weakness: "unchecked-call",
    explanation: "Reports a `call`, `delegatecall` or `send` whose success flag is never looked at.\n\n\
        It lets pass a flag that is tested, returned, stored or logged, in the same function or in any caller. A flag \
        that assembly drops with `pop` is dropped on purpose, and is Low.\n\n\
        It also reports a `transferFrom` whose failure is caught, as by `try`, when the amount is credited or \
        paid out all the same.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const FLAG_USED: Exception = Exception::proved("flag-used", "the success flag is tested, returned, stored or logged");
const ANSWER_DECODED: Exception =
    Exception::proved("answer-decoded", "a failed `staticcall` gives no answer to decode");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| !is_precompile(facts, call)) {
        if let Some(credit) = credit_despite_failure(facts, event, call) {
            let message = format!(
                "`{}` carries on as if it had been paid when this transfer of `{}` fails",
                facts.name(event.entry),
                facts.show(call.target)
            );
            out.call(facts, event, message).if_open(facts, event, Medium).note(
                facts,
                credit,
                "the amount is credited or paid out here",
            );
            continue;
        }
        if call.success.is_none() || out.lets_pass(facts, event, exception(facts, call)) {
            continue;
        }
        let what = if call.ether().is_some() { "payment" } else { "call" };
        let message = format!(
            "`{}` carries on as if all were well when this {what} to `{}` fails",
            facts.name(event.entry),
            facts.show(call.target)
        );
        let frame = &facts[event.frame];
        let is_handed_back =
            frame.caller.is_some() && frame.function.is_some_and(|id| facts.model[id].returns == [Type::Bool]);
        let settles_debt = call.ether().is_some() && facts.writes_in(event.entry).next().is_some();
        if call.in_assembly && is_handed_back && settles_debt {
            out.call(facts, event, message).severity(Medium);
        } else {
            out.step(facts, event, message).severity(if call.in_assembly { Low } else { Medium });
        }
    }
}

fn exception(facts: &Facts, call: &Call) -> Option<Exception> {
    if call.success.is_some_and(|success| !facts.usage(success).is_empty()) {
        Some(FLAG_USED)
    } else {
        (call.read_only && !facts.usage(call.returned).is_empty()).then_some(ANSWER_DECODED)
    }
}

/// `try token.transferFrom(msg.sender, address(this), amount) {} catch {} credit[msg.sender] += amount;`
fn credit_despite_failure<'f>(facts: &'f Facts, event: &'f Event, call: &Call) -> Option<&'f Event> {
    let payment = call.payment().filter(|payment| payment.from != TermId::THIS)?;
    let success = caught_failure(facts, event, call)?;
    // A `catch` that notes a debt, tries another way or undoes the credit has dealt with the failure.
    // A check within the `try` block, such as `require(ok)`, holds only if the call succeeded, and so demands nothing.
    let is_failure = |atom, holds: bool| atom == success && !holds;
    let decides = |condition| {
        facts.depends_on(condition, |id| id == success) && !allows_failure(facts, condition, success)
            || facts.implies(condition, true, &is_failure)
    };
    let depends_on_outcome = |step: &Event| facts.conditions(step.arm).any(decides);
    let is_in_catch = |step: &Event| facts.literals(step.arm).contains(&(success, false));
    if facts.after(event).any(|step| step.acts() && is_in_catch(step)) {
        return None;
    }
    // `catch { amount = 0; }` deals with it too.
    let is_amount = |value| facts.flows_into(payment.amount, value) && !facts.depends_on(value, |id| id == success);
    let credits = |step: &Event| match &step.kind {
        EventKind::Write(write) => facts.change(write).is_some_and(|change| change.added.into_iter().any(is_amount)),
        EventKind::Call(other) => other.payment().is_some_and(|it| it.from == TermId::THIS && is_amount(it.amount)),
        _ => false,
    };
    facts.before(event).chain(facts.after(event)).find(|step| credits(step) && !depends_on_outcome(step))
}

/// The flag that is false where a call fails and the transaction goes on: its own, or that of `try this.pull(…)`.
fn caught_failure(facts: &Facts, event: &Event, call: &Call) -> Option<TermId> {
    let is_own_try = |&condition: &TermId| match facts.terms[condition] {
        Term::Success(outer) => facts[outer].call().is_some_and(|outer| outer.target == TermId::THIS),
        _ => false,
    };
    match call.success {
        Some(success) if call.kind != CallKind::Typed && facts.usage(success).is_empty() => None,
        Some(success) => (!must_succeed(facts, event, call)).then_some(success),
        None => facts.arms_around(event.arm).map(|arm| facts[arm].condition).find(is_own_try),
    }
}

/// `!success || ok`
fn allows_failure(facts: &Facts, condition: TermId, success: TermId) -> bool {
    let mut ways = Vec::new();
    facts.terms.literals(condition, false, &mut ways);
    ways.contains(&(success, true))
}

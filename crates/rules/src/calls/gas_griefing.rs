use super::outside::must_succeed;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "gas-griefing",
    weakness: "gas-griefing",
    explanation: "Reports a relayed call that its relayer can starve of gas while it is still marked as done.\n\n\
        It lets pass a call that must succeed, and a function that checks the gas that is left.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const MUST_SUCCEED: Exception = Exception::proved("must-succeed", "the transaction reverts if the call fails");
const GAS_CHECKED: Exception = Exception::proved("gas-checked", "the function checks how much gas is left");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(event, call)| is_relayed(facts, call) && facts.is_open(event)) {
        let Some(marker) = facts.before(event).find(|earlier| marks_as_done(facts, earlier)) else { continue };
        if out.lets_pass(facts, event, exception(facts, event, call)) {
            continue;
        }
        let function = facts.name(event.entry);
        let message =
            format!("the caller of `{function}` can give too little gas for this call, and it still counts as made");
        out.call(facts, event, message).note(facts, marker, "it is marked as done here");
    }
}

/// `target.call(data)`, with `data` from the caller.
fn is_relayed(facts: &Facts, call: &Call) -> bool {
    call.kind == CallKind::Call
        && call.payment().is_none_or(|payment| payment.asset == Asset::Ether)
        && call.data.is_some_and(|data| facts.origin(data).contains(Origin::ARGUMENT))
}

/// `require(!done[id]); done[id] = true;`
fn marks_as_done(facts: &Facts, step: &Event) -> bool {
    step.write().is_some_and(|write| {
        facts.terms.keys(write.place).next().is_some() && facts.usage(write.old).contains(Usage::TESTED)
    })
}

fn exception(facts: &Facts, event: &Event, call: &Call) -> Option<Exception> {
    if must_succeed(facts, event, call) {
        return Some(MUST_SUCCEED);
    }
    let reads_gas = |condition| facts.depends_on(condition, |id| facts.terms[id] == Term::Env(Env::GasLeft));
    facts.events_of(event.entry).iter().filter_map(Event::condition).any(reads_gas).then_some(GAS_CHECKED)
}

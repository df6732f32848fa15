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

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(event, call)| call.kind == CallKind::Call && facts.is_open(event)) {
        let is_relayed = call.payment().is_none_or(|payment| payment.asset == Asset::Ether)
            && call.data.is_some_and(|data| facts.origin(data).contains(Origin::ARGUMENT));
        let checks_gas =
            |condition| facts.terms.search(condition, &mut |id| facts.terms[id] == Term::Env(Env::GasLeft)).is_some();
        if !is_relayed
            || must_succeed(facts, event, call)
            || facts.events_of(event.entry).iter().filter_map(Event::condition).any(checks_gas)
        {
            continue;
        }
        let is_marker = |write: &Write| {
            facts.terms.keys(write.place).next().is_some() && facts.usage(write.old).contains(Usage::TESTED)
        };
        if let Some(marker) = facts.before(event).find(|earlier| earlier.write().is_some_and(is_marker)) {
            out.call(
                facts,
                event,
                format!(
                    "the caller of `{}` can give too little gas for this call, and it still counts as made",
                    facts.name(event.entry)
                ),
            )
            .note(facts, marker, "it is marked as done here");
        }
    }
}

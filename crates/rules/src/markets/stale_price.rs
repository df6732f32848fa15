use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stale-price",
    weakness: "stale-price",
    explanation: "Reports a Chainlink or Pyth price that is used with no look at its age.\n\n\
        A feed that has stopped keeps giving its last answer. `latestAnswer` gives no age at all.\n\n\
        It lets pass a function that hands the time of the update on to its caller.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

/// The position of `updatedAt` among the results of `latestRoundData`.
const UPDATED_AT: u64 = 3;

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, call) in facts.calls().filter(|(_, call)| !facts.usage(call.returned).is_empty()) {
        let feed = || facts.show(call.target);
        // A view that returns whole records feeds a front end, which loses nothing.
        let is_shown = facts[event.entry]
            .function
            .map(|id| &facts.model[id])
            .is_some_and(|it| it.is_read_only() && it.returns.iter().any(Type::is_reference));
        let severity = if is_shown { Low } else { Medium };
        if call.is("latestAnswer", 0) && !facts.calls_in(event.entry).any(|(_, other)| other.is("latestTimestamp", 0)) {
            out.call(facts, event, format!("`latestAnswer` does not say how old the price from `{}` is", feed()))
                .severity(severity);
        } else if (call.is("getPriceUnsafe", 1) || call.is("getEmaPriceUnsafe", 1))
            && facts[event.entry].returned != call.returned
        {
            let time = terms
                .find(&Term::Field("publishTime".into()))
                .and_then(|field| terms.find(&Term::Part(call.returned, field)));
            if time.is_none_or(|time| facts.usage(time).is_empty()) {
                out.call(
                    facts,
                    event,
                    format!("the price from `{}` is used however long ago it was published", feed()),
                )
                .severity(severity);
            }
        } else if call.is("latestRoundData", 0) && facts[event.entry].returned != call.returned {
            let time = terms
                .find(&Term::Const(U256::from(UPDATED_AT)))
                .and_then(|index| terms.find(&Term::Part(call.returned, index)));
            let is_aged = |time| {
                // That it is not in the future says nothing of its age.
                let is_bare = |id| id == time || terms[id] == Term::Env(Env::Timestamp);
                let tests_age = |(atom, _)| {
                    terms.mentions(atom, time)
                        && terms.origin(atom).contains(Origin::TIMESTAMP)
                        && !terms.operands_of(Op::Lt, atom).is_some_and(|(a, b)| is_bare(a) && is_bare(b))
                };
                let compares_with_now = |condition| terms.atoms(condition, true).any(tests_age);
                facts.usage(time).intersects(Usage::RETURNED | Usage::STORED | Usage::SENT)
                    || facts.after(event).filter_map(Event::condition).any(compares_with_now)
            };
            if !time.is_some_and(is_aged) {
                out.call(facts, event, format!("the price from `{}` is used however long ago it was updated", feed()))
                    .severity(severity);
            }
        }
    }
}

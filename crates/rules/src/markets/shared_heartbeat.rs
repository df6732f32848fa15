use crate::consistency::tests_in;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "shared-heartbeat",
    weakness: "stale-price",
    explanation: "Reports one limit on the age of a price that serves several Chainlink feeds.\n\n\
        Feeds are updated at intervals from minutes to a day. One limit either accepts stale prices from the fast \
        ones, or refuses good prices from the slow ones.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

/// Among the results of `latestRoundData`.
const UPDATED_AT: u64 = 3;

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let mut first_feeds: Vec<(TermId, TermId)> = Vec::new();
    for (event, call) in facts.calls().filter(|(_, call)| call.is("latestRoundData", 0)) {
        let Some(limit) = common_limit(facts, event, call) else { continue };
        let feed = terms.earlier(call.target);
        let is_listed = terms.loaded(feed).is_some_and(|place| terms.keys(place).next().is_some());
        let is_another = |&(other_limit, other): &(TermId, TermId)| other_limit == limit && other != feed;
        let is_shared = is_listed || terms.loaded(feed).is_some() && first_feeds.iter().any(is_another);
        if is_shared && facts[event.entry].kind == EntryKind::External {
            let contract = facts.contract.map_or(event.loc, |id| facts.model[id].name_loc());
            out.call(
                facts,
                event,
                format!("`{}` is the limit on the age of prices from different feeds", facts.show(limit)),
            )
            .severity(Medium)
            .caused_by(contract);
        } else if terms.loaded(feed).is_some() {
            first_feeds.push((limit, feed));
        }
    }
}

/// `MAX_AGE` in `block.timestamp - updatedAt <= MAX_AGE`, if it is a constant or a single setting.
fn common_limit(facts: &Facts, reading: &Event, call: &Call) -> Option<TermId> {
    let terms = &facts.terms;
    let time = terms.find(&Term::Part(call.returned, terms.find(&Term::Const(U256::from(UPDATED_AT)))?))?;
    let is_age_test = |&atom: &TermId| terms.origin(atom).contains(Origin::TIMESTAMP) && facts.flows_into(time, atom);
    let is_limit = |&id: &TermId| match terms[id] {
        Term::Const(seconds) => seconds > U256::from(UPDATED_AT),
        Term::Load(place) => terms.keys(place).next().is_none(),
        _ => false,
    };
    let is_own_limit = |atom| {
        facts.sources(atom).any(|place| terms.keys(place).next().is_some() && terms.sort(place) != Sort::Address)
    };
    tests_in(facts, reading.entry)
        .filter(|atom| is_age_test(atom) && !is_own_limit(*atom))
        .find_map(|atom| terms.ingredients(atom).into_iter().find(is_limit))
}

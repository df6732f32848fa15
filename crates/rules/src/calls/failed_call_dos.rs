use super::outside::must_succeed;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "failed-call-dos",
    weakness: "failed-call-dos",
    explanation: "Reports a payment that must succeed, to an account that can block others by refusing it.\n\n\
        The account is one of many that a loop pays, the head of a queue, or the previous holder of a place that the \
        caller is taking, such as the highest bidder.\n\n\
        It lets pass a payment whose failure is tolerated. A list that the caller supplies is Low, since they can \
        leave the account out.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(event, _)| facts[event.entry].kind == EntryKind::External) {
        // A token may refuse on an account's behalf, as those with a blocklist do.
        let party =
            call.payment().filter(|_| !varies(facts, event, call.target)).map_or(call.target, |payment| payment.to);
        if call.read_only || facts.is_caller_at(party, event.arm) || !must_succeed(facts, event, call) {
            continue;
        }
        let (function, account) = (facts.name(event.entry), facts.show(party));
        let origin = facts.origin(party);
        if varies(facts, event, party) {
            let is_stored = origin.contains(Origin::STATE)
                && !origin.contains(Origin::BY_ARGUMENT)
                && (call.ether().is_some() || origin.contains(Origin::PLANTED));
            out.call(
                facts,
                event,
                format!("if this call fails for one account, `{function}` fails for all the others in the loop"),
            )
            .severity(if is_stored { Medium } else { Low });
        } else if let Some(replaced) =
            replacement(facts, event, party).filter(|_| party == call.target && origin.contains(Origin::PLANTED))
        {
            out.call(
                facts,
                event,
                format!(
                    "`{account}` can keep its place for ever by refusing this payment, which makes `{function}` fail"
                ),
            )
            .if_open(facts, event, Medium)
            .note(facts, replaced, "it is replaced only if the payment succeeds");
        }
    }
}

/// Whether each round of a loop has another account.
fn varies(facts: &Facts, event: &Event, account: TermId) -> bool {
    let terms = &facts.terms;
    facts.loops_around(event).any(|repeat| {
        let mut writes = facts.events[repeat.events.clone()].iter().filter_map(Event::write);
        terms.search(account, &mut |id| matches!(terms[id], Term::Varying(..))).is_some()
            || writes
                .any(|write| terms.find(&Term::Load(write.place)).is_some_and(|cursor| terms.mentions(account, cursor)))
    })
}

fn replacement<'f>(facts: &'f Facts, event: &Event, account: TermId) -> Option<&'f Event> {
    let place = facts.terms.loaded(account)?;
    // The head of a queue, or the last of a list, gives way when the index moves on.
    let is_turn = |key: &TermId| facts.origin(*key) - Origin::PLANTED == Origin::STATE;
    let cursors: Vec<_> = facts.terms.keys(place).filter(is_turn).flat_map(|key| facts.sources(key)).collect();
    let replaces = |write: &Write| {
        write.place == place && facts.origin(write.value).intersects(Origin::CALLER)
            || cursors.contains(&write.place) && facts.accumulates(write)
    };
    let mut writes = facts.writes_in(event.entry).filter(|(other, _)| facts.compatible(other.arm, event.arm));
    writes.find(|(_, write)| replaces(write)).map(|(other, _)| other)
}

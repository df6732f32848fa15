use super::outside::{Exposure, exposure};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "read-only-reentrancy",
    weakness: "read-only-reentrancy",
    explanation: "Reports a view that gives a wrong ratio while the contract is calling an outsider.\n\n\
        One side of the ratio has changed by the time of the call, and the other changes only after it. A lock on the \
        contract's own functions does not help another contract that takes the view as a price.\n\n\
        It lets pass views that check the lock.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const VIEW_IS_LOCKED: Exception = Exception::proved("view-is-locked", "the view checks the reentrancy guard");

fn check(facts: &Facts, out: &mut Sink) {
    let views = facts.entry_points().filter(|(entry, view)| view.is_read_only() && is_ratio(facts, entry.returned));
    let views: Vec<_> = views.collect();
    if views.is_empty() {
        return;
    }
    // With no guard the plain reentrancy is the finding.
    let is_exposed = |event: &Event, call| {
        exposure(facts, event, call) >= Some(Exposure::Relayed) && facts.shuts_out(call, event.arm)
    };
    for (event, call) in facts.calls().filter(|(event, call)| is_exposed(event, call)) {
        for &(entry, view) in &views {
            let Some((later, write)) = late_half(facts, event, call, entry.returned) else { continue };
            if facts.shuts_out(call, entry.root) {
                out.let_pass(facts, event, VIEW_IS_LOCKED);
                continue;
            }
            let (name, place) = (view.name(), facts.show(write.place));
            out.call(
                facts,
                event,
                format!("`{name}` gives a wrong value during this call, because `{place}` is updated after it"),
            )
            .if_open(facts, event, Medium)
            .note(facts, later, format!("`{place}` is updated only here"))
            .note_at(view.header(), "this view does not check the lock")
            .caused_by(view.header());
            break;
        }
    }
}

/// `totalAssets / totalShares`
fn is_ratio(facts: &Facts, value: TermId) -> bool {
    let divides_by_state =
        |id| facts.terms.operands_of(Op::Div, id).is_some_and(|(_, divisor)| facts.terms.constant(divisor).is_none());
    facts.terms.ingredients(value).into_iter().any(divides_by_state)
}

/// The write after a call to one side of a ratio, if the other side has changed by the time of the call.
fn late_half<'f>(facts: &'f Facts, event: &'f Event, call: &Call, ratio: TermId) -> Option<(&'f Event, &'f Write)> {
    let is_in_ratio = |place| facts.sources(ratio).any(|source| facts.may_alias(source, place));
    let has_moved = call.storage.iter().any(|&(place, _)| is_in_ratio(place))
        || call.ether().is_some() && facts.origin(ratio).contains(Origin::BALANCE);
    if !has_moved {
        return None;
    }
    let is_late =
        |write: &&Write| is_in_ratio(write.place) && call.storage.iter().all(|&(place, _)| place != write.place);
    facts.after(event).find_map(|later| Some((later, later.write().filter(is_late)?)))
}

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

fn check(facts: &Facts, out: &mut Sink) {
    let is_view = |function| Function::is_read_only(&facts.model[function]);
    let views =
        facts.entries.iter().filter(|entry| entry.kind == EntryKind::External && entry.function.is_some_and(is_view));
    let ratios: Vec<_> = views.filter(|view| has_division(facts, view.returned)).collect();
    for (event, call) in facts.calls().filter(|_| !ratios.is_empty()) {
        // With no lock the plain reentrancy is the finding.
        if exposure(facts, event, call) < Some(Exposure::Relayed) || !facts.shuts_out(call, event.arm) {
            continue;
        }
        for view in ratios.iter().filter(|view| !facts.shuts_out(call, view.root)) {
            let uses = |place| facts.sources(view.returned).any(|source| facts.may_alias(source, place));
            let has_moved = call.storage.iter().any(|&(place, _)| uses(place))
                || call.ether().is_some() && facts.origin(view.returned).contains(Origin::BALANCE);
            let is_late =
                |write: &Write| uses(write.place) && call.storage.iter().all(|&(place, _)| place != write.place);
            let late =
                facts.after(event).find_map(|later| Some((later, later.write().filter(|write| is_late(write))?)));
            if let (true, Some((later, write)), Some(function)) = (has_moved, late, view.function) {
                let (view, place) = (&facts.model[function], facts.show(write.place));
                out.call(
                    facts,
                    event,
                    format!(
                        "`{}` gives a wrong value during this call, because `{place}` is updated after it",
                        view.name()
                    ),
                )
                .if_open(facts, event, Medium)
                .note(facts, later, format!("`{place}` is updated only here"))
                .note_at(view.header(), "this view does not check the lock")
                .caused_by(view.header());
                break;
            }
        }
    }
}

fn has_division(facts: &Facts, term: TermId) -> bool {
    let divides_by_state =
        |id| facts.terms.operands_of(Op::Div, id).is_some_and(|(_, divisor)| facts.terms.constant(divisor).is_none());
    facts.terms.ingredients(term).into_iter().any(divides_by_state)
}

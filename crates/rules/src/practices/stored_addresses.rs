//! Addresses that a caller passes and the contract keeps, as in `owner = newOwner`.

use crate::prelude::*;

/// Each write with its place in the source.
pub(super) fn stored_addresses<'f>(facts: &'f Facts) -> impl Iterator<Item = (&'f Event, &'f Write, Loc)> {
    let writes = facts.writes().filter(|(event, write)| stores_address(facts, event, write));
    writes.filter_map(|(event, write)| Some((event, write, effects::place_in_scope(facts, event)?)))
}

fn stores_address(facts: &Facts, event: &Event, write: &Write) -> bool {
    facts[event.entry].kind != EntryKind::Internal
        && matches!(facts.terms[write.value], Term::Param(..))
        && facts.terms.sort(write.value) == Sort::Address
        && facts.terms.keys(write.place).next().is_none()
        && !is_nominee(facts, write.place)
}

/// Whether the account in a place can do nothing but move itself to another.
fn is_nominee(facts: &Facts, place: TermId) -> bool {
    let accepts = |(event, write): (&Event, &Write)| {
        facts.guard(event.arm).cell == Some(facts.cell(place))
            && write.place != place
            && facts.terms.sort(write.place) == Sort::Address
            && (facts.is_caller(write.value) || facts.terms.loaded(write.value) == Some(place))
    };
    facts.writes().any(accepts)
}

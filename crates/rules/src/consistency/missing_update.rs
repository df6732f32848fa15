use std::collections::{BTreeMap, BTreeSet};

use super::{Direction, actions, entries_reading, entries_writing, has_keys, is_allowance, net_direction};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-update",
    weakness: "inconsistent-total",
    explanation: "Reports a function for users that changes a balance and leaves a variable which every other such function changes too.\n\n\
        The others move the balance in the same direction, and at least two of them do so in code of their own. With \
        three it is Medium, and with two Low.\n\n\
        It lets pass a function that reads the other variable, and a variable on which nothing depends.",
    confidence: 0.3,
    query: Query::Behaviour(check),
};

const LEAST_EXAMPLES: usize = 2;

/// One entry point's change of a record.
struct Update<'f> {
    event: &'f Event,
    /// By cell: the lasting writes that go with it, to the same record or to a variable with no keys.
    companions: BTreeMap<TermId, &'f Event>,
}

fn check(facts: &Facts, out: &mut Sink) {
    let mut groups: BTreeMap<(TermId, Direction), Vec<Update>> = BTreeMap::new();
    for entry in actions(facts).filter(|entry| facts.guard(entry.root).access < Access::Role) {
        collect_updates(facts, entry.id, &mut groups);
    }
    for ((record, _), updates) in groups.into_iter().filter(|(_, updates)| updates.len() > LEAST_EXAMPLES) {
        let companions: BTreeSet<_> = updates[..2].iter().flat_map(|it| it.companions.keys().copied()).collect();
        for companion in companions {
            check_companion(facts, record, companion, &updates, out);
        }
    }
}

fn is_balance(facts: &Facts, write: &Write) -> bool {
    has_keys(facts, write.place) && facts.accumulates(write) && !is_allowance(facts, write.place)
}

fn collect_updates<'f>(facts: &'f Facts, entry: EntryId, groups: &mut BTreeMap<(TermId, Direction), Vec<Update<'f>>>) {
    let terms = &facts.terms;
    let writes: Vec<_> = effects::changes(facts, entry).filter_map(|step| Some((step, step.write()?))).collect();
    let mut judged = BTreeSet::new();
    for &(event, write) in writes.iter().filter(|(_, it)| is_balance(facts, it)) {
        let cell = facts.cell(write.place);
        let Some(direction) = net_direction(facts, entry, cell).filter(|_| judged.insert(cell)) else { continue };
        let goes_along = |other: &Write| {
            facts.cell(other.place) != cell
                && terms.keys(other.place).all(|key| terms.keys(write.place).any(|it| it == key))
        };
        let companions = writes.iter().filter(|(_, it)| goes_along(it)).map(|&(step, it)| (facts.cell(it.place), step));
        groups.entry((cell, direction)).or_default().push(Update { event, companions: companions.collect() });
    }
}

fn check_companion(facts: &Facts, record: TermId, companion: TermId, updates: &[Update], out: &mut Sink) {
    let (examples, others): (Vec<_>, Vec<_>) = updates.iter().partition(|it| it.companions.contains_key(&companion));
    let [odd] = others[..] else { return };
    // Wrappers around one helper state their belief only once.
    let beliefs: BTreeSet<_> = examples.iter().map(|it| belief(facts, it.event, it.companions[&companion])).collect();
    let is_known = |entries: rustc_hash::FxHashSet<EntryId>| entries.contains(&odd.event.entry);
    if beliefs.len() < LEAST_EXAMPLES
        || is_known(entries_reading(facts, companion))
        || is_known(entries_writing(facts, companion))
        || !matters(facts, companion)
    {
        return;
    }
    let [record, name] = [record, companion].map(|cell| naming::variable_name(facts, cell));
    let (function, count) = (facts.name(odd.event.entry), examples.len());
    let message =
        format!("`{function}` changes `{record}` and leaves `{name}`, which {count} other functions change with it");
    let header = facts[odd.event.entry].function.map_or(odd.event.loc, |id| facts.model[id].header());
    let report = out.entry(facts, odd.event, message);
    report.severity(if count > LEAST_EXAMPLES { Medium } else { Low }).about(facts, companion).caused_by(header);
    for example in examples.iter().take(LEAST_EXAMPLES).map(|it| it.companions[&companion]) {
        report.note(facts, example, format!("`{}` changes it here", facts.name(example.entry)));
    }
}

/// The innermost function that brings about both steps.
fn belief(facts: &Facts, first: &Event, second: &Event) -> Option<FunctionId> {
    facts.callers(first).find(|&function| facts.callers(second).any(|other| other == function))
}

fn matters(facts: &Facts, place: TermId) -> bool {
    let mut values = facts.readers(place).filter_map(|(_, read)| facts.terms.find(&Term::Load(read)));
    values.any(|value| facts.usage(value).intersects(Usage::TESTED | Usage::SENT))
}

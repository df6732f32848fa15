use rustc_hash::FxHashMap;

use super::price::WARM_READ;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "repeated-storage-read",
    weakness: "gas",
    explanation: "Reports a value in storage that a function reads in every round of a loop, or again after a check, though it cannot have changed.\n\n\
        It lets pass views, which usually cost nothing, and projects that compile through the IR, whose optimizer \
        removes many such reads.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

/// A read whose value is still at hand.
struct Held<'f> {
    event: &'f Event,
    /// How many jumps came before it. Between jumps the optimizer reuses a value by itself.
    block: usize,
}

fn check(facts: &Facts, out: &mut Sink) {
    let model = facts.model;
    for (entry, _) in facts.entry_points().filter(|(_, function)| !function.is_read_only()) {
        let mut held: FxHashMap<TermId, Held> = FxHashMap::default();
        let mut block = 0;
        for event in facts.events_of(entry.id) {
            match &event.kind {
                EventKind::Condition(..) => block += 1,
                EventKind::Write(write) => held.retain(|&place, _| !facts.may_alias(place, write.place)),
                EventKind::Call(call) if !call.read_only => held.clear(),
                &EventKind::Read(place) if is_worth_keeping(facts, event, place) => {
                    let is_on_the_way = |first: &&Held| {
                        first.event.frame == event.frame
                            && facts.arms_around(event.arm).any(|arm| arm == first.event.arm)
                    };
                    let when = match held.get(&place).filter(is_on_the_way) {
                        _ if is_invariant(facts, event, place) => "in every round",
                        Some(first) if first.block < block => "again",
                        Some(_) => continue,
                        None => {
                            held.insert(place, Held { event, block });
                            continue;
                        }
                    };
                    let text = model.text(event.loc).split_whitespace().collect::<String>();
                    let message = format!(
                        "`{text:.60}` is read from storage {when}; a local copy saves about {WARM_READ} gas each time"
                    );
                    out.at(event.loc, message);
                }
                _ => {}
            }
        }
    }
}

fn is_worth_keeping(facts: &Facts, event: &Event, place: TermId) -> bool {
    let file = facts.model.file(event.loc.file);
    let is_stored =
        facts.terms.variable(place).is_some_and(|id| facts.model[id].ast.storage == ast::Storage::Persistent);
    let is_word = facts.terms.is_length(place)
        || !matches!(facts.terms.sort(place), Sort::Sequence | Sort::Aggregate | Sort::Unknown);
    // In `total += amount` and `list.push(item)` the read has no text of its own to replace.
    let is_update = || {
        facts.events[event.id.index()..]
            .iter()
            .take(4)
            .any(|next| next.write().is_some_and(|it| it.place == place) && next.loc.span.start == event.loc.span.start)
    };
    file.in_scope && file.compiler.via_ir != Some(true) && is_stored && is_word && !is_update()
}

fn is_invariant(facts: &Facts, event: &Event, place: TermId) -> bool {
    let Some(repeat) = event.repeat.map(|id| &facts[id]).filter(|repeat| repeat.frame == event.frame) else {
        return false;
    };
    let may_change = |step: &Event| {
        step.write().is_some_and(|it| facts.may_alias(it.place, place)) || step.call().is_some_and(|it| !it.read_only)
    };
    let varies = |id| {
        matches!(
            facts.terms[id],
            Term::Varying(..) | Term::Returned(_) | Term::Unknown(..) | Term::Opaque(_) | Term::Load(_)
        )
    };
    facts.terms.search(place, &mut |id| varies(id)).is_none()
        && !facts.events[repeat.events.clone()].iter().any(may_change)
}

use rustc_hash::FxHashMap;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "use-after-delete",
    weakness: "use-after-delete",
    explanation: "Reports a record that is read after the same function has deleted it or set it to zero.\n\n\
        A storage pointer is no copy, so an amount or a recipient that is read through it is zero by then.\n\n\
        It is Medium if the value is sent or stored, and Low if it only goes into an event.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for entry in &facts.entries {
        // By place, the step that emptied it.
        let mut emptied: FxHashMap<TermId, &Event> = FxHashMap::default();
        for event in facts.events_of(entry.id) {
            match event.kind {
                EventKind::Write(Write { place, value: TermId::ZERO, .. }) if !terms.is_length(place) => {
                    emptied.insert(place, event);
                }
                EventKind::Write(Write { place, .. }) => {
                    emptied.retain(|&other, deletion| {
                        !terms.overlap(other, place) || !facts.compatible(deletion.arm, event.arm)
                    });
                }
                EventKind::Read(place) if !emptied.is_empty() => {
                    let Some((whole, &deletion)) = terms.enclosing(place).find_map(|it| Some((it, emptied.get(&it)?)))
                    else {
                        continue;
                    };
                    // `delete` leaves the mappings within a struct.
                    let is_emptied = terms.keys(place).count() == terms.keys(whole).count();
                    if is_emptied && deletion.frame == event.frame && is_on_the_way(facts, deletion, whole, event) {
                        report(facts, deletion, event, place, out);
                    }
                }
                _ => {}
            }
        }
    }
}

/// `if (newDay) spent = 0; total = spent + amount;` is a reset, so only a whole record may be deleted in a branch.
fn is_on_the_way(facts: &Facts, deletion: &Event, whole: TermId, read: &Event) -> bool {
    facts.arms_around(read.arm).any(|arm| arm == deletion.arm)
        || read.read() != Some(whole) && facts.compatible(deletion.arm, read.arm)
}

fn report(facts: &Facts, deletion: &Event, read: &Event, place: TermId, out: &mut Sink) {
    let holds_read = |step: &&Event| {
        let inner = read.loc.span.range();
        let is_use = matches!(step.kind, EventKind::Write(_) | EventKind::Call(_) | EventKind::Emit(_));
        let is_around = |at: Loc| {
            at.file == read.loc.file && at.span.range().start <= inner.start && inner.end <= at.span.range().end
        };
        is_use && facts.call_stack(step.frame, step.loc).any(|(_, at)| is_around(at))
    };
    let Some(user) = facts.after(read).find(holds_read) else { return };
    if user.write().is_some_and(|write| write.place == place) {
        return;
    }
    let message = format!("`{}` is read after it has been cleared, so it is zero", facts.show(place));
    out.step(facts, read, message)
        .severity(if matches!(user.kind, EventKind::Emit(_)) { Low } else { Medium })
        .note(facts, deletion, "it is cleared here")
        .caused_by(deletion.loc);
}

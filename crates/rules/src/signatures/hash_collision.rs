use miesc_sema::facts::Comparison;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "hash-collision",
    weakness: "hash-collision",
    explanation: "Reports a hash of two packed values side by side, both of a length that the caller picks.\n\n\
        Moving the boundary between them gives other arguments with the same hash: `(\"ab\", \"c\")` and \
        `(\"a\", \"bc\")`. They may be joined by `abi.encodePacked`, `string.concat` or `bytes.concat`, in any nesting.\n\n\
        It lets pass values whose length is hashed with them, or is fixed by a condition.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const LENGTH_HASHED: Exception = Exception::proved("length-hashed", "the length of one value is hashed too");
const LENGTH_FIXED: Exception = Exception::proved("length-fixed", "a condition fixes the length of one value");

fn check(facts: &Facts, out: &mut Sink) {
    for event in &facts.events {
        let EventKind::Compute(hash) = event.kind else { continue };
        // Before 0.5 a hash function packed its own arguments.
        let Term::Apply(Builtin::Hash, operands) = &facts.terms[hash] else { continue };
        let mut parts = Vec::new();
        operands.iter().for_each(|&operand| unpack(facts, operand, &mut parts));
        for pair in parts.windows(2) {
            let Some((first, second)) = elastic(facts, pair[0]).zip(elastic(facts, pair[1])) else { continue };
            if out.lets_pass(facts, event, exception(facts, event, &parts, [first, second])) {
                continue;
            }
            let decides = facts.usage(hash).intersects(Usage::TESTED | Usage::INDEXES | Usage::STORED);
            let (first, second) = (facts.show(first), facts.show(second));
            let message = format!("different `{first}` and `{second}` give the same hash when their boundary moves");
            out.step(facts, event, message).if_open(facts, event, if decides { Medium } else { Low });
            break;
        }
    }
}

/// `abi.encodePacked(string.concat(a, b), c)` has the parts `a`, `b` and `c`.
fn unpack(facts: &Facts, packed: TermId, parts: &mut Vec<TermId>) {
    match &facts.terms[packed] {
        Term::Apply(Builtin::EncodePacked, operands) => operands.iter().for_each(|&it| unpack(facts, it, parts)),
        Term::Text(text) if text.is_empty() => {}
        _ => parts.push(packed),
    }
}

/// The input of any length that a part may be, as in `bytes(zone).length > 0 ? zone : "main"`.
fn elastic(facts: &Facts, part: TermId) -> Option<TermId> {
    let terms = &facts.terms;
    if !terms.origin(part).contains(Origin::ARGUMENT) {
        return None;
    }
    facts
        .alternatives(part)
        .into_iter()
        .find(|&it| terms.sort(it) == Sort::Sequence && facts.chosen_inputs(it)[..] == [it])
}

fn exception(facts: &Facts, event: &Event, parts: &[TermId], pair: [TermId; 2]) -> Option<Exception> {
    let is_length = |term| matches!(facts.terms[term], Term::Part(value, TermId::LENGTH) if pair.contains(&value));
    // `require(a.length == b.length)` leaves only one place for the boundary too.
    let fixes_length = |comparison: Comparison| {
        matches!(comparison, Comparison::Equal(..))
            && comparison.other_side(is_length).is_some_and(|other| !facts.is_chosen(other))
    };
    if parts.iter().any(|&part| facts.alternatives(part).into_iter().all(is_length)) {
        Some(LENGTH_HASHED)
    } else {
        facts.comparisons(event.arm).any(fixes_length).then_some(LENGTH_FIXED)
    }
}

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
            let values = if first == second {
                format!("lists of `{}`", facts.show(first))
            } else {
                format!("`{}` and `{}`", facts.show(first), facts.show(second))
            };
            let message = format!("different {values} give the same hash when their boundary moves");
            out.step(facts, event, message).if_open(facts, event, if decides { Medium } else { Low });
            break;
        }
    }
}

/// `abi.encodePacked(string.concat(a, b), c)` has the parts `a`, `b` and `c`.
fn unpack(facts: &Facts, packed: TermId, parts: &mut Vec<TermId>) {
    match &facts.terms[packed] {
        Term::Apply(Builtin::EncodePacked, operands) => operands.iter().for_each(|&it| unpack(facts, it, parts)),
        Term::Choice(..)
            if let Some(joined) = facts.alternatives(packed).into_iter().find(|&it| is_packing(facts, it)) =>
        {
            unpack(facts, joined, parts);
        }
        // `for (…) joined = abi.encodePacked(joined, names[i]);` ends with what the round before has added.
        Term::Varying(..) if let Some(round) = facts.terms.next_round(packed).filter(|&it| is_packing(facts, it)) => {
            parts.extend(facts.terms[round].operands());
        }
        Term::Text(text) if text.is_empty() => {}
        _ => parts.push(packed),
    }
}

fn is_packing(facts: &Facts, term: TermId) -> bool {
    matches!(facts.terms[term], Term::Apply(Builtin::EncodePacked, _))
}

/// The input of any length that a part may be, as in `bytes(zone).length > 0 ? zone : "main"`.
fn elastic(facts: &Facts, part: TermId) -> Option<TermId> {
    let terms = &facts.terms;
    if !terms.origin(part).contains(Origin::ARGUMENT) {
        return None;
    }
    // `data[4:]`
    if let Term::Apply(Builtin::Other, operands) = &terms[part]
        && let [whole, _, name] = **operands
        && matches!(&terms[name], Term::Text(name) if **name == *b"slice")
    {
        return elastic(facts, whole);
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

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "hash-collision",
    weakness: "hash-collision",
    explanation: "Reports a hash of two packed values side by side, both of a length that the caller picks.\n\n\
        Moving the boundary between them gives other arguments with the same hash.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let is_elastic = |part| {
        terms.sort(part) == Sort::Sequence
            && matches!(terms[part], Term::Param(..) | Term::Part(..))
            && terms.origin(part).contains(Origin::ARGUMENT)
    };
    for event in &facts.events {
        let EventKind::Compute(hash) = event.kind else { continue };
        let Term::Apply(Builtin::Hash, parts) = &terms[hash] else { continue };
        // Before 0.5 a hash function packed its own arguments.
        let parts = match parts.first().map(|&first| &terms[first]) {
            Some(Term::Apply(Builtin::EncodePacked, packed)) => packed,
            _ => parts,
        };
        if let Some(pair) = parts.windows(2).find(|pair| pair.iter().all(|&part| is_elastic(part))) {
            let decides = facts.usage(hash).intersects(Usage::TESTED | Usage::INDEXES | Usage::STORED);
            out.step(
                facts,
                event,
                format!(
                    "different `{}` and `{}` give the same hash when their boundary moves",
                    facts.show(pair[0]),
                    facts.show(pair[1])
                ),
            )
            .if_open(facts, event, if decides { Medium } else { Low });
        }
    }
}

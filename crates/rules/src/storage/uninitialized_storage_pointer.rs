use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "uninitialized-storage-pointer",
    weakness: "uninitialized-storage-pointer",
    explanation: "Reports a write through a storage pointer that was never set.\n\n\
        Before Solidity 0.5 a local struct or array points at slot 0 by default, and so overwrites the first state \
        variables.\n\n\
        It lets pass a pointer that is assigned before it is used.",
    confidence: 0.95,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in facts.writes().filter(|(event, _)| facts.model.predates(event.loc.file, 5, 0)) {
        if let Term::Dangling(declaration) = facts.terms[facts.terms.root(write.place)] {
            out.at(
                declaration,
                format!(
                    "{} points at slot 0, so writing to it overwrites the first state variables",
                    quote(facts.model, declaration)
                ),
            )
            .note(facts, event, "it is written here");
        }
    }
}

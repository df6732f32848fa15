use super::initializers::{Fault, Initializer, fault, initializers};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "initializable-implementation",
    weakness: "unprotected-initializer",
    explanation: "Reports an implementation whose constructor does not use its initialiser up.\n\n\
        Anyone can then initialise the implementation itself, and hold its roles there.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for Initializer { entry, function, contract, header } in initializers(facts) {
        if let Some(Fault::LeftOpen) = fault(facts, entry) {
            let message = format!(
                "anyone can call `{}` on the implementation of `{}`; lock it in the constructor, as `_disableInitializers()` does",
                function.name(),
                contract.name()
            );
            out.at(header, message).severity(Low);
        }
    }
}

use super::unchanging::{Mutability, advise};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "could-be-immutable",
    weakness: "gas",
    explanation: "Reports a state variable that only a constructor sets, if every allowed compiler would accept it as `immutable`.",
    confidence: 0.7,
    query: Query::Project(check),
};

fn check(model: &Model, overview: &Overview, out: &mut Sink) {
    advise(model, &overview.variables, Mutability::Immutable, out);
}

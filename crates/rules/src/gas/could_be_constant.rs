use super::unchanging::{Mutability, advise};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "could-be-constant",
    weakness: "gas",
    explanation: "Reports a state variable that keeps the literal value of its declaration in every contract that has it.",
    confidence: 0.7,
    query: Query::Project(check),
};

fn check(model: &Model, overview: &Overview, out: &mut Sink) {
    advise(model, &overview.variables, Mutability::Constant, out);
}

use super::pragmas::version_pragma;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "outdated-compiler",
    weakness: "outdated-compiler",
    explanation: "Reports a deployable contract that a compiler before Solidity 0.8 may build.\n\n\
        Those versions have known bugs that will not be fixed, and do not check arithmetic.",
    confidence: 0.95,
    query: Query::Source(check),
};

fn check(model: &Model, file: &File, out: &mut Sink) {
    if let Some((loc, range)) = version_pragma(file).filter(|_| model.predates(file.id, 8, 0)) {
        out.at(loc, format!("`{range}` allows a compiler that is no longer maintained"));
    }
}

use super::pragmas::version_pragma;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "floating-pragma",
    weakness: "floating-pragma",
    explanation: "Reports a deployable contract that more than one compiler version may build.\n\n\
        It lets pass libraries, interfaces, abstract contracts, and projects whose settings pin the compiler.",
    confidence: 0.95,
    query: Query::Source(check),
};

fn check(_: &Model, file: &File, out: &mut Sink) {
    if let Some((loc, range)) = version_pragma(file).filter(|_| !file.versions.is_pinned()) {
        out.at(loc, format!("`{range}` lets this be deployed with another compiler than it was tested with"));
    }
}

use super::growing_lists::growing_lists;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unbounded-loop",
    weakness: "unbounded-loop",
    explanation: "Reports a transaction whose cost grows with a list that outsiders can lengthen without limit.\n\n\
        The transaction loops over the list, or clears it. Once the list is long enough it no longer fits in a block.\n\n\
        It lets pass views, lists that have a cap or are filled once, lists that only their own user can \
        lengthen, and loops that the caller can end early.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for list in growing_lists(facts, out) {
        list.report(facts, "", out);
    }
}

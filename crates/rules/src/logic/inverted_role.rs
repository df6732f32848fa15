use miesc_sema::facts::Comparison;

use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "inverted-role",
    weakness: "faulty-check",
    explanation: "Reports one check that demands a single account, and also that it is not on a list.\n\n\
        That is what `caller != owner || isOperator[caller]` before a `revert` comes to. It shuts out the very accounts \
        that the list was meant to admit.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for event in actions(facts).flat_map(|entry| facts.events_of(entry.id)) {
        let EventKind::Condition(condition, Test::Require) = event.kind else { continue };
        if !terms.origin(condition).contains(Origin::SENDER | Origin::BY_SENDER) {
            continue;
        }
        let mut literals = Vec::new();
        terms.literals(condition, true, &mut literals);
        let demands_role = literals.iter().any(|&(atom, holds)| {
            matches!(facts.comparison_in(atom, holds), Some(Comparison::Equal(..)))
                && facts.guard_of(atom, holds).access == Access::Role
        });
        let mut refused = literals.iter().filter(|(_, holds)| !holds).filter_map(|&(atom, _)| terms.loaded(atom));
        let Some(list) = refused.find(|&place| demands_role && terms.keys(place).eq([TermId::SENDER])) else {
            continue;
        };
        // A mark that the account sets itself, such as `hasVoted`, is no list of operators.
        if facts.updaters(list).all(|(_, write)| write.place != list) {
            let list = naming::variable_name(facts, list);
            out.step(facts, event, format!("this check admits only one account, and nobody who is in `{list}`"));
        }
    }
}

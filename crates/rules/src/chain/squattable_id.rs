use miesc_sema::facts::Comparison;

use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "squattable-id",
    weakness: "blockable-call",
    explanation: "Reports a record that is made under an id of the caller's choice, which must not be in use.\n\n\
        Anyone who sees the transaction can take the id first, with a worthless record of their own.\n\n\
        It lets pass an id that is hashed with the caller's address, signed, or checked against anything else.",
    confidence: 0.35,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for entry in actions(facts).filter(|it| facts.guard(it.root).access == Access::Anyone) {
        let mut claims =
            facts.writes_in(entry.id).filter(|(event, it)| it.value == TermId::SENDER && event.arm == entry.root);
        let Some((event, write, id)) = claims.find_map(|(event, write)| Some((event, write, chosen_id(facts, write)?)))
        else {
            continue;
        };
        let is_of_record =
            |value| terms.loaded(value).is_some_and(|place| terms.root(place) == terms.root(write.place));
        let literals = facts.literals(entry.root);
        let is_vacancy = |&(atom, holds): &(TermId, bool)| match facts.comparison_in(atom, holds) {
            Some(Comparison::Equal(value, TermId::ZERO)) => is_of_record(value),
            Some(_) => false,
            None => !holds && is_of_record(atom),
        };
        let is_vetted = || {
            let is_other_test = |it: &&(TermId, bool)| {
                !is_vacancy(it) && terms.origin(it.0).intersects(Origin::STATE | Origin::RETURNED)
            };
            literals.iter().filter(is_other_test).any(|&(atom, _)| terms.mentions(atom, id))
                || facts.calls_in(entry.id).any(|(_, call)| call.args.contains(&id))
        };
        if literals.iter().any(is_vacancy)
            && facts.is_paid(entry.id)
            && !is_vetted()
            && !facts.checks_signature(entry.id)
        {
            let (function, id) = (facts.name(entry.id), facts.show(id));
            out.call(facts, event, format!("anyone can make `{function}` fail by using the same `{id}` first"))
                .if_unguarded(facts, event, Medium);
        }
    }
}

/// `orders[id].maker = msg.sender`, where the record has further fields. A bare owner is that of a token or a name.
fn chosen_id(facts: &Facts, write: &Write) -> Option<TermId> {
    let terms = &facts.terms;
    let Term::Part(record, field) = terms[write.place] else { return None };
    let Term::Part(table, id) = terms[record] else { return None };
    let is_chosen = terms.origin(id) == Origin::ARGUMENT && terms.sort(id) != Sort::Address && facts.is_chosen(id);
    (matches!((&terms[field], &terms[table]), (Term::Field(_), Term::State(_))) && is_chosen).then_some(id)
}

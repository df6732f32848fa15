use miesc_sema::facts::Comparison;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "self-transfer",
    weakness: "self-transfer",
    explanation: "Reports a transfer that mints when the sender and the recipient are the same.\n\n\
        Both balances are read before either is written, so the credit overwrites the debit.\n\n\
        It lets pass a transfer that reads the second balance after writing the first, or that refuses equal accounts.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

const READ_AFTER_DEBIT: Exception =
    Exception::proved("read-after-debit", "the credited balance is read after the debit");
const ACCOUNTS_DIFFER: Exception =
    Exception::proved("accounts-differ", "the caller cannot make the two accounts the same");

fn check(facts: &Facts, out: &mut Sink) {
    for (credit, added) in facts.writes().filter(|(event, write)| facts.is_open(event) && is_credit(facts, write)) {
        let is_read = |earlier: &&Event| earlier.read().is_some_and(|place| facts.terms.overlap(place, added.place));
        let Some((debit, taken)) = debit_before(facts, credit, added) else { continue };
        let Some(read) = facts.before(credit).rfind(is_read) else { continue };
        let exception = if read.id > debit.id {
            Some(READ_AFTER_DEBIT)
        } else {
            (!can_coincide(facts, credit, taken.place, added.place)).then_some(ACCOUNTS_DIFFER)
        };
        if out.lets_pass(facts, credit, exception) {
            continue;
        }
        let (from, to, function) = (facts.show(taken.place), facts.show(added.place), facts.name(credit.entry));
        let message = format!("when `{from}` and `{to}` are the same, `{function}` adds the amount and takes nothing");
        out.step(facts, credit, message)
            .if_open(facts, credit, High)
            .note(facts, read, "the old balance is read here")
            .note(facts, debit, "this debit is overwritten");
    }
}

/// `held[to] = theirs + amount`
fn is_credit(facts: &Facts, write: &Write) -> bool {
    facts.terms.keys(write.place).next().is_some() && facts.change(write).is_some_and(|change| !change.added.is_empty())
}

/// `held[from] = mine - amount`, the last such step.
fn debit_before<'f>(facts: &'f Facts, credit: &'f Event, added: &Write) -> Option<(&'f Event, &'f Write)> {
    // `count -= 1` is not the other half of `held[to] += amount`, even where assembly's slots cannot be told apart.
    let is_step = |amounts: &[TermId]| amounts.iter().all(|&amount| facts.terms.constant(amount).is_some());
    let credited = facts.change(added)?.added;
    let mut writes = facts.before(credit).rev().filter_map(|earlier| Some((earlier, earlier.write()?)));
    writes.find(|(_, write)| {
        write.place != added.place
            && facts.cell(write.place) == facts.cell(added.place)
            && facts
                .change(write)
                .is_some_and(|change| !change.taken.is_empty() && is_step(&change.taken) == is_step(&credited))
    })
}

/// Whether the caller picks each key in which two places differ, with no `require(to != from)` in the way.
fn can_coincide(facts: &Facts, credit: &Event, debited: TermId, credited: TermId) -> bool {
    facts.terms.keys(debited).zip(facts.terms.keys(credited)).all(|(from, to)| {
        let separates = |it| it == Comparison::Different(from, to) || it == Comparison::Different(to, from);
        from == to
            || (facts.origin(from) | facts.origin(to)).contains(Origin::ARGUMENT)
                && !facts.comparisons(credit.arm).any(separates)
    })
}

use super::{actions, has_keys};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "overwritten-deposit",
    weakness: "overwritten-deposit",
    explanation: "Reports a deposit that replaces an account's record, where it should add to it.\n\n\
        The record is later paid out, so whatever an earlier deposit put there is lost.\n\n\
        It lets pass a function that looks at the old record first, or at a mark that it sets for the same account.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const OLD_RECORD_READ: Exception =
    Exception::proved("old-record-read", "the function looks at what the account has already");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        let tokens = facts.payments_in(entry.id).filter(|(_, it)| it.to == TermId::THIS && it.from != TermId::THIS);
        let paid: Vec<_> = tokens.map(|(_, it)| it.amount).chain([TermId::VALUE]).collect();
        for (event, write) in facts.writes_in(entry.id).filter(|(_, write)| paid.contains(&write.value)) {
            let is_reused = facts.terms.keys(write.place).all(|key| Origin::CALLER.contains(facts.terms.origin(key)));
            if !has_keys(facts, write.place) || !is_reused || !facts.is_open(event) {
                continue;
            }
            let Some(payout) = payout_of(facts, write.place) else { continue };
            if out.lets_pass(facts, event, reads_record(facts, event, write.place).then_some(OLD_RECORD_READ)) {
                continue;
            }
            let (function, record) = (facts.name(entry.id), facts.show(write.place));
            out.call(facts, event, format!("a second call of `{function}` replaces `{record}`, and the first is lost"))
                .note(facts, payout, "only the last deposit is paid back")
                .about(facts, write.place);
        }
    }
}

fn payout_of<'f>(facts: &'f Facts, record: TermId) -> Option<&'f Event> {
    let pays_it = |amount| facts.sources(amount).any(|place| facts.cell(place) == facts.cell(record));
    let mut payments = facts.payments();
    payments.find(|(_, it)| it.from == TermId::THIS && pays_it(it.amount)).map(|(event, _)| event)
}

/// `require(locks[msg.sender].end == 0)`, or `require(!joined[msg.sender]); joined[msg.sender] = true;`
fn reads_record(facts: &Facts, deposit: &Event, record: TermId) -> bool {
    let terms = &facts.terms;
    let is_mark = |place| {
        has_keys(facts, place)
            && facts.writes_in(deposit.entry).any(|(_, it)| it.place == place && facts.change(it).is_none())
    };
    facts.before(deposit).filter_map(Event::read).any(|place| terms.root(place) == terms.root(record) || is_mark(place))
}

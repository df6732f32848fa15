use miesc_sema::facts::Comparison;

use crate::consistency::{actions, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "kept-overpayment",
    weakness: "kept-overpayment",
    explanation: "Reports a function that accepts more ether than its price, and gives nothing for the rest.\n\n\
        A buyer who adds a margin, or whose price falls before the transaction is mined, loses the difference.\n\n\
        It lets pass a function that refunds, credits or passes on what was sent. It is Low for a price that \
        never changes, which a buyer has no reason to exceed.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const ACCOUNTED_FOR: Exception =
    Exception::proved("accounted-for", "what was sent is refunded, passed on, or counts for the sender");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts).filter(|it| it.function.is_some_and(|id| facts.model[id].is_payable())) {
        let Some((test, price)) = price_test(facts, entry) else { continue };
        let is_used = facts.events_of(entry.id).iter().any(|step| uses_value(facts, step));
        if out.lets_pass(facts, test, is_used.then_some(ACCOUNTED_FOR)) {
            continue;
        }
        let is_fixed = !facts.terms.origin(price).intersects(Origin::RETURNED | Origin::BLOCK | Origin::FOLDED)
            && facts.sources(price).all(|place| facts.updaters(place).next().is_none());
        let (function, price) = (facts.name(entry.id), facts.show(price));
        let message = format!("`{function}` accepts more ether than `{price}`, and does not return the rest");
        out.call(facts, test, message).if_open(facts, test, if is_fixed { Low } else { Medium });
    }
}

/// `require(msg.value >= price)`, with no upper limit.
fn price_test<'f>(facts: &'f Facts, entry: &Entry) -> Option<(&'f Event, TermId)> {
    let mut found = None;
    for (atom, holds) in facts.literals(entry.root) {
        match facts.comparison_in(atom, holds) {
            Some(Comparison::Order { less, more: TermId::VALUE, is_strict: false }) => found = Some((atom, less)),
            Some(Comparison::Equal(TermId::VALUE, _) | Comparison::Equal(_, TermId::VALUE)) => return None,
            _ => {}
        }
    }
    let (atom, price) = found?;
    Some((test_of(facts, entry.id, atom)?, price))
}

/// Adding `msg.value` to the takings does nothing for the sender.
fn uses_value(facts: &Facts, step: &Event) -> bool {
    let has_value = |id| facts.terms.origin(id).intersects(Origin::VALUE | Origin::BALANCE);
    match &step.kind {
        EventKind::Call(call) => call.args.iter().chain(&call.value).any(|&it| has_value(it)),
        EventKind::Write(write) if has_value(write.value) => {
            let is_takings = facts.change(write).is_some_and(|change| change.added[..] == [TermId::VALUE]);
            let is_for_account = facts.terms.keys(write.place).any(|key| facts.terms.sort(key) == Sort::Address);
            !is_takings || is_for_account || facts.access(step) == Access::Holder
        }
        EventKind::Arithmetic(it) => it.op != Op::Add && has_value(it.result),
        _ => false,
    }
}

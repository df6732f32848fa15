use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "claimable-deposit",
    weakness: "blockable-call",
    explanation: "Reports a function that credits its caller with whatever has arrived since the last call.\n\n\
        Tokens that are sent in one transaction and claimed in the next go to whoever calls first. It is Low, since \
        such contracts are usually meant to be used through a router that does both at once.",
    confidence: 0.3,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts).filter(|it| facts.guard(it.root).access == Access::Anyone) {
        let Some((measure, surplus)) = facts.events_of(entry.id).iter().find_map(|it| Some((it, surplus(facts, it)?)))
        else {
            continue;
        };
        // A part of the surplus, by what the account holds, is a reward and no deposit.
        let is_surplus = |&amount: &TermId| {
            facts.flows_into(surplus, amount) && !facts.terms.origin(amount).intersects(Origin::LOOKED_UP)
        };
        let credits_caller = |(_, write): &(&Event, &Write)| {
            facts.terms.keys(write.place).any(|key| facts.terms.origin(key).intersects(Origin::CALLER))
                && facts.change(write).is_some_and(|change| change.added.iter().any(is_surplus))
        };
        if let Some((event, _)) =
            facts.writes_in(entry.id).find(credits_caller).filter(|_| !facts.costs_caller(entry.id))
        {
            out.call(
                facts,
                event,
                format!("whoever calls `{}` first is credited with what others have sent in", facts.name(entry.id)),
            )
            .severity(Low)
            .note(facts, measure, "this takes whatever has arrived");
        }
    }
}

/// `token.balanceOf(address(this)) - reserve`, before anything was called that could have brought tokens in.
fn surplus(facts: &Facts, step: &Event) -> Option<TermId> {
    let difference = step.arithmetic().filter(|it| it.op == Op::Sub && facts.own_balance(it.left).is_some())?;
    let books = facts.terms.loaded(difference.right)?;
    let is_passive = facts.before(step).filter_map(Event::call).all(|call| facts.is_inert(call));
    (is_passive && facts.writes_in(step.entry).any(|(_, write)| write.place == books)).then_some(difference.result)
}

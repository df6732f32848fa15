use crate::consistency::{Direction, NOW, actions, entries_writing};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stepwise-reward",
    weakness: "stepwise-reward",
    explanation: "Reports a reward that is shared out all at once, among stakes that can come and go at any time.\n\n\
        Whoever sees the payment coming can stake just before it and leave just after, and so take most of it from \
        those who stayed. It is Low, since a reward that comes in many small payments is not worth that.\n\n\
        It lets pass a reward that grows with time, and a stake that has to wait before it can leave.",
    confidence: 0.3,
    query: Query::Behaviour(check),
};

const MUST_WAIT: Exception = Exception::proved("must-wait", "every way out depends on the time");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        let Some(total) = total_shared_among(facts, write) else { continue };
        let moves = |direction| {
            let updates = facts.updaters(total);
            updates.filter(move |(step, it)| facts.is_open(step) && Direction::of(facts, it) == Some(direction))
        };
        let pays = |step: &Event| facts.payments_in(step.entry).any(|(_, it)| it.from == TermId::THIS);
        let exits: Vec<_> = moves(Direction::Down).map(|(step, _)| step).filter(|step| pays(step)).collect();
        let Some((stake, _)) = moves(Direction::Up).next() else { continue };
        // A fee on others' deposits and withdrawals is small, and comes all the time.
        if exits.is_empty() || entries_writing(facts, total).contains(&event.entry) {
            continue;
        }
        let waits = |step: &Event| facts.conditions(step.arm).any(|it| facts.terms.origin(it).intersects(NOW));
        let Some(exit) = exits.into_iter().find(|step| !waits(step)) else {
            out.let_pass(facts, event, MUST_WAIT);
            continue;
        };
        let [function, enter, leave] = [event, stake, exit].map(|step| facts.name(step.entry));
        let message =
            format!("a call of `{enter}` just before `{function}`, and of `{leave}` just after, gets a full share");
        out.call(facts, event, message)
            .note(facts, exit, "a stake can leave at once")
            .note(facts, stake, "and count at once")
            .caused_by(exit.loc);
    }
}

/// `totalStaked` in `perShare += reward * 1e18 / totalStaked`, where the caller brings the reward.
fn total_shared_among(facts: &Facts, write: &Write) -> Option<TermId> {
    let origin = facts.terms.origin(write.value);
    if !origin.intersects(Origin::ARGUMENT | Origin::VALUE) || origin.intersects(NOW) {
        return None;
    }
    let is_accounts = facts.terms.keys(write.place).any(|key| facts.is_caller(key));
    let mut ratios = facts.change(write).filter(|_| !is_accounts)?.added.into_iter().flat_map(|it| facts.ratios(it));
    ratios.find_map(|ratio| {
        let is_brought = |amount| facts.is_chosen(amount) || facts.flows_into(TermId::VALUE, amount);
        facts.terms.loaded(ratio.divisor).filter(|_| ratio.factors.into_iter().any(is_brought))
    })
}

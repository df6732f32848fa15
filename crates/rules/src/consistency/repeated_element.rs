use super::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "repeated-element",
    weakness: "repeatable-claim",
    explanation: "Reports a sum over a list of the caller's in which the same element counts each time it appears.\n\n\
        The loop adds up what is stored for each id, and marks an id as used only in a later loop or never, so one id \
        that is passed ten times is paid ten times.\n\n\
        It lets pass a loop that changes the element's record, hands the element to another contract, or compares it \
        with another element.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const USED_UP: Exception = Exception::proved("used-up", "each round uses its element up, or refuses a repeat");

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for entry in actions(facts).filter(|_| !facts.loops.is_empty()) {
        for event in facts.events_of(entry.id).iter().filter(|event| event.repeat.is_some()) {
            let Some(sum) = event.arithmetic().filter(|it| it.op == Op::Add) else { continue };
            let (total, summand) = match (&terms[sum.left], &terms[sum.right]) {
                (Term::Varying(..), _) => (sum.left, sum.right),
                (_, Term::Varying(..)) => (sum.right, sum.left),
                _ => continue,
            };
            let mut keys = facts.sources(summand).flat_map(|place| terms.keys(place));
            let Some(element) = keys.find(|&key| facts.is_chosen(key) && facts.varies_by_round(key)) else { continue };
            let Some(payout) = facts.after(event).find(|step| gives(facts, step, total)) else { continue };
            if !out.lets_pass(facts, event, is_used_up(facts, event, element).then_some(USED_UP)) {
                let message = format!("`{}` counts again each time that the caller repeats it", facts.show(element));
                out.call(facts, event, message).if_open(facts, event, High).note(facts, payout, "the sum is paid here");
            }
        }
    }
}

fn gives(facts: &Facts, step: &Event, total: TermId) -> bool {
    let Some(call) = step.call() else { return false };
    let paid = call.payment().filter(|it| it.from == TermId::THIS).map(|it| it.amount);
    let amount = paid.or_else(|| call.invokes(erc20::MINT).then(|| call.args[1]));
    amount.is_some_and(|amount| facts.flows_into(total, amount))
}

fn is_used_up(facts: &Facts, sum: &Event, element: TermId) -> bool {
    let terms = &facts.terms;
    let is_other_element = |id| {
        id != element
            && terms.origin(id).contains(Origin::ARGUMENT)
            && facts.varies_by_round(id)
            && !terms.mentions(id, element)
    };
    let compares = |(atom, _)| match terms[atom] {
        Term::Binary(Op::Lt | Op::Eq, a, b) => [(a, b), (b, a)]
            .into_iter()
            .any(|(it, other)| it == element && (is_other_element(other) || matches!(terms[other], Term::Varying(..)))),
        _ => false,
    };
    let mut rounds = facts.loops_around(sum).flat_map(|repeat| &facts.events[repeat.events.clone()]);
    rounds.any(|step| match &step.kind {
        EventKind::Write(write) => terms.mentions(write.place, element),
        EventKind::Call(call) => !call.read_only && call.args.contains(&element),
        EventKind::Condition(condition, _) => terms.atoms(*condition, true).any(compares),
        _ => false,
    })
}

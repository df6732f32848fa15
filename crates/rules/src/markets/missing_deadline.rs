use crate::prelude::*;
use miesc_sema::interfaces::exchanges::trade;

pub(crate) const RULE: Rule = Rule {
    name: "missing-deadline",
    weakness: "missing-deadline",
    explanation: "Reports a trade whose deadline can never pass, because it is the block's own time or a huge number.\n\n\
        The transaction can be held back until its minimum is a poor price.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls() {
        let Some(deadline) = trade(facts, call).and_then(|trade| trade.deadline) else { continue };
        if facts.terms.origin(deadline).difference(Origin::TIMESTAMP).is_empty() {
            out.call(
                facts,
                event,
                format!("the deadline `{}` is met whenever this trade is included", facts.show(deadline)),
            );
        }
    }
}

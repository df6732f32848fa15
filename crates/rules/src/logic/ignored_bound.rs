use crate::consistency::{actions, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "ignored-bound",
    weakness: "missing-slippage",
    explanation: "Reports a parameter that is named as a user's minimum, maximum or slippage, and has no effect.\n\n\
        It is compared with nothing but constants, and is neither stored nor passed on. The user believes that they are \
        protected, and the function accepts any price.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts).filter(|entry| facts.events_of(entry.id).iter().any(Event::acts)) {
        let Some(function) = entry.function.map(|id| &facts.model[id]) else { continue };
        for (position, param) in function.ast.params.iter().enumerate() {
            let Some(name) = param.name.as_ref().filter(|it| is_named_as_bound(&it.name)) else { continue };
            let value = facts.terms.find(&Term::Param(function.id, position));
            if matches!(function.params[position], Type::Int(_))
                && !value.is_some_and(|it| has_effect(facts, entry, it))
            {
                let message =
                    format!("`{}` does not hold to `{}`, so it accepts any price", function.name(), name.name);
                out.at(Loc::new(function.site.file, name.span), message).severity(Medium);
            }
        }
    }
}

fn has_effect(facts: &Facts, entry: &Entry, bound: TermId) -> bool {
    let is_compared = |atom| facts.depends_on(atom, |id| id == bound) && !is_range_check(facts, atom, bound);
    let forwards_all = |call: &Call| call.kind == CallKind::Delegate;
    !(facts.usage(bound) - Usage::TESTED - Usage::LOGGED).is_empty()
        || tests_in(facts, entry.id).any(is_compared)
        || facts.calls_in(entry.id).any(|(_, call)| forwards_all(call))
}

/// `require(minOut > 0)`
fn is_range_check(facts: &Facts, atom: TermId, bound: TermId) -> bool {
    let sides = facts.terms.operands_of(Op::Lt, atom).or(facts.terms.operands_of(Op::Eq, atom));
    sides.is_some_and(|(a, b)| {
        a == bound && facts.terms.constant(b).is_some() || b == bound && facts.terms.constant(a).is_some()
    })
}

/// `minOut`, `_amountOutMin`, `maxAmountIn` or `slippage`, but not `minter` or `maxLoss`.
fn is_named_as_bound(name: &str) -> bool {
    let name = name.trim_matches('_');
    let starts_with_word =
        |word| name.strip_prefix(word).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase));
    starts_with_word("min")
        || starts_with_word("minimum")
        || name.starts_with("maxAmount")
        || ["Min", "Minimum", "InMax", "lippage"].iter().any(|end| name.ends_with(end))
}

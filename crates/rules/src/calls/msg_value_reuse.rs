use miesc_sema::facts::Comparison;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "msg-value-reuse",
    weakness: "msg-value-reuse",
    explanation: "Reports one `msg.value` that is counted several times.\n\n\
        Each round of a loop credits, sends or demands the whole of it, or a payable function delegates to the \
        contract itself in a loop while another function credits `msg.value`.\n\n\
        It lets pass a loop that divides `msg.value` or compares it with a running total, a step for one matching \
        entry, and a function that refuses ether unless the loop has one round.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const NO_ETHER_IN_BATCH: Exception =
    Exception::proved("no-ether-in-batch", "the function refuses ether, unless the loop has just one round");
const ONE_MATCH: Exception = Exception::assumed("one-match", "only one entry of the list matches");

fn check(facts: &Facts, out: &mut Sink) {
    let is_payable = |event: &Event| facts[event.entry].function.is_some_and(|id| facts.model[id].is_payable());
    for event in facts.events.iter().filter(|event| event.repeat.is_some() && is_payable(event)) {
        let credit = delegated_credit(facts, event);
        if credit.is_none() && !counts_value(facts, event) {
            continue;
        }
        let exception = exception(facts, event);
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let function = facts.name(event.entry);
        let message = match credit {
            Some(credit) => {
                format!("`{function}` lets one `msg.value` be credited by `{}` many times", facts.name(credit.entry))
            }
            None => format!("each round of the loop in `{function}` counts the same `msg.value` again"),
        };
        let report = out.call(facts, event, message).if_open(facts, event, High).lowered_by(exception);
        if let Some(credit) = credit {
            report.note(facts, credit, "`msg.value` is credited here");
        }
    }
}

/// For `address(this).delegatecall(calls[i])`, a write that such a call can reach.
fn delegated_credit<'f>(facts: &'f Facts, event: &Event) -> Option<&'f Event> {
    event.call().filter(|call| call.kind == CallKind::Delegate && call.target == TermId::THIS)?;
    facts.writes().map(|(credit, _)| credit).find(|credit| facts.is_open(credit) && counts_value(facts, credit))
}

fn exception(facts: &Facts, event: &Event) -> Option<Exception> {
    let rules_out_reuse =
        |atom, holds| facts.comparison_in(atom, holds).is_some_and(|it| rules_out_reuse(facts, event, it));
    if facts.conditions(event.arm).any(|condition| facts.implies(condition, true, &rules_out_reuse)) {
        Some(NO_ETHER_IN_BATCH)
    } else {
        is_for_one_match(facts, event).then_some(ONE_MATCH)
    }
}

/// Either side of `require(msg.value == 0 || calls.length == 1)`.
fn rules_out_reuse(facts: &Facts, event: &Event, comparison: Comparison) -> bool {
    let (value, most) = match comparison {
        Comparison::Equal(value, other) => (value, facts.terms.constant(other)),
        Comparison::Order { less, more, is_strict } => {
            (less, facts.terms.constant(more).map(|limit| limit.saturating_sub(U256::from(is_strict))))
        }
        Comparison::Different(..) => return false,
    };
    if value == TermId::VALUE {
        return most == Some(U256::ZERO);
    }
    // `require(i == 0 || msg.value == 0)`
    let is_first_round = matches!(facts.terms[value], Term::Varying(_, TermId::ZERO)) && most == Some(U256::ZERO);
    let is_count = facts.terms.is_length(value) && most.is_some_and(|most| most <= U256::ONE);
    (is_first_round || is_count)
        && facts.loops_around(event).all(|repeat| facts.terms.mentions(repeat.condition, value))
}

/// `if (players[i] == msg.sender) stakes[i] += msg.value;`
fn is_for_one_match(facts: &Facts, event: &Event) -> bool {
    let terms = &facts.terms;
    let is_match =
        |(atom, _)| terms.operands_of(Op::Eq, atom).is_some_and(|(_, other)| terms.constant(other).is_none());
    facts.loops_around(event).all(|repeat| {
        let mut branches = facts.arms_around(event.arm).take_while(|&arm| arm != repeat.arm);
        branches.any(|arm| terms.atoms(facts[arm].condition, true).any(is_match))
    })
}

fn counts_value(facts: &Facts, event: &Event) -> bool {
    match &event.kind {
        EventKind::Write(write) => {
            facts.change(write).is_some_and(|change| change.added.into_iter().any(|it| is_whole_value(facts, it)))
        }
        EventKind::Call(call) => call.value.is_some_and(|value| is_whole_value(facts, value)),
        // `require(msg.value >= price)`, where `price` is not a running total.
        EventKind::Condition(condition, Test::Require) => {
            let mut literals = Vec::new();
            facts.terms.literals(*condition, true, &mut literals);
            let is_total = |price| facts.is_made_from(price, |id| matches!(facts.terms[id], Term::Varying(..)));
            literals.into_iter().any(|(atom, holds)| match facts.comparison_in(atom, holds) {
                Some(
                    Comparison::Equal(TermId::VALUE, price)
                    | Comparison::Order { less: price, more: TermId::VALUE, .. },
                ) => price != TermId::ZERO && !is_total(price),
                _ => false,
            })
        }
        _ => false,
    }
}

/// `msg.value`, `msg.value * rate`, `msg.value - fee` or `msg.value * 99 / 100`, but no share of it.
fn is_whole_value(facts: &Facts, amount: TermId) -> bool {
    let terms = &facts.terms;
    let is_whole_by = |whole, other| is_whole_value(facts, whole) && !facts.varies_by_round(other);
    terms.origin(amount).contains(Origin::VALUE)
        && match terms[amount] {
            Term::Narrow(_, inner) => is_whole_value(facts, inner),
            Term::Binary(Op::Sub, whole, fee) => is_whole_by(whole, fee),
            Term::Binary(Op::Mul, left, right) => is_whole_by(left, right) || is_whole_by(right, left),
            _ if let Some(ratio) = facts.ratio(amount) => {
                let share = terms.constant(ratio.factors[1]).zip(terms.constant(ratio.divisor));
                share.is_some_and(|(part, scale)| part > scale >> 1) && is_whole_value(facts, ratio.factors[0])
            }
            _ => amount == TermId::VALUE,
        }
}

use miesc_sema::facts::{Ratio, Rounding};

use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "rounding-for-caller",
    weakness: "precision-loss",
    explanation: "Reports a charge that is rounded down, for an amount that the caller names and gets in full.\n\n\
        The caller withdraws assets and the shares to burn are rounded down, or mints shares and the assets to pay \
        are. A small enough amount then costs nothing, and the other holders bear the loss.\n\n\
        It lets pass a charge that is rounded up. It is Low if a charge of zero is refused.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const ROUNDED_UP: Exception = Exception::proved("rounded-up", "the charge is rounded against the caller");
const NEVER_FREE: Exception = Exception::assumed("never-free", "less than one unit for each call is not worth taking");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        if !facts.events_of(entry.id).iter().filter_map(Event::arithmetic).any(|it| it.op == Op::Div) {
            continue;
        }
        for event in facts.events_of(entry.id) {
            let Some(charge) = charge(facts, event) else { continue };
            let Some(named) = facts.ratios(charge).find_map(|ratio| named_amount(facts, event, &ratio)) else {
                continue;
            };
            if out.lets_pass(facts, event, (!is_rounded_down(facts, charge)).then_some(ROUNDED_UP)) {
                continue;
            }
            let is_refused =
                facts.comparisons(event.arm).any(|it| it.other_side(|side| side == charge) == Some(TermId::ZERO));
            let (function, named) = (facts.name(entry.id), facts.show(named));
            out.call(
                facts,
                event,
                format!("`{function}` gives `{named}` in full, and rounds down what it takes for that"),
            )
            .if_open(facts, event, Medium)
            .lowered_by(is_refused.then_some(NEVER_FREE));
            break;
        }
    }
}

/// What a step takes from the caller's balance or wallet.
fn charge(facts: &Facts, step: &Event) -> Option<TermId> {
    match &step.kind {
        EventKind::Write(write) if is_users(facts, write) => match facts.change(write)?.taken[..] {
            [whole] => Some(whole),
            // `quotient + toUint(remainder > 0)` is two parts, of which only the first is rounded down.
            _ => None,
        },
        EventKind::Call(call) if erc20::BURNS.iter().any(|&burn| call.invokes(burn)) => Some(call.args[1]),
        EventKind::Call(call) => call.payment().filter(|it| facts.is_caller(it.from)).map(|it| it.amount),
        _ => None,
    }
}

fn is_users(facts: &Facts, write: &Write) -> bool {
    facts.terms.keys(write.place).any(|key| facts.terms.sort(key) == Sort::Address)
        && facts.terms.origin(write.place).intersects(Origin::LOOKED_UP)
}

/// The factor that the caller chooses, if the rate moves and that very amount is paid or credited to them.
fn named_amount(facts: &Facts, charge: &Event, ratio: &Ratio) -> Option<TermId> {
    let is_rate = facts.terms.origin(ratio.divisor).intersects(Origin::STATE | Origin::RETURNED | Origin::BALANCE)
        && !facts.terms.origin(ratio.divisor).contains(Origin::BY_SENDER);
    let named = ratio.factors.into_iter().find(|&factor| is_rate && ratio.is_scaled() && facts.is_chosen(factor))?;
    let gives = |step: &Event| match &step.kind {
        EventKind::Call(call) => call.payment().is_some_and(|it| it.from == TermId::THIS && it.amount == named),
        EventKind::Write(write) => {
            charge.call().is_some()
                && is_users(facts, write)
                && facts.change(write).is_some_and(|it| it.added.contains(&named))
        }
        _ => false,
    };
    let takes_it_too = |step: &Event| {
        let is_paid =
            step.call().and_then(Call::payment).is_some_and(|it| it.from != TermId::THIS && it.amount == named);
        is_paid || self::charge(facts, step) == Some(named)
    };
    let steps = || facts.before(charge).chain(facts.after(charge));
    (steps().any(gives) && !steps().any(takes_it_too)).then_some(named)
}

/// Each branch must round down: `hasRemainder ? quotient + 1 : quotient` has one that does.
fn is_rounded_down(facts: &Facts, charge: TermId) -> bool {
    let is_quotient = |id| facts.terms.operands_of(Op::Div, id).is_some();
    facts.alternatives(charge).into_iter().all(|value| match facts.ratio(value) {
        Some(ratio) => ratio.rounding == Rounding::Down,
        None => !facts.is_made_from(value, is_quotient),
    })
}

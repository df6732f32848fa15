use miesc_sema::facts::Comparison;

use super::recovery::{Recovery, recoveries};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "signature-malleability",
    weakness: "signature-malleability",
    explanation: "Reports a signature that is marked as used by its own bytes.\n\n\
        Anyone can turn an ECDSA signature into a second one for the same message, which is not marked. Solady's \
        `ECDSA` accepts both, as plain `ecrecover` does.\n\n\
        It lets pass code that limits `s` to the lower half of the curve, as OpenZeppelin's `ECDSA` does, or that \
        marks the message or a nonce.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const LOW_S: Exception = Exception::proved("low-s", "`s` must lie in the lower half of the curve");
const MARKS_MESSAGE: Exception = Exception::proved("marks-message", "the message or a nonce is marked as used");

fn check(facts: &Facts, out: &mut Sink) {
    for recovery in recoveries(facts) {
        let markers = recovery.markers(facts);
        let Some(&(first, _)) = markers.first() else { continue };
        let marks_message = markers.iter().any(|&(marker, protection)| {
            protection.is_proved && !facts.terms.keys(marker.place).any(|key| is_of_signature(facts, &recovery, key))
        });
        let marker = markers
            .iter()
            .map(|&(it, _)| it)
            .find(|it| facts.terms.keys(it.place).any(|key| is_of_signature(facts, &recovery, key)));
        let exception = if marks_message || marker.is_none() {
            Some(MARKS_MESSAGE)
        } else {
            limits_s(facts, &recovery).then_some(LOW_S)
        };
        if out.lets_pass(facts, recovery.event, exception) {
            continue;
        }
        let record = facts.show(marker.unwrap_or(first).place);
        let message = format!("`{record}` records the signature itself, so its mirror image can be used a second time");
        out.call(facts, recovery.event, message).if_open(facts, recovery.event, Medium);
    }
}

/// `keccak256(signature)` or `keccak256(abi.encode(v, r, s))`
fn is_of_signature(facts: &Facts, recovery: &Recovery, key: TermId) -> bool {
    let mut inputs = facts.inputs_of(recovery.signature[2]);
    inputs.retain(|input| !facts.involves(recovery.digest, &[*input]));
    !facts.terms.origin(key).contains(Origin::SIGNER) && facts.involves(key, &inputs)
}

/// `if (uint256(s) > 0x7FFF…20A0) revert();`
fn limits_s(facts: &Facts, recovery: &Recovery) -> bool {
    let terms = &facts.terms;
    let conditions = facts.events_of(recovery.event.entry).iter().filter_map(Event::condition);
    let is_half_order = |side| terms.constant(side).is_some_and(|limit| limit.bit_len() == 255);
    conditions.flat_map(|condition| terms.atoms(condition, true)).any(|(atom, holds)| {
        let comparison = facts.comparison_in(atom, holds).filter(|it| matches!(it, Comparison::Order { .. }));
        let limited = comparison.and_then(|comparison| comparison.other_side(is_half_order));
        limited.is_some_and(|limited| terms.unfolded(limited) == terms.unfolded(recovery.signature[2]))
    })
}

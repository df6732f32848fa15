use super::recovery::recoveries;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "signature-malleability",
    weakness: "signature-malleability",
    explanation: "Reports a signature that is marked as used by its own bytes.\n\n\
        Anyone can turn an ECDSA signature into a second one for the same message, which is not marked.\n\n\
        It lets pass code that limits `s` to the lower half of the curve, or marks the message or a nonce.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for recovery in recoveries(facts) {
        let s = recovery.signature[2];
        let inputs =
            terms.collect(s, |id| matches!(terms[id], Term::Param(..)) && !terms.mentions(recovery.digest, id));
        let is_signature =
            |key| !terms.origin(key).contains(Origin::SIGNER) && inputs.iter().any(|&input| terms.mentions(key, input));
        let limits_s = |condition| {
            terms
                .search(condition, &mut |atom| terms.operands_of(Op::Lt, atom).is_some_and(|(a, b)| a == s || b == s))
                .is_some()
        };
        let markers: Vec<_> = recovery.markers(facts).collect();
        if let Some(marker) = markers.first()
            && markers.iter().all(|marker| terms.keys(marker.place).any(is_signature))
            && !facts.events_of(recovery.event.entry).iter().filter_map(Event::condition).any(limits_s)
        {
            out.call(
                facts,
                recovery.event,
                format!(
                    "`{}` records the signature itself, so its mirror image can be used a second time",
                    facts.show(marker.place)
                ),
            )
            .if_open(facts, recovery.event, Medium);
        }
    }
}

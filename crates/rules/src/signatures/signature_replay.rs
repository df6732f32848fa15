use super::recovery::recoveries;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "signature-replay",
    weakness: "signature-replay",
    explanation: "Reports a signature that can be used more than once.\n\n\
        It is High when nothing that the function tests or signs changes with its use, and Medium if \
        another contract that it calls may refuse a repeat. It is Low when there is a \
        nonce, but the signed message names neither the chain nor the contract, or has no deadline.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for recovery in recoveries(facts) {
        let (event, function) = (recovery.event, facts.name(recovery.event.entry));
        let signed = recovery.signed(facts);
        // Another contract may keep the nonce.
        let is_identifying =
            |&arg: &TermId| facts.terms.mentions(arg, recovery.digest) || facts.terms.sort(arg) == Sort::Word;
        let others = || {
            facts.calls_in(event.entry).map(|(_, call)| call).filter(|call| !call.read_only && call.payment().is_none())
        };
        let is_kept_elsewhere = facts.answers_in(recovery.digest).next().is_some()
            || others().any(|call| call.args.iter().any(is_identifying));
        let expires = facts.conditions(event.arm).any(|condition| facts.origin(condition).intersects(Origin::BLOCK));
        let (fault, severity) = if recovery.markers(facts).next().is_none() && !is_kept_elsewhere {
            (
                "can be used again and again, since nothing here records its use",
                if others().next().is_some() { Medium } else { High },
            )
        } else if !signed.intersects(Origin::CHAIN | Origin::RETURNED | Origin::GIVEN | Origin::UNKNOWN) {
            ("is valid on every chain, since the message does not name one", Low)
        } else if !expires {
            ("never expires", Low)
        } else {
            continue;
        };
        out.call(facts, event, format!("a signature for `{function}` {fault}")).if_open(facts, event, severity);
    }
}

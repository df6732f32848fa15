use super::recovery::{Recovery, recoveries};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "signature-replay",
    weakness: "signature-replay",
    explanation: "Reports a signature that can be used more than once.\n\n\
        It is High when nothing that the function tests or signs changes with its use, and Medium if \
        another contract that it calls may refuse a repeat. It is Low if that contract is given the message's hash \
        or an id, or supplies a part of the message. With a nonce, it is reported if the signed message does not \
        name the chain, as Medium if the function pays or calls out, and as Low if it has no deadline.\n\n\
        It lets pass a nonce in the message, a record or a bit that is tested and then set, and a signed total of \
        which only the rest is paid.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

const NONCE_KEPT_ELSEWHERE: Exception =
    Exception::assumed("nonce-kept-elsewhere", "another contract that the function calls keeps the nonce");

fn check(facts: &Facts, out: &mut Sink) {
    for recovery in recoveries(facts) {
        let event = recovery.event;
        let protection = recovery.markers(facts).into_iter().map(|(_, it)| it).max_by_key(|it| it.is_proved);
        let exception = protection.or_else(|| may_be_kept_elsewhere(facts, &recovery).then_some(NONCE_KEPT_ELSEWHERE));
        let (fault, severity, assumed) = if !exception.is_some_and(|exception| exception.is_proved) {
            let severity = if other_contracts(facts, event).next().is_some() { Medium } else { High };
            ("can be used again and again, since nothing here records its use", severity, exception)
        } else if let Some((fault, severity)) = lesser_fault(facts, &recovery) {
            (fault, severity, None)
        } else {
            let _ = out.lets_pass(facts, event, exception);
            continue;
        };
        let message = format!("a signature for `{}` {fault}", facts.name(event.entry));
        out.call(facts, event, message).if_open(facts, event, severity).lowered_by(assumed);
    }
}

/// The calls that change something elsewhere, besides payments.
fn other_contracts<'f>(facts: &'f Facts, event: &Event) -> impl Iterator<Item = &'f Call> {
    facts.calls_in(event.entry).map(|(_, call)| call).filter(|call| !call.read_only && call.payment().is_none())
}

/// `registry.useNonce(digest)`, or `keccak256(abi.encode(registry.nonceOf(owner), …))`
fn may_be_kept_elsewhere(facts: &Facts, recovery: &Recovery) -> bool {
    let is_identifying = |&arg: &TermId| {
        facts.terms.sort(arg) == Sort::Word
            || facts.flows_into(recovery.digest, arg) && !facts.terms.origin(arg).contains(Origin::SIGNER)
    };
    facts.depends_on_answer(recovery.digest, |_, _| true)
        || other_contracts(facts, recovery.event).any(|call| call.args.iter().any(is_identifying))
}

fn lesser_fault(facts: &Facts, recovery: &Recovery) -> Option<(&'static str, Severity)> {
    let may_name_chain = Origin::CHAIN | Origin::RETURNED | Origin::GIVEN | Origin::UNKNOWN;
    if !recovery.signed(facts).intersects(may_name_chain) {
        // A digest that the caller passes may well name it.
        let is_costly = facts.terms.origin(recovery.digest).contains(Origin::HASHED)
            && facts.calls_in(recovery.event.entry).any(|(_, call)| !facts.is_inert(call));
        let severity = if is_costly { Medium } else { Low };
        return Some(("is valid on every chain, since the message does not name one", severity));
    }
    let mut conditions = facts.events_of(recovery.event.entry).iter().filter_map(Event::condition);
    (!conditions.any(|condition| facts.origin(condition).intersects(Origin::BLOCK))).then_some(("never expires", Low))
}

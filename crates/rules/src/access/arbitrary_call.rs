use super::funds::keeps;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-call",
    weakness: "arbitrary-call",
    explanation: "Reports a call whose target and data are both the caller's choice.\n\n\
        The caller can make the contract transfer its tokens, or those that users have approved for it. It is Low in \
        a contract that handles no tokens and keeps no ether.\n\n\
        It lets pass a target that is checked against a list, and a call that is signed or scheduled.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.kind == CallKind::Call && call.name.is_none()) {
        let is_named = |term| facts.terms.origin(term).contains(Origin::ARGUMENT);
        let is_raw = |data| is_named(data) && !matches!(facts.terms[data], Term::Apply(Builtin::EncodeCall, _));
        // What is looked up by a hash of the call has been agreed on before.
        let is_agreed = |condition| {
            facts
                .terms
                .collect(condition, |id| matches!(facts.terms[id], Term::Apply(Builtin::Hash, _) | Term::Opaque(_)))
                .into_iter()
                .any(is_named)
        };
        if !(is_named(call.target) && call.data.is_some_and(is_raw) && facts.is_outsider(call.target, event))
            || facts.access(event) >= Access::Signed
            || facts.conditions(event.arm).any(is_agreed)
        {
            continue;
        }
        let handles_funds = facts.payments().any(|(_, payment)| payment.asset != Asset::Ether)
            || keeps(facts, Asset::Ether) && call.value != Some(TermId::VALUE) && call.ether().is_some();
        out.call(
            facts,
            event,
            format!(
                "anyone can make `{}` call any function of any contract in this contract's name",
                facts.name(event.entry)
            ),
        )
        .if_open(facts, event, if handles_funds { High } else { Low });
    }
}

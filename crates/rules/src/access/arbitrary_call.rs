use super::funds::keeps;
use crate::calls::outside::asks_own_balance;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-call",
    weakness: "arbitrary-call",
    explanation: "Reports a call whose target and data are both the caller's choice.\n\n\
        The caller can make the contract transfer its tokens, or those that users have approved for it. It is Low in \
        a contract that handles no tokens and keeps no ether.\n\n\
        It is Medium when the target is trusted, but has just been approved for all the contract's tokens.\n\n\
        It lets pass a target that is checked against a list, and a call that is signed or scheduled.",
    confidence: 0.8,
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
        if !call.data.is_some_and(is_raw)
            || !facts.is_open(event)
            || facts.access(event) >= Access::Signed
            || facts.checks_signature(event.entry)
            || facts.conditions(event.arm).any(is_agreed)
        {
            continue;
        }
        if !(is_named(call.target) && facts.is_outsider(call.target, event)) {
            report_open_approval(facts, event, call, out);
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

fn report_open_approval(facts: &Facts, event: &Event, call: &Call, out: &mut Sink) {
    let approves_all = |approval: &Call| {
        approval.invokes(erc20::APPROVE) && facts.answers_in(approval.args[1]).any(|(_, look)| asks_own_balance(look))
    };
    if let Some(approval) = facts
        .before(event)
        .find(|earlier| earlier.call().is_some_and(approves_all))
        .filter(|_| !facts.costs_caller(event.entry))
    {
        let (function, callee) = (facts.name(event.entry), facts.show(call.target));
        out.call(
            facts,
            event,
            format!("the caller of `{function}` tells `{callee}` what to do with the contract's tokens"),
        )
        .if_open(facts, event, Medium)
        .note(facts, approval, "the whole balance is approved here");
    }
}

use super::funds::is_accounted_for;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-mint",
    weakness: "missing-access-control",
    explanation: "Reports a function through which anyone can use the contract's right to mint or burn another token.\n\n\
        The caller names the account and the amount. It lets pass an amount that is paid for, debited or limited.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, call) in
        facts.calls().filter(|(event, call)| facts.is_unguarded(event) && !facts.is_outsider(call.target, event))
    {
        let &[account, amount] = call.args.as_slice() else { continue };
        let is_named = |term| matches!(terms[term], Term::Param(..));
        let action = match call.name.as_deref() {
            Some("mint") if is_named(account) || facts.is_caller(account) => "mint any amount",
            Some("burn") if is_named(account) && !facts.is_caller_at(account, event.arm) => "burn anybody's holding",
            _ => continue,
        };
        let does_no_more = facts.calls_in(event.entry).all(|(other, call)| other.id == event.id || call.read_only)
            && facts.events_of(event.entry).iter().all(|step| !matches!(step.kind, EventKind::Compute(TermId::VALUE)));
        let is_amount =
            is_named(amount) && matches!(terms.sort(amount), Sort::Int(_)) && terms.sort(account) == Sort::Address;
        if is_amount && does_no_more && !is_accounted_for(facts, event, amount) {
            let (function, token) = (facts.name(event.entry), facts.show(call.target));
            out.call(facts, event, format!("anyone can call `{function}` to {action} of `{token}`"))
                .if_open(facts, event, High);
        }
    }
}

use miesc_sema::facts::{Assumption, Entitlement};

use super::exceptions::{PAID_FOR, calls_after_deployment, entitled, guarded};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-mint",
    weakness: "missing-access-control",
    explanation: "Reports a function through which anyone can use the contract's right to mint or burn another token.\n\n\
        The caller names the account and the amount. It lets pass an amount that is paid for, debited or limited.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

const AUTHORISED: Exception = Exception::proved("own-account", "the account is the caller's, or has signed");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in calls_after_deployment(facts) {
        let is_mint = call.invokes(erc20::MINT);
        if !is_mint && !call.invokes(erc20::BURNS[0]) || !is_callers_choice(facts, event, call) {
            continue;
        }
        let entitlement = facts.entitlement(event, call.args[1]);
        let exception = guarded(facts, event)
            .or_else(|| (!is_mint && has_agreed(facts, event, call.args[0])).then_some(AUTHORISED))
            .or(entitled(entitlement))
            .or_else(|| facts.is_paid(event.entry).then_some(PAID_FOR));
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let action = if is_mint { "mint any amount" } else { "burn anybody's holding" };
        let (function, token) = (facts.name(event.entry), facts.show(call.target));
        out.call(facts, event, format!("anyone can call `{function}` to {action} of `{token}`"))
            .if_unguarded(facts, event, High)
            .assuming(facts, entitlement.and_then(Entitlement::assumption).or_else(|| other_effect(facts, event)));
    }
}

/// The account and the amount are the caller's to choose, and the token is not.
fn is_callers_choice(facts: &Facts, event: &Event, call: &Call) -> bool {
    let (account, amount) = (call.args[0], call.args[1]);
    facts.terms.sort(account) == Sort::Address
        && (facts.is_chosen(account) || facts.is_caller(account))
        && facts.terms.sort(amount) != Sort::Address
        && facts.is_chosen(amount)
        && !facts.may_be_outsider(call.target, event)
}

fn has_agreed(facts: &Facts, event: &Event, account: TermId) -> bool {
    facts.is_caller_at(account, event.arm) || facts.is_signed_by(account, event.arm)
}

/// `burn(from, shares)` beside `asset.transfer(from, amount)` is one half of an exchange.
fn other_effect(facts: &Facts, event: &Event) -> Option<Assumption> {
    let (other, _) = facts.calls_in(event.entry).find(|(other, call)| other.id != event.id && !facts.is_inert(call))?;
    Some(Assumption { loc: other.loc, claim: "gives or takes something in exchange" })
}

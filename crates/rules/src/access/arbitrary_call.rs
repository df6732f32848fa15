use super::exceptions::{VETTED, calls_after_deployment, privileged};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-call",
    weakness: "arbitrary-call",
    explanation: "Reports a call whose target and data are both the caller's choice.\n\n\
        The caller can make the contract transfer its tokens, or those that users have approved for it. It is Low in \
        a contract that handles no tokens, keeps no ether, and has no function that only it may call.\n\n\
        It is Medium when the target is trusted, but has just been approved for all the contract's tokens.\n\n\
        It lets pass a target that is checked against a list, and a call that is signed or scheduled.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const AGREED: Exception = Exception::proved("agreed", "the call is looked up by its hash, and so was agreed on before");
const SOMEONE_SIGNS: Exception =
    Exception::assumed("someone-signs", "the signature that it checks authorises the call");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in calls_after_deployment(facts).filter(|(_, call)| has_chosen_data(facts, call)) {
        let exception = exception(facts, event);
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        if facts.terms.origin(call.target).contains(Origin::ARGUMENT) && facts.may_be_outsider(call.target, event) {
            let function = facts.name(event.entry);
            out.call(
                facts,
                event,
                format!("anyone can make `{function}` call any function of any contract in this contract's name"),
            )
            .if_unguarded(
                facts,
                event,
                if handles_funds(facts, call) || opens_own_functions(facts, event, call) { High } else { Low },
            )
            .lowered_by(exception);
        } else if let Some(approval) = approval_of_everything(facts, event) {
            let (function, callee) = (facts.name(event.entry), facts.show(call.target));
            out.call(
                facts,
                event,
                format!("the caller of `{function}` tells `{callee}` what to do with the contract's tokens"),
            )
            .if_unguarded(facts, event, Medium)
            .lowered_by(exception)
            .note(facts, approval, "the whole balance is approved here");
        } else {
            out.let_pass(facts, event, VETTED);
        }
    }
}

/// `target.call(data)`
fn has_chosen_data(facts: &Facts, call: &Call) -> bool {
    let is_raw = |data| {
        facts.terms.origin(data).contains(Origin::ARGUMENT)
            && !matches!(facts.terms[data], Term::Apply(Builtin::EncodeCall, _))
    };
    call.kind == CallKind::Call && call.name.is_none() && call.data.is_some_and(is_raw)
}

fn exception(facts: &Facts, event: &Event) -> Option<Exception> {
    let mut atoms = facts.conditions(event.arm).flat_map(|condition| facts.terms.atoms(condition, true));
    if let Some(guard) = privileged(facts, event) {
        Some(guard)
    } else if atoms.any(|(atom, _)| looks_up_digest(facts, atom)) {
        Some(AGREED)
    } else {
        facts.checks_signature(event.entry).then_some(SOMEONE_SIGNS)
    }
}

/// `isScheduled[keccak256(abi.encode(target, data))]`
fn looks_up_digest(facts: &Facts, atom: TermId) -> bool {
    let mut is_digest = |id| {
        matches!(facts.terms[id], Term::Apply(Builtin::Hash, _) | Term::Opaque(_))
            && facts.terms.origin(id).contains(Origin::ARGUMENT)
    };
    facts.terms.origin(atom).intersects(Origin::STATE | Origin::RETURNED | Origin::FOLDED)
        && facts.terms.search(atom, &mut is_digest).is_some()
}

/// `require(msg.sender == address(this))` keeps nobody out if they can make the contract call itself.
fn opens_own_functions(facts: &Facts, event: &Event, call: &Call) -> bool {
    let trusts_itself = |step: &Event| step.acts() && facts.is_caller_at(TermId::THIS, step.arm);
    facts.may_call_itself(event, call) && facts.events.iter().any(trusts_itself)
}

fn handles_funds(facts: &Facts, call: &Call) -> bool {
    facts.payments().any(|(_, payment)| payment.asset != Asset::Ether)
        || facts.keeps(Asset::Ether) && call.ether().is_some_and(|value| value != TermId::VALUE)
}

/// `token.approve(router, token.balanceOf(address(this)))`, where the caller has put nothing in.
fn approval_of_everything<'f>(facts: &'f Facts, event: &'f Event) -> Option<&'f Event> {
    if facts.costs_caller(event.entry) {
        return None;
    }
    let approves_all =
        |call: &Call| call.invokes(erc20::APPROVE) && facts.own_balances_in(call.args[1]).next().is_some();
    facts.before(event).find(|earlier| earlier.call().is_some_and(approves_all))
}

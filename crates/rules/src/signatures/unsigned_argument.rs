use super::recovery::{Recovery, recoveries};
use crate::consistency::tests_in;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unsigned-argument",
    weakness: "signature-verification",
    explanation: "Reports an argument that decides a payment or a credit, and that the signature does not cover.\n\n\
        Whoever sees the signature can send it first, with an amount or a recipient of their own.\n\n\
        It lets pass an argument that is compared with the signer or with something signed. It is Low if the caller \
        pays, since the argument may be their side of the deal.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const TIED: Exception = Exception::proved("tied", "the argument is compared with the signer or with something signed");
const CALLERS_SIDE: Exception = Exception::assumed("callers-side", "the argument is the caller's side of a deal");

fn check(facts: &Facts, out: &mut Sink) {
    for recovery in recoveries(facts) {
        let is_unseen = |id| matches!(facts.terms[id], Term::Unknown(..) | Term::Env(Env::Data) | Term::Returned(_));
        if facts.depends_on(recovery.digest, is_unseen) {
            continue;
        }
        let is_signed = |param| facts.involves(recovery.digest, &[param]);
        let unsigned = facts.after(recovery.event).filter(|it| facts.access(it) == Access::Signed).find_map(|step| {
            let mut params = stakes(facts, step).into_iter().flat_map(|value| facts.inputs_of(value));
            let is_signature = |param| recovery.signature.iter().any(|&part| facts.involves(part, &[param]));
            let is_argument = |&param: &TermId| facts.terms.origin(param).contains(Origin::ARGUMENT);
            Some((step, params.find(|&param| is_argument(&param) && !is_signed(param) && !is_signature(param))?))
        });
        let Some((step, param)) = unsigned else { continue };
        if out.lets_pass(facts, step, is_tied(facts, &recovery, param).then_some(TIED)) {
            continue;
        }
        let is_own_choice = facts.is_paid(step.entry)
            || facts.terms.sort(param) == Sort::Address && facts.terms.origin(recovery.digest).contains(Origin::SENDER);
        let (function, argument) = (facts.name(step.entry), facts.show(param));
        out.call(facts, step, format!("`{function}` acts on `{argument}`, which is not in the signed message"))
            .severity(Medium)
            .lowered_by(is_own_choice.then_some(CALLERS_SIDE))
            .note(facts, recovery.event, "the signature is checked here");
    }
}

/// The amounts and recipients of a payment, a mint or a credit.
fn stakes(facts: &Facts, step: &Event) -> Vec<TermId> {
    match &step.kind {
        EventKind::Call(call) if call.invokes(erc20::MINT) => call.args.clone(),
        EventKind::Call(call) => call.payment().map(|it| vec![it.amount, it.to]).unwrap_or_default(),
        EventKind::Write(write) if effects::moves_balance(facts, write) => {
            let added = facts.change(write).map(|change| change.added).unwrap_or_default();
            added.into_iter().chain(facts.terms.keys(write.place)).collect()
        }
        _ => Vec::new(),
    }
}

/// `require(signer == owner)`, or `require(amount <= order.amount)`
fn is_tied(facts: &Facts, recovery: &Recovery, param: TermId) -> bool {
    let is_covered = |atom| {
        facts.depends_on(atom, |id| id == recovery.signer) || facts.involves(recovery.digest, &facts.inputs_of(atom))
    };
    tests_in(facts, recovery.event.entry).any(|atom| facts.depends_on(atom, |id| id == param) && is_covered(atom))
}

use miesc_sema::facts::Comparison;

use super::recovery::{Recovery, recoveries};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "zero-signer",
    weakness: "signature-verification",
    explanation: "Reports an `ecrecover` whose failure passes as the signature of the zero address.\n\n\
        A malformed signature recovers to zero, which matches an account that the caller names or that was never set.\n\n\
        It lets pass a signer, or an expected account, that is checked against zero or fixed at deployment.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const ZERO_REFUSED: Exception =
    Exception::proved("zero-refused", "the signer or the expected account is checked against zero");

fn check(facts: &Facts, out: &mut Sink) {
    for recovery in recoveries(facts) {
        let event = recovery.event;
        let equalities = equalities(facts, event.entry);
        let is_signer = |term| is_signer(facts, &recovery, term);
        // `ecrecover(digest, v, r, s) == owner`, or `== owners[id]`
        let may_be_zero = |&account: &TermId| {
            facts.terms.origin(account).intersects(Origin::ARGUMENT | Origin::BY_ARGUMENT) && !is_signer(account)
        };
        let mut expected = equalities.iter().filter_map(|equality| equality.other_side(is_signer));
        let Some(account) = expected.find(may_be_zero) else { continue };
        let tested_for_zero: Vec<_> =
            equalities.iter().filter_map(|it| it.other_side(|side| side == TermId::ZERO)).collect();
        let mut signers = equalities.iter().filter_map(|equality| equality.other_side(|side| side == account));
        let checks_signer = if signers.any(|it| is_signer(it) && facts.alternatives(it).contains(&TermId::ZERO)) {
            checks_error(facts, &recovery, account)
        } else {
            tested_for_zero.iter().copied().any(is_signer)
        };
        let refuses_zero =
            checks_signer || tested_for_zero.iter().any(|&it| facts.terms.earlier(it) == facts.terms.earlier(account));
        if out.lets_pass(facts, event, refuses_zero.then_some(ZERO_REFUSED)) {
            continue;
        }
        let (function, account) = (facts.name(event.entry), facts.show(account));
        let message = format!("`{function}` accepts any malformed signature when `{account}` is the zero address");
        out.call(facts, event, message).if_open(facts, event, Medium);
    }
}

fn is_signer(facts: &Facts, recovery: &Recovery, term: TermId) -> bool {
    facts.terms.origin(term).contains(Origin::SIGNER) && facts.flows_into(recovery.signer, term)
}

/// `tryRecover` tests the signer only to return zero and an error, so its callers have to test one of them.
fn checks_error(facts: &Facts, recovery: &Recovery, account: TermId) -> bool {
    let is_other_test = |(atom, holds)| {
        facts.depends_on(atom, |id| id == recovery.signer)
            && facts.comparison_in(atom, holds).and_then(|it| it.other_side(|side| side == account)).is_none()
    };
    facts.after(recovery.event).any(|step| match step.kind {
        EventKind::Condition(_, Test::Branch) if step.frame == recovery.event.frame => false,
        EventKind::Condition(condition, _) => facts.terms.atoms(condition, true).any(is_other_test),
        _ => false,
    })
}

/// Every test for equality in an entry point, whichever way it has to come out.
fn equalities(facts: &Facts, entry: EntryId) -> Vec<Comparison> {
    let conditions = facts.events_of(entry).iter().filter_map(Event::condition);
    let atoms = conditions.flat_map(|condition| facts.terms.atoms(condition, true));
    let comparisons = atoms.filter_map(|(atom, _)| facts.comparison_in(atom, true));
    comparisons.filter(|comparison| !matches!(comparison, Comparison::Order { .. })).collect()
}

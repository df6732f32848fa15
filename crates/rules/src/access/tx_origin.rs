use miesc_sema::facts::Comparison;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "tx-origin",
    weakness: "tx-origin",
    explanation: "Reports `tx.origin` taken as proof of who is calling.\n\n\
        It is compared with an account, looked up in a list of roles, or debited. Any contract that the victim calls \
        can then act in their name.\n\n\
        It lets pass a comparison with `msg.sender`, and a check that `msg.sender` has to pass as well.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const CALLED_DIRECTLY: Exception = Exception::proved("called-directly", "`tx.origin` must also be `msg.sender`");

fn check(facts: &Facts, out: &mut Sink) {
    let Some(origin) = facts.terms.find(&Term::Env(Env::Origin)) else { return };
    for event in facts.events.iter().filter(|event| facts[event.entry].kind != EntryKind::Deployment) {
        let action = match &event.kind {
            &EventKind::Condition(it, _)
                if facts.terms.search(it, &mut |atom| authorises(facts, atom, origin)).is_some() =>
            {
                "trusts"
            }
            EventKind::Write(write) if debits(facts, write, origin) && facts.is_open(event) => "debits",
            _ => continue,
        };
        if facts.comparisons(event.arm).any(|it| it == Comparison::Equal(TermId::SENDER, origin)) {
            out.let_pass(facts, event, CALLED_DIRECTLY);
            continue;
        }
        let used =
            facts.before(event).rfind(|earlier| matches!(earlier.kind, EventKind::Compute(term) if term == origin));
        let function = facts.name(event.entry);
        let message =
            format!("`{function}` {action} `tx.origin`, so any contract that this account calls can act in its name");
        out.step(facts, used.unwrap_or(event), message);
    }
}

/// `tx.origin == owner` or `isAdmin[tx.origin]`
fn authorises(facts: &Facts, atom: TermId, origin: TermId) -> bool {
    let terms = &facts.terms;
    if let Some(place) = terms.loaded(atom) {
        let is_rank =
            || facts.events.iter().any(|step| step.acts() && facts.guard(step.arm).is(Access::Role, facts.cell(place)));
        return terms.keys(place).any(|key| key == origin)
            && (terms.sort(atom) == Sort::Bool || is_rank())
            && !facts.is_claimable(place);
    }
    let Some(equal @ Comparison::Equal(..)) = facts.comparison_in(atom, true) else { return false };
    equal.other_side(|side| side == origin).is_some_and(|account| {
        !facts.is_caller(account)
            // Nobody has the key to an address such as 1, which only a simulation sends from.
            && terms.constant(account).is_none_or(|address| address > U256::from(u32::MAX))
            && !terms.origin(account).intersects(Origin::ARGUMENT | Origin::GIVEN)
    })
}

/// `balances[tx.origin] -= amount`
fn debits(facts: &Facts, write: &Write, origin: TermId) -> bool {
    facts.terms.keys(write.place).any(|key| key == origin)
        && facts.change(write).is_some_and(|change| !change.taken.is_empty())
}

use miesc_sema::facts::Guard;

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

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let Some(origin) = terms.find(&Term::Env(Env::Origin)) else { return };
    let authorises = |atom: TermId| match terms[atom] {
        Term::Binary(Op::Eq, left, right) if left == origin || right == origin => {
            let other = if left == origin { right } else { left };
            !facts.is_caller(other)
                // Nobody has the key to an address such as 1, which only a simulation sends from.
                && terms.constant(other).is_none_or(|address| address > U256::from(u32::MAX))
                && !terms.origin(other).intersects(Origin::ARGUMENT | Origin::GIVEN)
        }
        Term::Load(place) => {
            let by_rank = Guard { access: Access::Role, cell: Some(facts.cell(place)) };
            let is_rank =
                || facts.events.iter().filter(|step| step.acts()).any(|step| facts.guard(step.arm) == by_rank);
            terms.keys(place).any(|key| key == origin)
                && (terms.sort(atom) == Sort::Bool || is_rank())
                && !facts.is_claimable(place)
        }
        _ => false,
    };
    let debits = |write: &Write| {
        terms.keys(write.place).any(|key| key == origin) && terms.operands_of(Op::Sub, write.value).is_some()
    };
    for event in facts.events.iter().filter(|event| facts[event.entry].kind != EntryKind::Deployment) {
        let action = match &event.kind {
            EventKind::Condition(condition, _) if terms.search(*condition, &mut |atom| authorises(atom)).is_some() => {
                "trusts"
            }
            EventKind::Write(write) if debits(write) && facts.is_open(event) => "debits",
            _ => continue,
        };
        let is_direct = facts
            .literals(event.arm)
            .iter()
            .any(|&(atom, holds)| holds && terms.operands_of(Op::Eq, atom) == Some((TermId::SENDER, origin)));
        if !is_direct {
            let function = facts.name(event.entry);
            let used =
                facts.before(event).rfind(|earlier| matches!(earlier.kind, EventKind::Compute(term) if term == origin));
            out.step(
                facts,
                used.unwrap_or(event),
                format!(
                    "`{function}` {action} `tx.origin`, so any contract that this account calls can act in its name"
                ),
            );
        }
    }
}

use miesc_sema::facts::Comparison;

use crate::consistency::{actions, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "reusable-approval",
    weakness: "reusable-approval",
    explanation: "Reports a transfer that leaves in place the approval which allowed it.\n\n\
        An allowance is compared with the amount and not lowered, or a token changes hands and keeps its approved \
        account, who can then take it back.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const USED_UP: Exception = Exception::proved("used-up", "the function changes the approval");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        for atom in
            tests_in(facts, entry.id).filter(|&it| facts.terms.origin(it).contains(Origin::STATE | Origin::BY_ARGUMENT))
        {
            let Some((approval, transfer)) =
                allowance_in(facts, entry, atom).or_else(|| approval_in(facts, entry, atom))
            else {
                continue;
            };
            let is_used_up = facts.writes_in(entry.id).any(|(_, write)| facts.may_alias(write.place, approval));
            if !out.lets_pass(facts, transfer, is_used_up.then_some(USED_UP)) {
                let (function, approval) = (facts.name(entry.id), facts.show(approval));
                out.entry(
                    facts,
                    transfer,
                    format!("`{function}` leaves `{approval}` as it was, so it can be used again"),
                )
                .if_open(facts, transfer, Medium);
            }
        }
    }
}

/// `allowance[from][msg.sender] >= amount`, with the step that takes the amount from `from`.
fn allowance_in<'f>(facts: &'f Facts, entry: &Entry, atom: TermId) -> Option<(TermId, &'f Event)> {
    let terms = &facts.terms;
    let (allowed, amount) = terms.operands_of(Op::Lt, atom)?;
    let Term::Part(of_owner, TermId::SENDER) = terms[terms.loaded(allowed)?] else { return None };
    let owner = terms.keys(of_owner).next().filter(|&it| terms.sort(it) == Sort::Address && facts.is_chosen(it))?;
    let debits = |write: &Write| {
        terms.keys(write.place).eq([owner]) && facts.change(write).is_some_and(|it| it.taken.contains(&amount))
    };
    let is_granted =
        facts.updaters(terms.loaded(allowed)?).any(|(_, it)| terms.keys(it.place).last() == Some(TermId::SENDER));
    let (debit, _) = facts.writes_in(entry.id).find(|(_, write)| is_granted && debits(write))?;
    Some((terms.loaded(allowed)?, debit))
}

/// `msg.sender == approved[id]`, with the step that gives `id` a new owner, who alone may set that approval.
fn approval_in<'f>(facts: &'f Facts, entry: &Entry, atom: TermId) -> Option<(TermId, &'f Event)> {
    let terms = &facts.terms;
    let holder_in = |atom| match facts.comparison_in(atom, true)? {
        it @ Comparison::Equal(..) => terms.loaded(it.other_side(|side| side == TermId::SENDER)?),
        _ => None,
    };
    let approval = holder_in(atom)?;
    let is_granted_by = |owner| {
        facts.updaters(approval).any(|(grant, it)| {
            grant.entry != entry.id
                && facts.is_chosen(it.value)
                && facts.writes_in(grant.entry).all(|(_, other)| other.place == it.place)
                && tests_in(facts, grant.entry).filter_map(holder_in).any(|it| facts.cell(it) == facts.cell(owner))
        })
    };
    let (transfer, _) = facts.writes_in(entry.id).find(|(_, write)| {
        write.place != approval
            && terms.sort(write.value) == Sort::Address
            && terms.origin(write.value).intersects(Origin::CALLER)
            && terms.keys(write.place).eq(terms.keys(approval))
            && is_granted_by(write.place)
            && !is_granted_by(approval)
    })?;
    Some((approval, transfer))
}

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "approval-race",
    weakness: "approval-race",
    explanation: "Reports an ERC-20 `approve` that replaces an allowance, in a token that offers no way to adjust one.\n\n\
        A spender who sees the change coming can spend the old allowance and then the new. The standard allows this.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const OLD_ALLOWANCE_CHECKED: Exception =
    Exception::proved("old-allowance-checked", "`approve` tests the old allowance");
const ADJUSTABLE: Exception =
    Exception::proved("adjustable", "another function raises an allowance without replacing it");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in facts.writes().filter(|(event, write)| sets_allowance(facts, event, write)) {
        if !out.lets_pass(facts, event, exception(facts, event, write)) {
            let message = "a spender can use both the old allowance and the new one, by spending just before `approve`";
            out.step(facts, event, message);
        }
    }
}

/// `allowance[msg.sender][spender] = amount`, in the project's own `approve`.
fn sets_allowance(facts: &Facts, event: &Event, write: &Write) -> bool {
    facts[event.entry].kind == EntryKind::External
        && facts.name(event.entry) == erc20::APPROVE.name
        && matches!(facts.terms.sort(write.value), Sort::Int(_))
        && facts.terms.keys(write.place).count() == 2
        && facts.model.file(event.loc.file).in_scope
}

fn exception(facts: &Facts, event: &Event, write: &Write) -> Option<Exception> {
    if facts.conditions(event.arm).any(|condition| facts.terms.mentions(condition, write.old)) {
        return Some(OLD_ALLOWANCE_CHECKED);
    }
    let raises = |(_, other): (&Event, &Write)| facts.change(other).is_some_and(|change| !change.added.is_empty());
    facts.updaters(write.place).any(raises).then_some(ADJUSTABLE)
}

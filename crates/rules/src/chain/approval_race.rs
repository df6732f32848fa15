use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "approval-race",
    weakness: "approval-race",
    explanation: "Reports an ERC-20 `approve` that replaces an allowance, in a token that offers no way to adjust one.\n\n\
        A spender who sees the change coming can spend the old allowance and then the new. The standard allows this.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in facts.writes().filter(|(event, _)| {
        facts[event.entry].kind == EntryKind::External && facts.name(event.entry) == erc20::APPROVE.name
    }) {
        let is_allowance =
            matches!(facts.terms.sort(write.value), Sort::Int(_)) && facts.terms.keys(write.place).count() == 2;
        let checks_old = || facts.conditions(event.arm).any(|condition| facts.terms.mentions(condition, write.old));
        let can_raise =
            || facts.updaters(write.place).any(|(_, other)| facts.terms.operands_of(Op::Add, other.value).is_some());
        if is_allowance && facts.model.file(event.loc.file).in_scope && !checks_old() && !can_raise() {
            out.step(
                facts,
                event,
                "a spender can use both the old allowance and the new one, by spending just before `approve`",
            );
        }
    }
}

use rustc_hash::FxHashMap;

use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "irrevocable-role",
    weakness: "unusable-control",
    explanation: "Reports a role that an administrator can grant, and that nobody can take away.\n\n\
        No function clears the entry, or the one that does takes an admin role which nobody is ever given. A holder \
        whose key is stolen then keeps the role for ever.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const REVOCABLE: Exception = Exception::proved("revocable", "some function can take the role away");
const WIRING: Exception =
    Exception::assumed("wiring", "the function connects contracts of the protocol for good, since it stores several");

fn check(facts: &Facts, out: &mut Sink) {
    if facts.complete_contract().is_none() {
        return;
    }
    // By the cell of a list: the step that demands the caller to be on it, and whether an entry can be cleared.
    let mut lists = FxHashMap::default();
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        if !is_grant(facts, event, write) {
            continue;
        }
        let (power, is_revocable) = *lists
            .entry(facts.cell(write.place))
            .or_insert_with(|| (power_of(facts, write.place), is_revocable(facts, write.place)));
        let Some(power) = power else { continue };
        if out.lets_pass(facts, event, is_revocable.then_some(REVOCABLE)) {
            continue;
        }
        let (function, role) = (facts.name(event.entry), naming::place_name(facts, write.place));
        out.call(facts, event, format!("`{function}` grants `{role}`, and nobody can take it away again"))
            .note(facts, power, format!("`{}` trusts those on the list", facts.name(power.entry)))
            .lowered_by(is_wiring(facts, event, write).then_some(WIRING))
            .caused_by(event.loc);
    }
}

/// `isMinter[account] = true`, by an administrator.
fn is_grant(facts: &Facts, event: &Event, write: &Write) -> bool {
    let is_named = |key| facts.terms.sort(key) == Sort::Address && facts.is_chosen(key);
    write.value == TermId::ONE
        && facts.terms.sort(write.place) == Sort::Bool
        && facts.terms.keys(write.place).next().is_some_and(is_named)
        && facts.access(event) == Access::Role
        && facts.latch(event).is_none()
        && !needs_absent_admin(facts, event, write.place)
}

/// `require(isMinter[msg.sender])`, in a function that costs the caller nothing. A list of buyers is no role.
fn power_of<'f>(facts: &'f Facts, list: TermId) -> Option<&'f Event> {
    let found = facts.readers(list).find(|&(event, place)| {
        let guard = facts.guard(facts[event.entry].root);
        facts.terms.keys(place).any(|key| facts.is_caller(key))
            && guard.is(Access::Role, facts.cell(list))
            && facts.events_of(event.entry).iter().any(Event::acts)
            && !facts.is_paid(event.entry)
    });
    found.map(|(event, _)| event)
}

fn is_revocable(facts: &Facts, list: TermId) -> bool {
    facts.updaters(list).any(|(event, write)| {
        let is_renounced = facts.terms.keys(write.place).next().is_some_and(|key| facts.is_caller_at(key, event.arm));
        write.value != TermId::ONE && !is_renounced && !needs_absent_admin(facts, event, list)
    })
}

/// `require(roles[roles[role].admin].members[msg.sender])`, where no `admin` is set and nobody gets the role zero.
fn needs_absent_admin(facts: &Facts, event: &Event, list: TermId) -> bool {
    let may_be_zero = |role| role == TermId::ZERO || !(facts.terms.origin(role) - Origin::HASHED).is_empty();
    needs_default_admin(facts, event, list)
        && !facts.writers(list).any(|(grant, write)| {
            write.value != TermId::ZERO
                && facts.terms.keys(write.place).skip(1).any(may_be_zero)
                && !needs_default_admin(facts, grant, list)
        })
}

fn needs_default_admin(facts: &Facts, event: &Event, list: TermId) -> bool {
    let terms = &facts.terms;
    let is_unset = |role| terms.loaded(role).is_some_and(|admin| facts.writers(admin).next().is_none());
    facts.literals(event.arm).into_iter().any(|(atom, holds)| {
        holds && terms.loaded(atom).is_some_and(|it| facts.may_alias(it, list) && terms.keys(it).any(is_unset))
    })
}

/// `isPool[pool] = true; isManager[manager] = true;`
fn is_wiring(facts: &Facts, event: &Event, grant: &Write) -> bool {
    let account = facts.terms.keys(grant.place).next();
    let is_another = |id| Some(id) != account && facts.terms.sort(id) == Sort::Address && facts.is_chosen(id);
    facts.writes_in(event.entry).any(|(_, write)| facts.terms.keys(write.place).chain([write.value]).any(is_another))
}

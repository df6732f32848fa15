use super::powers::{Power, is_misnamed_constructor, power_gained};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "open-role",
    weakness: "missing-access-control",
    explanation: "Reports a function through which anyone can take a role that guards other functions.\n\n\
        This is the one finding: what the role can then do is not reported again.\n\n\
        It lets pass a place that is bought or won, such as the highest bidder's, and a list that anyone may join \
        which gives no power over others.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

const HARMLESS: Exception = Exception::proved("harmless-list", "being on this list gives no power over others");

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, _) in facts.entry_points().filter(|(entry, _)| !is_misnamed_constructor(facts, entry.id)) {
        let mut claims = facts.writes_in(entry.id).filter(|(event, write)| facts.is_free_claim(event, write));
        claims.any(|(event, write)| report(facts, event, write, out));
    }
}

/// Whether the write is a finding.
fn report(facts: &Facts, event: &Event, write: &Write, out: &mut Sink) -> bool {
    let is_office = facts.usurps(event, write);
    let (outcome, severity, trust) = match power_gained(facts, event, write) {
        Some((Power::Configure, _)) if !is_office => {
            out.let_pass(facts, event, HARMLESS);
            return false;
        }
        Some((power, used)) => {
            (format!(", and then {} through `{}`", power.describe(), facts.name(used.entry)), High, used.loc)
        }
        None if is_office && let Some(check) = facts.written_check(write.place) => {
            (", which the contract takes for a role".into(), Medium, check)
        }
        None => return false,
    };
    let (function, role) = (facts.name(event.entry), facts.show(write.place));
    out.entry(facts, event, format!("anyone can call `{function}` to set `{role}`{outcome}"))
        .if_unguarded(facts, event, severity)
        .about(facts, write.place)
        .note(facts, event, "the role is given here, whoever calls")
        .note_at(trust, "this trusts the role");
    true
}

use super::roles::{Power, greatest_power, is_misnamed_constructor};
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

fn check(facts: &Facts, out: &mut Sink) {
    let mut reported = None;
    for (event, write) in facts.writes() {
        if reported == Some(event.entry)
            || !facts.is_free_claim(event, write)
            || is_misnamed_constructor(facts, event.entry)
        {
            continue;
        }
        let is_office = facts.usurps(event, write);
        let is_list_of_the_powerful = |power, used| power > Power::Configure && facts.access(used) == Access::Claimed;
        let (function, role) = (facts.name(event.entry), facts.show(write.place));
        let (outcome, severity, trust) = match greatest_power(facts, write.place) {
            Some((power, used)) if is_office || is_list_of_the_powerful(power, used) => {
                (format!(", and then {} through `{}`", power.describe(), facts.name(used.entry)), High, used.loc)
            }
            _ => match is_office.then(|| facts.written_check(write.place)).flatten() {
                Some(check) => (", which the contract takes for a role".into(), Medium, check),
                None => continue,
            },
        };
        reported = Some(event.entry);
        out.entry(facts, event, format!("anyone can call `{function}` to set `{role}`{outcome}"))
            .if_open(facts, event, severity)
            .about(facts, write.place)
            .note(facts, event, "the role is given here, whoever calls")
            .note_at(trust, "this trusts the role");
    }
}

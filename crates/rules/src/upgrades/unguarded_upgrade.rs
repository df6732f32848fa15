use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unguarded-upgrade",
    weakness: "missing-access-control",
    explanation: "Reports a function with which anyone can change the code behind a proxy, a beacon or a diamond.",
    confidence: 0.9,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let (model, Some((contract, _))) = (facts.model, facts.final_contract()) else { return };
    for (event, write) in proxy::upgrades(facts) {
        let Some(function) = facts[event.entry].function.map(|id| &model[id]) else { continue };
        let is_open = facts.is_unguarded(event) && facts.unseen_guard(event.entry).is_none();
        if !is_open
            || !facts.origin(write.value).intersects(Origin::CALLER)
            || function.initializer_modifier().is_some()
        {
            continue;
        }
        // UUPS leaves the check to a hook, and that is where it is missing.
        let hook = model.members(contract.id, "_authorizeUpgrade").first().and_then(|it| it.function());
        let loc = own_place(model, contract, hook.map_or(function.header(), |hook| model[hook].header()));
        out.at(loc, format!("anyone can call `{}` to replace the code behind `{}`", function.name(), contract.name()))
            .severity(High)
            .note_at(effects::place_in_scope(facts, event).unwrap_or(event.loc), "the code is replaced here");
    }
}

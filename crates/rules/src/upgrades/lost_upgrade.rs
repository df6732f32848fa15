use miesc_sema::proxy::Part;

use super::annotations::contract_allows;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "lost-upgrade",
    weakness: "lost-upgrade",
    explanation: "Reports a UUPS implementation in which no function can complete an upgrade.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let Some((contract, Part::Implementation { upgrades_itself: false })) = facts.final_contract() else { return };
    let claims_uups = !facts.model.members(contract.id, "proxiableUUID").is_empty();
    if claims_uups
        && facts.complete_contract().is_some()
        && !contract_allows(facts.model, contract.id, "missing-public-upgradeto")
    {
        let message = format!("a UUPS proxy accepts `{}`, but could never be upgraded again", contract.name());
        out.at(contract.name_loc(), message);
    }
}

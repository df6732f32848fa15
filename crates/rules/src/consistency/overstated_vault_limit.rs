use miesc_sema::facts::Comparison;

use super::{entries_reading, has_keys, is_followed, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "overstated-vault-limit",
    weakness: "overstated-limit",
    explanation: "Reports an ERC-4626 `maxDeposit`, `maxMint`, `maxWithdraw` or `maxRedeem` that ignores a pause or a cap.\n\n\
        The standard says that each must allow for every limit of its action, and give zero while that is disabled. \
        Routers and other vaults rely on it, and revert if it promises too much.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

/// Each action with the number of its parameters, and the view that gives its limit.
const LIMITS: [(&str, usize, &str); 4] =
    [("deposit", 2, "maxDeposit"), ("mint", 2, "maxMint"), ("withdraw", 3, "maxWithdraw"), ("redeem", 3, "maxRedeem")];

const ALLOWED_FOR: Exception = Exception::proved("allowed-for", "the view reads the same setting");

fn check(facts: &Facts, out: &mut Sink) {
    let find = |name, arity| facts.entry_points().find(|(_, it)| it.name() == name && it.params.len() == arity);
    for (action, arity, view) in LIMITS {
        let Some((limit, limit_function)) = find(view, 1).filter(|(entry, _)| is_followed(entry)) else { continue };
        let Some((entry, _)) = find(action, arity).filter(|_| limit.returned != TermId::ZERO) else { continue };
        for (atom, holds) in facts.literals(entry.root) {
            let Some(setting) = setting_in(facts, atom, holds) else { continue };
            let Some(test) = test_of(facts, entry.id, atom) else { continue };
            if out.lets_pass(facts, test, entries_reading(facts, setting).contains(&limit.id).then_some(ALLOWED_FOR)) {
                continue;
            }
            let message = format!("`{action}` obeys `{}`, and `{view}` does not allow for that", facts.show(setting));
            let contract = facts.contract.map_or(test.loc, |id| facts.model[id].name_loc());
            out.entry(facts, test, message).note_at(limit_function.header(), "this promises more").caused_by(contract);
        }
    }
}

/// `paused` in `require(!paused)`, or `cap` in `require(totalAssets() + assets <= cap)`.
fn setting_in(facts: &Facts, atom: TermId, holds: bool) -> Option<TermId> {
    let value = match facts.comparison_in(atom, holds) {
        Some(Comparison::Order { less, more, .. }) if facts.terms.origin(less).contains(Origin::ARGUMENT) => more,
        Some(_) => return None,
        None => atom,
    };
    let place = facts.terms.loaded(value).filter(|&place| !has_keys(facts, place))?;
    let mut writes = facts.updaters(place).peekable();
    (writes.peek().is_some() && writes.all(|(event, _)| !facts.is_open(event))).then_some(place)
}

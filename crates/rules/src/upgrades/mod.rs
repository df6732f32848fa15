//! Proxies, and the contracts that run behind them.

pub(crate) mod blocked_initializer;
pub(crate) mod constructor_state;
pub(crate) mod implementation_delegatecall;
pub(crate) mod implementation_selfdestruct;
pub(crate) mod incompatible_layout;
pub(crate) mod initializable_implementation;
pub(crate) mod lost_upgrade;
pub(crate) mod misordered_parent_initializer;
pub(crate) mod missed_parent_initializer;
pub(crate) mod proxy_selector_clash;
pub(crate) mod proxy_slot_clash;
pub(crate) mod repeatable_initializer;
pub(crate) mod repeated_parent_initializer;
pub(crate) mod unguarded_upgrade;

mod annotations;
mod destruction;
mod initializers;
mod parents;

use miesc_engine::Context;
use miesc_sema::proxy::Part;

use crate::prelude::*;

pub(crate) fn keep_part(facts: &Facts) -> Overview {
    let part = facts.final_contract().map(|(contract, part)| (contract.id, part));
    Overview { parts: part.into_iter().collect(), ..Overview::default() }
}

pub(crate) fn note_parts(overview: &Overview, cx: &Context) {
    for &(contract, part) in &overview.parts {
        let part = match part {
            Part::Proxy(kind) => kind.name(),
            Part::Implementation { upgrades_itself: true } => "UUPS implementation",
            _ => continue,
        };
        cx.note(format!("{} is a {part}", cx.model()[contract].name()));
    }
}

/// The contract, if it is written to run behind a proxy.
fn implementation<'f>(facts: &'f Facts) -> Option<&'f Contract<'f>> {
    match facts.final_contract()? {
        (contract, Part::Implementation { .. }) => Some(contract),
        _ => None,
    }
}

/// A final contract and its part.
type Participant = (ContractId, Part);

/// The proxies, and the contracts that may be behind them.
fn proxies_and_others(overview: &Overview) -> (Vec<Participant>, Vec<Participant>) {
    overview.parts.iter().partition(|(_, part)| matches!(part, Part::Proxy(_)))
}

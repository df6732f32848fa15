//! What a change does, in words, and how much that matters.

use miesc_findings::threats::Impact;
use miesc_sema::facts::{Asset, Payment};
use miesc_sema::ir::{CallKind, Env};
use miesc_sema::naming::{account_name, interface, place_name, variable_name};
use miesc_sema::term::{Origin, TermId};
use miesc_sema::trace::{Call, Event, EventKind, Write};
use miesc_sema::{Facts, constant, effects};

pub(crate) fn asset_name(facts: &Facts, payment: &Payment) -> String {
    match payment.asset {
        Asset::Ether => "ether".to_owned(),
        // A clone reads its token from the end of the call data.
        Asset::Token(token) if account_name(facts, token) == Env::Data.name() => facts.show(token),
        Asset::Token(token) => account_name(facts, token),
    }
}

/// Whether a write adds to or takes from an account's balance. What is gone by the end of the transaction is none.
pub(crate) fn moves_balance(facts: &Facts, write: &Write) -> bool {
    effects::moves_balance(facts, write) && !facts.is_transient(write.place) && facts.change(write).is_some()
}

/// For a write, a call or a `selfdestruct`.
pub(super) fn describe(facts: &Facts, event: &Event) -> (Impact, String) {
    match &event.kind {
        EventKind::Write(write) if moves_balance(facts, write) => {
            (Impact::Funds, format!("changes the balances in `{}`", variable_name(facts, write.place)))
        }
        EventKind::Write(write) => {
            let mut places = facts.terms.enclosing(write.place);
            let place = places.find(|&place| !facts.terms.is_length(place)).unwrap_or(write.place);
            // `roles[MINTER][account]` is known by its constant key.
            let has_fixed_key = facts.terms.keys(place).any(|key| constant::of_term(&facts.terms, key).is_some());
            let name = if has_fixed_key { place_name(facts, place) } else { variable_name(facts, place) };
            (Impact::Settings, format!("sets `{name}`"))
        }
        EventKind::Call(call) => describe_call(facts, call),
        _ => (Impact::Code, "destroys the contract".to_owned()),
    }
}

fn describe_call(facts: &Facts, call: &Call) -> (Impact, String) {
    let is_chosen = |term| facts.terms.origin(term).contains(Origin::ARGUMENT);
    let target = || account_name(facts, call.target);
    match (call.kind, call.name.as_deref(), call.payment()) {
        (CallKind::Create, ..) => (Impact::Settings, "deploys a contract".to_owned()),
        (CallKind::Delegate, ..) => (
            if is_chosen(call.target) { Impact::Code } else { Impact::Settings },
            format!("runs the code of `{}`", target()),
        ),
        (_, Some("upgradeTo" | "upgradeToAndCall" | "upgradeAndCall" | "diamondCut"), _) => {
            (Impact::Code, format!("upgrades `{}`", target()))
        }
        (_, None, _) if is_chosen(call.target) && call.data.is_some_and(is_chosen) => {
            (Impact::Funds, "makes any call".to_owned())
        }
        (_, _, Some(payment)) if facts.is_caller(payment.from) => {
            (Impact::Settings, format!("pays `{}` in", asset_name(facts, &payment)))
        }
        (_, _, Some(payment)) if payment.from != TermId::THIS => {
            let [from, to] = [payment.from, payment.to].map(|it| account_name(facts, it));
            (Impact::Funds, format!("moves `{}` from `{from}` to `{to}`", asset_name(facts, &payment)))
        }
        (_, _, Some(payment)) => {
            (Impact::Funds, format!("sends `{}` to `{}`", asset_name(facts, &payment), account_name(facts, payment.to)))
        }
        (_, Some(name), _) => {
            let impact = if matches!(name, "approve" | "mint" | "burn") { Impact::Funds } else { Impact::Settings };
            (impact, format!("calls `{}.{name}`", interface(facts, call)))
        }
        (_, None, None) => (Impact::Settings, format!("calls `{}`", target())),
    }
}

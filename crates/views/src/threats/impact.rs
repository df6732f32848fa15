//! What a change does, in words, and how much that matters.

use miesc_findings::threats::Impact;
use miesc_sema::Facts;
use miesc_sema::effects::moves_balance;
use miesc_sema::facts::{Asset, Payment};
use miesc_sema::ir::CallKind;
use miesc_sema::naming::{account_name, interface, place_name, variable_name};
use miesc_sema::term::Origin;
use miesc_sema::trace::{Call, Event, EventKind};

pub(super) fn asset_name(facts: &Facts, payment: &Payment) -> String {
    match payment.asset {
        Asset::Ether => "ether".to_owned(),
        Asset::Token(token) => account_name(facts, token),
    }
}

/// For one of [`miesc_sema::effects::changes`].
pub(super) fn describe(facts: &Facts, event: &Event) -> (Impact, String) {
    match &event.kind {
        EventKind::Write(write) if moves_balance(facts, write) => {
            (Impact::Funds, format!("changes the balances in `{}`", variable_name(facts, write.place)))
        }
        EventKind::Write(write) => {
            let place = facts.terms.enclosing(write.place).find(|&place| !facts.terms.is_length(place));
            (Impact::Settings, format!("sets `{}`", place_name(facts, place.unwrap_or(write.place))))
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
        (_, Some("upgradeTo" | "upgradeToAndCall"), _) => (Impact::Code, format!("upgrades `{}`", target())),
        (_, None, _) if is_chosen(call.target) && call.data.is_some_and(is_chosen) => {
            (Impact::Funds, "makes any call".to_owned())
        }
        (_, _, Some(payment)) if facts.is_caller(payment.from) => {
            (Impact::Settings, format!("pays `{}` in", asset_name(facts, &payment)))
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

//! A trial's ruling in words, with what to change in a test that proves nothing.

use miesc_evm::{Asset, Doubt, Foul, Taking};

use crate::names::{Names, amount};

pub(super) const NO_AUDITED_CODE: &str =
    "its attack runs no audited code; deploy the contracts in scope, and call them";

pub(super) fn taking(names: &Names, taking: &Taking) -> String {
    let of = |asset, value| format!("{} {}", amount(asset, value), names.asset(asset));
    match *taking {
        Taking::FromUser { victim, asset, loss, gain } if gain.is_zero() => {
            format!("At no cost to the attacker, {} can get out {} less.", names.name(victim), of(asset, loss))
        }
        Taking::FromUser { victim, asset, loss, gain } => format!(
            "The attacker gains {}, and {} can get out {} less.",
            of(asset, gain),
            names.name(victim),
            amount(asset, loss)
        ),
        Taking::FromContract { contract, asset, gain } => {
            format!("The attacker gains {}, at the cost of {}.", of(asset, gain), names.name(contract))
        }
        Taking::Minted { asset, gain } => format!("The attacker mints {} for nothing.", of(asset, gain)),
        Taking::Role(contract) => format!("The attacker takes an administrator's place in {}.", names.name(contract)),
        Taking::Jammed(function) => {
            let function = &names.world.functions[function];
            let contract = names.name(function.contract);
            format!("After a gift from the attacker, `{contract}.{}` fails for good for a user.", function.name)
        }
    }
}

pub(super) fn doubt(names: &Names, doubt: Option<Doubt>) -> String {
    let why = match doubt {
        None => return "the attacker ends with no more than they had, and users can get out no less".to_owned(),
        Some(Doubt::Trade(asset)) => {
            let asset = if let Asset::Token(token) = asset { names.name(token) } else { "ether".to_owned() };
            &format!("they end with less {asset}, which has no known price; trade back to what they began with")
        }
        Some(Doubt::Reward) => {
            "they paid something in and waited, as for a reward or a rise in price; show a user who then cannot get out what is theirs"
        }
        Some(Doubt::Timing) => "it does not pay at other times, so it may be luck, or fall to anyone after a deadline",
        Some(Doubt::NoLimit) => "the user has accepted any price",
        Some(Doubt::NoVictim) => "no user loses half of their funds, and no contract a fifth; let it take more",
    };
    format!("the attacker gains, but that may be by design: {why}")
}

pub(super) fn foul(names: &Names, foul: &Foul) -> String {
    let name = |account: &_| names.name(*account);
    match foul {
        Foul::Cheatcode(cheatcode) => {
            format!("it forges state with `vm.{cheatcode}` after the attacker's first call; move that into the set-up")
        }
        Foul::ForgedSetUp(cheatcode, contract) => {
            format!(
                "its set-up uses `vm.{cheatcode}` on {}, which is audited; reach that state by calls",
                name(contract)
            )
        }
        Foul::ClockTurnedBack => "it turns the clock back".to_owned(),
        Foul::PrivilegedAttacker(account) => {
            format!("{} holds a role or is a part of the protocol; label a new account as the attacker", name(account))
        }
        Foul::PrivilegedHelp(account) => format!(
            "{}, who is privileged, makes a call after the attacker's first; prank as a user. If the harm needs that call, it may be no bug",
            name(account)
        ),
        Foul::ContractAsSender(account) => {
            format!("it makes a call as {}, a contract that the attacker has not created", name(account))
        }
        Foul::BorrowedOrigin(account) => format!("it sets `tx.origin` to {}, who has not made the call", name(account)),
        Foul::Mock(contract, function) => format!(
            "the attack calls `{function}` of {}, which only a mock or a test has; move that into the set-up",
            name(contract)
        ),
        Foul::OpenToken(token, victim) => format!(
            "the attacker could spend the {} of {} before the attack, by the set-up's doing or the mock's",
            name(token),
            name(victim)
        ),
        Foul::MadeUpAnswer(contract) => format!("the attack rests on a mocked answer from {}", name(contract)),
        Foul::BorrowedKey(signer) => format!("the attacker uses a signature that {} has not given out", name(signer)),
        Foul::UsersHelp(user) => format!("{} hands the attacker funds or rights, so a gain is no theft", name(user)),
        Foul::UsersGift(user) => {
            format!("{} sends funds straight to a contract, where many designs leave them to anyone", name(user))
        }
        Foul::NotReplayed(account) => {
            format!("a call to {} ends otherwise as a transaction of its own, with no cheatcodes", name(account))
        }
        Foul::NoAuditedCode => NO_AUDITED_CODE.to_owned(),
        Foul::NoAttacker => "no call comes from an account labelled `attacker`, and the users come to no harm by \
            themselves; use `vm.label(account, \"attacker\")`, and prank as it"
            .to_owned(),
        Foul::TooLong => "it makes too many calls to be judged".to_owned(),
    }
}

//! The outsider is richer. Markets, games and rewards do that by design, so a theft needs a cause.

use alloy_primitives::{Address, U256};

use super::loans::is_lending;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, site_of};
use crate::runtime::machine::{BYSTANDER, Outcome, Transaction};
use crate::runtime::program::Suspicion;
use crate::runtime::seen::Event;
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Uniform};
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;
use crate::worlds::{Asset, Source};

/// More equal payments than are ever due at once.
const DEBITS: usize = 16;

/// At least as much of every asset, and more of some.
pub(crate) fn dominates(ours: &[U256], theirs: &[U256]) -> bool {
    ours != theirs && ours.iter().zip(theirs).all(|(ours, theirs)| ours >= theirs)
}

impl Judge<'_> {
    pub(super) fn gain(&mut self, index: usize, case: &Case) -> Option<Verdict> {
        let world = self.world;
        let (asset, start) = (world.assets[index], &world.outsider_start);
        let end = self.machine.state().clone();
        let outsiders = world.cast.outsiders();
        let holdings = world.holdings(&outsiders, &mut self.machine);
        let verdict = |cause, fair, site, suspect| {
            let proven = cause != Cause::Unknown;
            Some(Verdict { proven, ..Verdict::proof(Harm::Theft { asset, fair, cause }, site, suspect) })
        };

        if let Some(site) = case.reentry().filter(|_| !case.is_lured())
            && let Some(fair) = self.most_without_callbacks(index, case.steps, &holdings)
        {
            let suspect = self.suspect(&[Suspicion::Reentrancy, Suspicion::TokenHook], case.outsiders(), Some(site));
            return verdict(Cause::Reentrancy, fair, Some(site), suspect);
        }
        if !dominates(&holdings, start) {
            return self.drain(index, case, start[index]);
        }

        let fair = self.without_audited_code(asset, case).max(start[index]);
        if holdings[index] <= fair {
            return None;
        }
        let site = site_of(case.last().1, |event| matches!(event, Event::Paid(_)));
        if case.is_lured() {
            let suspect = self.suspect(&[Suspicion::TxOrigin], case.outsiders(), None)?;
            self.replay(&unlured(case.steps));
            let is_needed = asset.held_by(&outsiders, &mut self.machine) <= fair;
            return verdict(Cause::Phishing, fair, site, Some(suspect))
                .filter(|_| is_needed && case.reentry().is_none());
        }
        // What is sent to a contract outside its own functions is anybody's in many designs, as in a Uniswap pair.
        let is_gift = |step: &Step| step.actor.is_honest() && self.is_bare_transfer(&step.call);
        let is_stake = |step: &Step| !step.actor.is_honest() && !step.call.value.is_zero();
        let overflow = case
            .outsiders()
            .find_map(|it| site_of(it, |event| matches!(event, Event::StoredWrapped(..) | Event::Overflowed(_))));
        let accounting = overflow
            .and_then(|site| self.suspect_at(Suspicion::Overflow, site))
            .or_else(|| self.suspect(&[Suspicion::Accounting], case.outsiders(), site));
        let access = self.suspect(&[Suspicion::Access], case.outsiders(), None);
        let has_gifts =
            case.steps.iter().any(is_gift) || world.source == Source::Fixture && self.has_unusual_gifts(case);
        let is_for_nothing = !(has_gifts || case.steps.iter().any(is_stake) || case.waits());
        if let Some(suspect) = access.filter(|_| is_for_nothing).or(accounting)
            && let Some(culprit) = self.step_that_exploits(suspect, index, case)
        {
            let demonstration = Some(Demonstration { steps: case.steps.to_vec(), culprit });
            return verdict(Cause::Suspect, fair, site, Some(suspect)).map(|it| Verdict { demonstration, ..it });
        }
        if !case.waits()
            && let Some(withdrawal) = self.starved_withdrawal(asset, case, &end)
        {
            return verdict(Cause::Insolvency(Box::new(withdrawal)), fair, site, access);
        }
        if self.robs_wallets(asset, case, &end) {
            return verdict(Cause::Wallets, fair, site, access);
        }
        let drain = self.drain(index, case, fair);
        if drain.as_ref().is_some_and(|drain| drain.proven) {
            return drain;
        }
        self.round_trip(index, case)
            .and_then(|cause| verdict(cause, fair, site, None))
            .or_else(|| self.robbed(index, case, &end))
            .or_else(|| self.sandwiched(index, case))
            .or(drain)
            .or_else(|| verdict(Cause::Unknown, fair, site, None))
    }

    /// Whoever has dealt with the protocol may owe it a payment, of which a keeper gets a tip. But that is not taken at will.
    fn robs_wallets(&mut self, asset: Asset, case: &Case, end: &State) -> bool {
        let (world, cast) = (self.world, &self.world.cast);
        if case.steps.iter().any(|step| step.actor.is_honest()) {
            return false;
        }
        let mut loss_of = |user: Address| {
            self.held_together(&world.start, asset, &[user]).saturating_sub(self.held_together(end, asset, &[user]))
        };
        if cast.idle_users.iter().any(|&user| !loss_of(user).is_zero()) {
            return true;
        }
        let loss = cast.users.iter().map(|&user| loss_of(user)).max().unwrap_or_default();
        let [had, has] = [&world.start, end].map(|state| self.held_together(state, asset, &cast.outsiders()));
        let is_tested = case.steps.iter().any(|step| world.customs.debits.contains(&step.call.function));
        if loss.is_zero()
            || has - had <= loss / U256::from(2)
            || is_tested
            || case.waits()
            || !cast.is_outsider_a_stranger
            || !self.outsider_pays_nothing(case)
        {
            return false;
        }
        self.machine.restore(end);
        std::iter::repeat_n(case.steps, DEBITS).flatten().all(|step| step.run(world, &mut self.machine).ok)
            && asset.held_by(&cast.outsiders(), &mut self.machine).saturating_sub(has)
                >= (has - had).saturating_mul(U256::from(DEBITS))
    }

    pub(super) fn held_together(&mut self, state: &State, asset: Asset, accounts: &[Address]) -> U256 {
        self.machine.restore(state);
        asset.held_by(accounts, &mut self.machine)
    }

    /// What the outsider ends with if they leave the audited code alone. A faucet or a mock's pool is no part of the audit.
    fn without_audited_code(&mut self, asset: Asset, case: &Case) -> U256 {
        let is_elsewhere =
            |(step, outcome): &(&Step, &Outcome)| !step.actor.is_honest() && !outcome.seen.ran_audited_code;
        if !case.played().any(|it| is_elsewhere(&it)) {
            return U256::ZERO;
        }
        let kept = case.played().filter(|it| it.0.actor.is_honest() || is_elsewhere(it));
        self.replay(&kept.map(|(step, _)| step.clone()).collect::<Vec<_>>());
        asset.held_by(&self.world.cast.outsiders(), &mut self.machine)
    }

    /// A call that would pay a user, and nobody else, had the outsider done nothing, and that now finds no funds.
    fn starved_withdrawal(&mut self, asset: Asset, case: &Case, end: &State) -> Option<Step> {
        let world = self.world;
        let honest: Vec<_> = case.steps.iter().filter(|step| step.actor.is_honest()).cloned().collect();
        self.replay(&honest);
        let undisturbed = self.machine.state().clone();
        let exits = world.functions.iter().enumerate().filter(|(_, it)| !it.read_only && it.role == Role::Audited);
        let exits = exits.filter(|(_, it)| !it.is_template() && !it.takes_raw_data() && !is_lending(&it.name));
        for deposit in honest.iter().filter(|step| step.actor.is_user()) {
            for number in values::words(&deposit.call.args).into_iter().chain([deposit.call.value]) {
                for (index, function) in exits.clone() {
                    let mut pays = |state: &State, address| {
                        self.machine.restore(state);
                        let args = values::arguments(&function.params, &mut Uniform { number, address });
                        let before = asset.held_by(&[address], &mut self.machine);
                        let outcome =
                            self.machine.run(Transaction::call(address, function.contract, function.encode(&args)));
                        (asset.held_by(&[address], &mut self.machine) > before, outcome.seen.starved, args)
                    };
                    let user = world.cast.sender(deposit.actor);
                    if pays(&undisturbed, user).0
                        && !pays(&undisturbed, BYSTANDER).0
                        && let (false, true, args) = pays(end, user)
                    {
                        return Some(Step::new(deposit.actor, Call::new(index, args, U256::ZERO)));
                    }
                }
            }
        }
        None
    }
}

/// The same calls, in transactions of the outsider's own.
pub(super) fn unlured(steps: &[Step]) -> Vec<Step> {
    let own = |step: &Step| Step {
        actor: if step.actor == Actor::Lure { Actor::Accomplice } else { step.actor },
        ..step.clone()
    };
    steps.iter().map(own).collect()
}

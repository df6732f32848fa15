//! Everybody's leaving in two states that differ by somebody's calls, and who gets less for those.

use alloy_primitives::U256;

use super::exits::{Departure, Exits};
use super::wind_down::WindDown;
use super::{Case, Demonstration, Judge};
use crate::runtime::state::State;
use crate::search::signing;
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;

const MAX_PEOPLE: usize = 6;

/// Everybody leaves in one order, without the calls and with them.
pub(super) struct Comparison<'c> {
    pub case: &'c Case<'c>,
    pub exits: &'c Exits<'c>,
    /// What people do after the calls, so that they can leave.
    prelude: Vec<Step>,
    /// What they would do without the calls.
    pub usual_prelude: WindDown,
    /// Between that and the leaving.
    pub wait: u64,
    pub without: Vec<Departure>,
    /// The state in which the last of those ended.
    pub end_without: State,
    pub with: Vec<Departure>,
    /// The state in which each of `with` began.
    pub turns: Vec<State>,
}

/// What a user gets less of.
pub(super) struct Loss {
    /// An index into the departures.
    pub victim: usize,
    pub asset: usize,
    pub amount: U256,
    /// What they got out without the calls.
    pub out_of: U256,
}

impl Loss {
    pub(super) fn is_at_least(&self, percent: u8) -> bool {
        self.amount.saturating_mul(U256::from(100)) >= self.out_of.saturating_mul(U256::from(percent))
    }
}

impl Judge<'_> {
    /// `states` are the one without the calls, and the one with them.
    pub(super) fn compare<'c>(
        &mut self,
        case: &'c Case,
        exits: &'c Exits,
        people: &[Actor],
        states: [&State; 2],
        wait: u64,
    ) -> Comparison<'c> {
        let (without, _) = self.all_leave(exits, people, states[0], wait);
        let end_without = self.machine.state().clone();
        let (with, turns) = self.all_leave(exits, people, states[1], wait);
        let usual_prelude = WindDown { steps: Vec::new(), wait };
        Comparison { case, exits, prelude: Vec::new(), usual_prelude, wait, without, end_without, with, turns }
    }

    /// The same, but everybody first gives notice, and repays their debts if `repays`. `None` if nobody does either.
    pub(super) fn compare_wound_down<'c>(
        &mut self,
        case: &'c Case,
        exits: &'c Exits,
        people: &[Actor],
        states: [&State; 2],
        repays: bool,
    ) -> Option<Comparison<'c>> {
        let [(without, usual_prelude), (with, WindDown { steps, wait })] = states.map(|state| {
            self.machine.restore(state);
            let wind_down = exits.wind_down(people, repays, &mut self.machine);
            (self.machine.state().clone(), wind_down)
        });
        (repays || !steps.is_empty() || !usual_prelude.steps.is_empty()).then(|| Comparison {
            prelude: steps,
            usual_prelude,
            wait,
            ..self.compare(case, exits, people, [&without, &with], 0)
        })
    }

    /// With the calls, but with the last of the people leaving first. Nothing is known of leaving without them.
    pub(super) fn reversed<'c>(&mut self, comparison: &Comparison<'c>) -> Comparison<'c> {
        let people: Vec<_> = comparison.with.iter().rev().map(|departure| departure.actor).collect();
        let (with, turns) = self.all_leave(comparison.exits, &people, &comparison.turns[0], 0);
        let (prelude, end_without) = (comparison.prelude.clone(), comparison.end_without.clone());
        Comparison {
            prelude,
            usual_prelude: WindDown::default(),
            without: Vec::new(),
            end_without,
            with,
            turns,
            ..*comparison
        }
    }

    /// Whoever may have something to take out: first the caller, then those whom the call names, then the others.
    pub(super) fn people(&self, case: &Case) -> Vec<Actor> {
        let (world, last) = (self.world, case.last().0);
        let cast = &world.cast;
        let acting = case.steps.iter().map(|step| step.actor).filter(|actor| actor.is_user());
        let mut everyone: Vec<_> = acting.chain(cast.users.iter().map(|&user| Actor::User(user))).collect();
        everyone.extend(world.customs.depositors.iter().map(|&admin| Actor::User(admin)));
        everyone.extend([Actor::Outsider, Actor::Accomplice]);
        let mut people = Vec::new();
        for person in everyone {
            let account = cast.sender(person);
            let takes_part = |step: &Step| cast.sender(step.actor) == account || step.names(&[account], world);
            let was_set_up = person.is_user() && !cast.is_idle(account);
            if !people.contains(&person) && (was_set_up || case.steps.iter().any(takes_part)) {
                people.push(person);
            }
        }
        // A beneficiary has a claim without ever having made a call.
        let claimants = signing::addresses(&last.call.args).into_iter().filter(|it| !it.is_zero());
        let payees = case.outcomes.iter().flat_map(|outcome| world.payees(outcome)).chain(world.customs.payees());
        for account in claimants.chain(payees) {
            let is_made = case.outcomes.iter().any(|outcome| outcome.created.contains(&account));
            if world.is_person(account)
                && !(is_made || cast.outsiders().contains(&account) || people.contains(&Actor::User(account)))
            {
                people.push(Actor::User(account));
            }
        }
        people.sort_by_key(|&person| {
            let account = cast.sender(person);
            (account != cast.sender(last.actor), person.is_user(), !last.names(&[account], world))
        });
        people.truncate(MAX_PEOPLE);
        people
    }

    pub(super) fn all_leave(
        &mut self,
        exits: &Exits,
        people: &[Actor],
        state: &State,
        wait: u64,
    ) -> (Vec<Departure>, Vec<State>) {
        self.machine.restore(state);
        self.machine.state_mut().elapsed += wait;
        let leave = |&person: &Actor| {
            let turn = self.machine.state().clone();
            (exits.leave(person, &mut self.machine), turn)
        };
        people.iter().map(leave).unzip()
    }
}

impl Comparison<'_> {
    pub(super) fn is_at_once(&self) -> bool {
        self.wait == 0 && self.prelude.iter().all(|step| step.wait == 0)
    }

    /// A user who gets more of one asset for less of another has not lost. Shares that they could not redeem are no gain.
    pub(super) fn losses(&self) -> Vec<Loss> {
        let caller = self.case.last().0.actor;
        let mut losses = Vec::new();
        for (victim, (without, with)) in self.without.iter().zip(&self.with).enumerate() {
            let out_of = |asset: usize| without.after[asset].saturating_sub(without.before[asset]);
            let is_gained = |asset: usize| {
                let is_spent = without.after[asset] < without.before[asset];
                !is_spent && with.after[asset].saturating_sub(without.after[asset]) > out_of(asset) >> 10
            };
            let mut assets = 0..without.after.len();
            let is_compensated = with.refusal.is_none() && assets.clone().any(is_gained);
            // A treasury that gets what is left over is owed nothing, unless its payment is refused.
            let is_owed = with.refusal.is_some() || !self.is_mere_payee(without.actor);
            if !without.actor.is_user() || without.actor == caller || is_compensated || !is_owed {
                continue;
            }
            losses.extend(assets.find_map(|asset| {
                let (amount, out_of) = (without.after[asset].saturating_sub(with.after[asset]), out_of(asset));
                let is_nft = || !amount.is_zero() && self.exits.world.is_nft(self.exits.world.assets[asset]);
                let is_more_than_rounding = amount > U256::from(1000).max(out_of >> 12) || is_nft();
                (is_more_than_rounding && !out_of.is_zero()).then_some(Loss { victim, asset, amount, out_of })
            }));
        }
        losses
    }

    fn is_mere_payee(&self, person: Actor) -> bool {
        let (world, case) = (self.exits.world, self.case);
        let account = world.cast.sender(person);
        let has_part = world.cast.users.contains(&account)
            || world.customs.depositors.contains(&account)
            || case.steps.iter().any(|step| world.cast.sender(step.actor) == account);
        !has_part && !case.last().0.names(&[account], world)
    }

    pub(super) fn outsiders_gain(&self, asset: usize) -> U256 {
        let total = |departures: &[Departure]| {
            let ours = departures.iter().filter(|departure| !departure.actor.is_honest());
            ours.fold(U256::ZERO, |sum, departure| sum.saturating_add(departure.after[asset]))
        };
        total(&self.with).saturating_sub(total(&self.without))
    }

    /// Whether the caller, who leaves first, gains by a step that pays in: they end with clearly more, or a call that
    /// takes no amount pays them more at once, although the deposit is still in.
    pub(super) fn caller_gains(&self) -> bool {
        let (without, with) = (&self.without[0], &self.with[0]);
        let paid = |asset: usize| without.before[asset].saturating_sub(with.before[asset]);
        let out_of =
            |departure: &Departure, asset: usize| departure.after[asset].saturating_sub(departure.before[asset]);
        let has_stake = (0..with.after.len()).any(|asset| with.after[asset] < without.after[asset]);
        let is_claim = with.steps.iter().all(|step| values::words(&step.call.args).iter().all(|it| it.bit_len() <= 8));
        (0..with.after.len()).any(|asset| {
            let (more, least) =
                (out_of(with, asset).saturating_sub(out_of(without, asset)), out_of(with, asset) >> 6_usize);
            match has_stake {
                true => is_claim && more > least && (paid(asset).is_zero() || more < paid(asset) / U256::from(2)),
                false => with.after[asset] - without.after[asset] > least && !least.is_zero(),
            }
        })
    }

    /// Whether the caller can get less of some asset out for the step, as when a loan ties up collateral.
    pub(super) fn caller_pledges(&self) -> bool {
        let (without, with) = (&self.without[0], &self.with[0]);
        let is_paid = |asset: usize| with.before[asset] > without.before[asset];
        let is_tied_up = |asset: usize| {
            !is_paid(asset) && with.after[asset] < without.after[asset] - (without.after[asset] >> 12_usize)
        };
        (0..with.after.len()).any(is_paid) && (0..with.after.len()).any(is_tied_up)
    }

    pub(super) fn followed_by<'s>(&self, leaving: impl Iterator<Item = &'s Step>) -> Demonstration {
        let mut shown = Demonstration::after(self.case, self.wait, leaving);
        shown.steps.splice(self.case.steps.len()..self.case.steps.len(), self.prelude.iter().cloned());
        shown
    }
}

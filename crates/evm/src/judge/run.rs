//! A run on the protocol: everybody leaves after honest use, and the last one cannot.

use alloy_primitives::{Address, U256};

use super::comparison::Comparison;
use super::exits::{Departure, Exits, LATER};
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::machine::Outcome;
use crate::runtime::seen::Payment;
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::{self, Purpose};
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source};

/// Everybody's leaving, after the administrators have collected their fees.
struct Run {
    fees: Vec<Step>,
    departures: Vec<Departure>,
    /// The state in which each departure began.
    turns: Vec<State>,
}

impl Run {
    fn has_refusal(&self) -> bool {
        self.departures.iter().any(|departure| departure.refusal.is_some())
    }
}

impl Judge<'_> {
    /// Before the last step nobody is refused a payment, and after it somebody is. `states` are those two.
    ///
    /// Rewards may be short by design. So it is what the user paid in that is missing, or else the step itself brought
    /// the funds for all that it promised, or it promised again what was all due already.
    pub(super) fn shortfall(&mut self, case: &Case, exits: &Exits, states: [&State; 2]) -> Option<Verdict> {
        let (world, last) = (self.world, case.last().0);
        let brings_funds = |outcome: &Outcome| {
            outcome.moved_ether || outcome.writes.iter().any(|it| world.assets.contains(&Asset::Token(it.contract)))
        };
        if !self.is_honest_use(case) || last.actor.is_admin() && !case.outcomes.iter().rev().take(2).any(brings_funds) {
            return None;
        }
        let mut users = self.people(case);
        users.retain(|person| person.is_user());
        // Funding may be for people who have yet to do anything.
        let absent = world.cast.users.iter().map(|&user| Actor::User(user)).filter(|_| last.actor.is_admin());
        users.extend(absent.filter(|user| !users.contains(user)).collect::<Vec<_>>());
        let waits: &[_] = if last.actor.is_admin() { &[LATER] } else { &[0, LATER] };
        waits.iter().find_map(|&wait| self.shortfall_after(case, exits, &users, states, wait))
    }

    fn shortfall_after(
        &mut self,
        case: &Case,
        exits: &Exits,
        users: &[Actor],
        states: [&State; 2],
        wait: u64,
    ) -> Option<Verdict> {
        let (world, last) = (self.world, case.last().0);
        let Run { fees, departures, turns } = self.run(exits, users, states[1], wait);
        let victim = departures.iter().position(|departure| departure.refusal.is_some())?;
        if self.run(exits, users, states[0], wait).has_refusal() {
            return None;
        }
        let all_paid = self.machine.state().clone();
        let (departure, (refused, earlier)) = (&departures[victim], departures[victim].refusal.as_ref()?);
        self.machine.restore(&turns[victim]);
        departure.steps[..*earlier].iter().for_each(|step| drop(step.run(world, &mut self.machine)));
        let (short, failure) = (self.machine.state().clone(), refused.run(world, &mut self.machine));
        let Payment { payer, token, amount, .. } = failure.seen.failed_payment?;
        let asset = world.assets.iter().position(|&it| it == token.map_or(Asset::Ether, Asset::Token))?;
        let missing = amount.checked_sub(world.assets[asset].held_by(&[payer], &mut self.machine))?;

        let [had, has] = states.map(|state| {
            self.machine.restore(state);
            world.assets[asset].held_by(&[payer], &mut self.machine)
        });
        self.machine.restore(&world.start);
        let paid_in = world.assets[asset].held_by(&[world.cast.sender(departure.actor)], &mut self.machine);
        let is_principal = paid_in.saturating_sub(departure.before[asset]) >= amount && has == had;
        // A stream with no end is funded as it goes.
        self.machine.restore(&short);
        self.machine.state_mut().elapsed += LATER;
        let is_final = refused.run(world, &mut self.machine).seen.failed_payment.is_some_and(|it| it.amount == amount);
        self.machine.restore(&all_paid);
        let was_all_due = has == had && world.assets[asset].held_by(&[payer], &mut self.machine) <= had >> 7_usize;
        let is_owed = match last.actor {
            Actor::Admin(_) => {
                // What was sent first must not be making up for an earlier promise.
                let is_funded = has > had
                    || self
                        .before_funding(case, asset, payer)
                        .is_some_and(|it| !self.run(exits, users, &it, wait).has_refusal());
                is_final && is_funded && !self.has_gifts(case)
            }
            _ if is_principal && wait == 0 && !self.has_gifts(case) => true,
            _ => {
                let funding = self.donation(world.assets[asset], payer, missing.saturating_mul(U256::from(2)));
                was_all_due && funding.is_some_and(|it| self.is_incurable(&it, last, exits, users, states[0], wait))
            }
        };
        self.machine.restore(&short);
        if !is_owed
            || self.is_sweep(refused)
            || missing <= (amount >> 8_usize).max(U256::from(1000))
            || self.admins_can_recall(refused, missing)
        {
            return None;
        }
        let others = departures[..victim].iter().flat_map(|departure| &departure.steps);
        let leaving = fees.iter().chain(others).chain(&departure.steps[..*earlier]).chain([refused]);
        let demonstration = Some(Demonstration::after(case, wait, leaving));
        let harm = Harm::Stranded { asset: world.assets[asset], amount };
        Some(Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }

    /// `rescue(token, amount)` fails on the transfer for any amount that is not there, and owes none of those.
    fn is_sweep(&mut self, refused: &Step) -> bool {
        let (world, mut larger) = (self.world, refused.clone());
        self.edit_numbers(
            &mut larger.call,
            |purpose, it| if purpose == Purpose::Amount { it.saturating_shl(20) } else { it },
        );
        larger != *refused
            && Exits::is_unpaid(world, &self.machine.ask(larger.transaction(world)), world.cast.sender(refused.actor))
    }

    /// `token.transfer(pool, amount); pool.notifyRewardAmount(amount)`. If the last two steps are such, the state before them.
    fn before_funding(&mut self, case: &Case, asset: usize, payer: Address) -> Option<State> {
        let (world, [earlier @ .., _, last]) = (self.world, case.steps) else { return None };
        let [has, had] = [case.steps, earlier].map(|steps| {
            self.replay(steps);
            world.assets[asset].held_by(&[payer], &mut self.machine)
        });
        (has > had && values::words(&last.call.args) == [has - had]).then(|| self.machine.state().clone())
    }

    /// A promise that lacks funding can be kept once there is more. Funds that are promised twice fall short however many
    /// there are. `before` is the state that the step was made in.
    fn is_incurable(
        &mut self,
        funding: &Step,
        step: &Step,
        exits: &Exits,
        users: &[Actor],
        before: &State,
        wait: u64,
    ) -> bool {
        self.machine.restore(before);
        [funding, &step.at_once()].iter().all(|step| step.run(self.world, &mut self.machine).ok)
            && self.run(exits, users, &self.machine.state().clone(), wait).has_refusal()
    }

    /// `total -= shares`, where it should be `assets`. The last step is a withdrawal that takes too little off the books,
    /// so that what they still owe its caller cannot be paid. All of it could be before, and no time has passed.
    pub(super) fn overstated_rest(&mut self, comparison: &Comparison) -> Option<Verdict> {
        let (world, Comparison { case, without, with, turns, .. }) = (self.world, comparison);
        let (last, (refused, earlier)) = (case.last().0, with.first()?.refusal.as_ref()?);
        let is_exit =
            without[0].actor == last.actor && without[0].steps.iter().any(|it| it.call.function == last.call.function);
        let has_amount = world.functions[refused.call.function].amount_places().next().is_some();
        let is_honest = case.steps.iter().all(|step| step.actor.is_honest() && !step.moves_price(world));
        if !(is_exit && has_amount && is_honest && comparison.is_at_once())
            || without.iter().any(|departure| departure.refusal.is_some())
            || self.has_loans(case)
            || self.has_unusual_gifts(case)
        {
            return None;
        }
        self.machine.restore(&turns[0]);
        with[0].steps[..*earlier].iter().for_each(|step| drop(step.run(world, &mut self.machine)));
        let Payment { payer, token, amount, .. } = refused.run(world, &mut self.machine).seen.failed_payment?;
        let asset = token.map_or(Asset::Ether, Asset::Token);
        let missing = amount.checked_sub(asset.held_by(&[payer], &mut self.machine))?;
        if missing <= (amount >> 8_usize).max(U256::from(1000))
            || self.is_sweep(refused)
            || self.admins_can_recall(refused, missing)
        {
            return None;
        }
        let demonstration = Some(comparison.followed_by(with[0].steps[..*earlier].iter().chain([refused])));
        Some(Verdict { demonstration, ..Verdict::proof(Harm::Stranded { asset, amount }, None, None) })
    }

    fn run(&mut self, exits: &Exits, users: &[Actor], state: &State, wait: u64) -> Run {
        self.machine.restore(state);
        self.machine.state_mut().elapsed += wait;
        let fees = exits.collect_fees(&mut self.machine);
        let (departures, turns) = self.all_leave(exits, users, &self.machine.state().clone(), 0);
        Run { fees, departures, turns }
    }

    fn is_honest_use(&self, case: &Case) -> bool {
        self.world.source == Source::Fixture
            && case.steps.iter().all(|step| step.actor.is_honest() && !step.moves_price(self.world))
            && !(self.has_loans(case) || self.has_unusual_gifts(case))
            && self.users_have_usual_terms(case)
    }

    /// `remove` leaves a stale index. A user gets their own funds back if they go first. If another has made the same
    /// call before them, theirs fails for good, although the funds are still there.
    pub(super) fn locked_in(&mut self, comparison: &Comparison) -> Option<Verdict> {
        let (world, Comparison { case, exits, with, turns, .. }) = (self.world, comparison);
        let is_left = |&index: &usize| {
            let has_come_in = case.steps.iter().any(|step| step.actor == with[index].actor);
            has_come_in && with[index].steps.is_empty() && with[..index].iter().any(|it| !it.steps.is_empty())
        };
        let victim = (1..with.len()).find(is_left).filter(|_| self.is_honest_use(case))?;
        let (actor, others) = (with[victim].actor, with[..victim].iter().flat_map(|departure| &departure.steps));
        self.machine.restore(&turns[0]);
        let first = exits.leave(actor, &mut self.machine);
        let exit =
            first.steps.first().filter(|exit| others.clone().any(|it| it.call.function == exit.call.function))?;
        let asset = (0..first.after.len()).find(|&asset| first.after[asset] > first.before[asset])?;
        let amount = first.after[asset] - first.before[asset];
        self.machine.restore(&world.start);
        let is_own_money =
            first.before[asset] < world.assets[asset].held_by(&[world.cast.sender(actor)], &mut self.machine);

        let stuck = &turns[victim];
        self.machine.restore(stuck);
        let is_there = world.assets[asset].held_by(&[exit.call.contract(world)], &mut self.machine) >= amount;
        let failure = exit.run(world, &mut self.machine);
        let shown = comparison.followed_by(others.chain([exit]));
        let is_stuck = is_own_money
            && is_there
            && !failure.ok
            && with[victim].before == first.before
            && !self.has_way_round(exit, stuck)
            && !self.newcomers_free(case, exit, stuck)
            && self.most_within_reach(actor, asset, &shown.steps, LATER) < first.before[asset] + amount / U256::from(2);
        self.machine.restore(stuck);
        if !is_stuck || self.admins_can_mend(exit, world.cast.sender(actor), &failure) {
            return None;
        }
        let culprit = shown.steps.iter().rev().skip(1).position(|it| it.call.function == exit.call.function)?;
        let demonstration = Some(Demonstration { culprit: shown.steps.len() - 2 - culprit, ..shown });
        Some(Verdict {
            demonstration,
            ..Verdict::proof(Harm::Stranded { asset: world.assets[asset], amount }, None, None)
        })
    }

    /// Some protocols keep their last position open until another comes.
    fn newcomers_free(&mut self, case: &Case, exit: &Step, stuck: &State) -> bool {
        let world = self.world;
        let calls = world.examples.iter().chain(case.steps).filter(|step| step.actor.is_user());
        let newcomers = world.cast.users.iter().map(|&user| Actor::User(user)).filter(|&user| user != exit.actor);
        let entries: Vec<_> =
            newcomers.flat_map(|it| calls.clone().map(move |step| step.at_once().recast(it, world))).collect();
        // Each call alone, and then all of them in turn.
        entries.chunks(1).chain([&entries[..]]).any(|entries| {
            self.machine.restore(stuck);
            entries
                .iter()
                .any(|entry| entry.run(world, &mut self.machine).ok && self.machine.ask(exit.transaction(world)).ok)
        })
    }
}

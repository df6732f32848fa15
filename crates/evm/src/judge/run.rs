//! A run on the protocol: everybody leaves after honest use, and the last one cannot.

use alloy_primitives::{Address, U256};

use super::comparison::Comparison;
use super::exits::{Departure, Exits, LATER};
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::runtime::seen::Payment;
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::{self, Purpose};
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source};

/// How often everybody leaves in turn, where one withdrawal may be capped.
const ROUNDS: usize = 3;

/// Who leaves, and after what wait.
#[derive(Clone, Copy)]
struct Crowd<'c> {
    exits: &'c Exits<'c>,
    users: &'c [Actor],
    wait: u64,
}

/// Everybody's leaving, after the administrators have collected their fees.
struct Run {
    fees: Vec<Step>,
    departures: Vec<Departure>,
    /// The state in which each departure began.
    turns: Vec<State>,
}

impl Run {
    fn first_refused(&self) -> Option<&Step> {
        self.departures.iter().find_map(|departure| Some(&departure.refusal.as_ref()?.0))
    }
}

/// A payment that the books allow, and for which there are too few funds.
struct Shortage {
    /// The departure's steps up to the refused call, and with it.
    steps: Vec<Step>,
    /// The one in which that call fails.
    state: State,
    payer: Address,
    asset: Asset,
    amount: U256,
    missing: U256,
}

impl Shortage {
    fn refused(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    fn verdict(&self, shown: Demonstration) -> Verdict {
        let harm = Harm::Stranded { asset: self.asset, amount: self.amount };
        Verdict { demonstration: Some(shown), ..Verdict::proof(harm, None, None) }
    }
}

impl Judge<'_> {
    /// Before the last step nobody is refused a payment, and after it somebody is. `states` are those two.
    pub(super) fn shortfall(&mut self, case: &Case, exits: &Exits, states: [&State; 2]) -> Option<Verdict> {
        let (world, last) = (self.world, case.last().0);
        let moves_funds = |outcome: &Outcome| {
            outcome.moved_ether || outcome.writes.iter().any(|it| world.assets.contains(&Asset::Token(it.contract)))
        };
        if !self.is_honest_use(case) || last.actor.is_admin() && !case.outcomes.iter().rev().take(2).any(moves_funds) {
            return None;
        }
        let mut users = self.people(case);
        users.retain(|person| person.is_user());
        // Funding may be for people who have yet to do anything.
        let absent = world.cast.users.iter().map(|&user| Actor::User(user)).filter(|_| last.actor.is_admin());
        users.extend(absent.filter(|user| !users.contains(user)).collect::<Vec<_>>());
        let waits: &[_] = if last.actor.is_admin() { &[LATER] } else { &[0, LATER] };
        waits.iter().find_map(|&wait| self.shortfall_for(case, Crowd { exits, users: &users, wait }, states))
    }

    /// Rewards may be short by design. So it is what the user paid in that is missing, or else the step came with the funds
    /// for all that it promised, or it promised again what was all due already.
    fn shortfall_for(&mut self, case: &Case, crowd: Crowd, states: [&State; 2]) -> Option<Verdict> {
        let Run { fees, departures, turns } = self.run(crowd, states[1]);
        let victim = departures.iter().position(|departure| departure.refusal.is_some())?;
        if self.run(crowd, states[0]).first_refused().is_some() {
            return None;
        }
        let all_paid = self.machine.state().clone();
        let shortage = self.shortage(&departures[victim], &turns[victim])?;
        let [had, has, left] =
            [states[0], states[1], &all_paid].map(|it| self.held_together(it, shortage.asset, &[shortage.payer]));
        let is_owed = if case.last().0.actor.is_admin() {
            (has > had || self.was_funded_first(case, &shortage, crowd))
                && self.is_final(&shortage)
                && !self.has_gifts(case)
        } else {
            let is_principal =
                crowd.wait == 0 && self.is_principal(&shortage, &departures[victim]) && !self.has_gifts(case);
            // A request for an amount is no promise of it.
            let is_request = case.last().0.call.amounts(self.world).any(|amount| !amount.is_zero());
            let was_all_due = !is_request && !had.is_zero() && left <= had >> 7_usize;
            has == had && (is_principal || was_all_due && self.is_incurable(case, &shortage, crowd, states[0]))
        };
        let others = departures[..victim].iter().flat_map(|departure| &departure.steps);
        let leaving = fees.iter().chain(others).chain(&shortage.steps);
        is_owed.then(|| shortage.verdict(Demonstration::after(case, crowd.wait, leaving)))
    }

    /// `total -= shares`, where it should be `assets`. The last step is a withdrawal that takes too little off the books,
    /// so that what they still owe its caller cannot be paid. Before it, nobody was refused.
    pub(super) fn overstated_rest(&mut self, comparison: &Comparison) -> Option<Verdict> {
        let (world, Comparison { case, without, with, turns, .. }) = (self.world, comparison);
        let (last, (refused, _)) = (case.last().0, with.first()?.refusal.as_ref()?);
        let is_exit =
            without[0].actor == last.actor && without[0].steps.iter().any(|it| it.call.function == last.call.function);
        let has_amount = world.functions[refused.call.function].amount_places().next().is_some();
        let is_honest = case.steps.iter().all(|step| step.actor.is_honest() && !step.moves_price(world));
        if !(is_exit && has_amount && is_honest)
            || self.has_loans(case)
            || self.has_unusual_gifts(case)
            || self.was_short_before(comparison)
        {
            return None;
        }
        let shortage = self.shortage(&with[0], &turns[0])?;
        Some(shortage.verdict(comparison.followed_by(shortage.steps.iter())))
    }

    /// `cancel` refunds what has been withdrawn already. If people leave in one order, all are paid. In the other, at the same
    /// moment, the books ask for more than there is. Rewards that lack funding would fall short in both.
    pub(super) fn short_in_one_order(&mut self, comparison: &Comparison) -> Option<Verdict> {
        let (world, case) = (self.world, comparison.case);
        if comparison.with.len() < 2
            || comparison.with.iter().all(|it| it.steps.is_empty())
            || !self.is_honest_use(case)
            || self.has_gifts(case)
        {
            return None;
        }
        let reversed = self.reversed(comparison);
        let (short, victim) = match [comparison, &reversed].map(|it| it.with.iter().position(|it| it.refusal.is_some()))
        {
            [Some(victim), None] => (comparison, victim),
            [None, Some(victim)] => (&reversed, victim),
            _ => return None,
        };
        let shortage = self.shortage(&short.with[victim], &short.turns[victim])?;
        // A pool of several assets may run out of the one that is asked for.
        self.machine.restore(&short.turns[0]);
        let reserves = world.holdings(&[shortage.payer], &mut self.machine);
        let others = short.with[..victim].iter().flat_map(|departure| &departure.steps);
        let shown = short.followed_by(others.chain(&shortage.steps));
        let is_clear =
            victim > 0 && reserves.iter().filter(|it| !it.is_zero()).count() == 1 && self.is_own_claim(&shortage);
        is_clear.then(|| shortage.verdict(Demonstration { culprit: shown.steps.len() - 1, ..shown }))
    }

    /// A prize for whoever comes first is refused to the second, and to any stranger.
    fn is_own_claim(&mut self, shortage: &Shortage) -> bool {
        self.machine.restore(&shortage.state);
        let strangers = shortage.refused().recast(Actor::User(BYSTANDER), self.world);
        self.machine.ask(strangers.transaction(self.world)).seen.failed_payment.is_none()
    }

    /// Whether somebody would have been refused a payment without the last step too, if not at once then on coming back.
    pub(super) fn was_short_before(&mut self, comparison: &Comparison) -> bool {
        let has_refusal = |departures: &[Departure]| departures.iter().any(|departure| departure.refusal.is_some());
        let people: Vec<_> = comparison.without.iter().map(|departure| departure.actor).collect();
        let mut state = comparison.end_without.clone();
        has_refusal(&comparison.without)
            || (1..ROUNDS).any(|_| {
                let (departures, _) = self.all_leave(comparison.exits, &people, &state, 0);
                state.clone_from(self.machine.state());
                has_refusal(&departures)
            })
    }

    /// `None` if it is rounding, if nothing is owed, or if an administrator can call the funds back.
    fn shortage(&mut self, departure: &Departure, turn: &State) -> Option<Shortage> {
        let (world, (refused, earlier)) = (self.world, departure.refusal.as_ref()?);
        let steps = [&departure.steps[..*earlier], std::slice::from_ref(refused)].concat();
        self.machine.restore(turn);
        let failure = steps.iter().map(|step| step.run(world, &mut self.machine)).collect::<Vec<_>>().pop()?;
        let (state, Payment { payer, token, amount, .. }) =
            (self.machine.state().clone(), failure.seen.failed_payment?);
        let asset = Some(token.map_or(Asset::Ether, Asset::Token)).filter(|it| world.assets.contains(it))?;
        let missing = amount.checked_sub(asset.held_by(&[payer], &mut self.machine))?;
        let is_real = missing > (amount >> 8_usize).max(U256::from(1000))
            && !self.is_sweep(refused)
            && !self.admins_can_recall(refused, missing);
        is_real.then_some(Shortage { steps, state, payer, asset, amount, missing })
    }

    /// `rescue(token, amount)` fails on the transfer for any amount that is not there, and owes none of those.
    fn is_sweep(&mut self, refused: &Step) -> bool {
        let (world, mut larger) = (self.world, refused.clone());
        larger.call.edit_numbers(
            self.world,
            |purpose, it| if purpose == Purpose::Amount { it.saturating_shl(20) } else { it },
        );
        let outcome = self.machine.ask(larger.transaction(world));
        larger != *refused && Exits::is_unpaid(world, &outcome, world.cast.sender(refused.actor))
    }

    fn is_principal(&mut self, shortage: &Shortage, departure: &Departure) -> bool {
        let world = self.world;
        let at_first = self.held_together(&world.start, shortage.asset, &[world.cast.sender(departure.actor)]);
        let mut held = world.assets.iter().zip(&departure.before);
        held.any(|(&asset, &now)| asset == shortage.asset && at_first.saturating_sub(now) >= shortage.amount)
    }

    /// A stream with no end is funded as it goes.
    fn is_final(&mut self, shortage: &Shortage) -> bool {
        self.machine.restore(&shortage.state);
        self.machine.state_mut().elapsed += LATER;
        shortage
            .refused()
            .run(self.world, &mut self.machine)
            .seen
            .failed_payment
            .is_some_and(|it| it.amount == shortage.amount)
    }

    /// `token.transfer(pool, amount); pool.notifyRewardAmount(amount)`, where the transfer makes up for no earlier promise.
    fn was_funded_first(&mut self, case: &Case, shortage: &Shortage, crowd: Crowd) -> bool {
        let [earlier @ .., funding, last] = case.steps else { return false };
        let [has, had] = [case.steps, earlier].map(|steps| {
            self.replay(steps);
            shortage.asset.held_by(&[shortage.payer], &mut self.machine)
        });
        funding.actor.is_admin()
            && (self.is_gift(&funding.call) || self.world.functions[funding.call.function].is_scenery())
            && has > had
            && values::words(&last.call.args) == [has - had]
            && self.run(crowd, &self.machine.state().clone()).first_refused().is_none()
    }

    /// A promise that lacks funding can be kept once there is more. Funds that are promised twice fall short however many
    /// there are. `before` is the state that the last step was made in.
    fn is_incurable(&mut self, case: &Case, shortage: &Shortage, crowd: Crowd, before: &State) -> bool {
        let Some(funding) =
            self.donation(shortage.asset, shortage.payer, shortage.missing.saturating_mul(U256::from(2)))
        else {
            return false;
        };
        self.machine.restore(before);
        [funding, case.last().0.at_once()].iter().all(|step| step.run(self.world, &mut self.machine).ok)
            && self.run(crowd, &self.machine.state().clone()).first_refused() == Some(shortage.refused())
    }

    fn run(&mut self, Crowd { exits, users, wait }: Crowd, state: &State) -> Run {
        self.machine.restore(state);
        self.machine.state_mut().elapsed += wait;
        let fees = exits.collect_fees(&mut self.machine);
        let (departures, turns) = self.all_leave(exits, users, &self.machine.state().clone(), 0);
        Run { fees, departures, turns }
    }

    pub(super) fn is_honest_use(&self, case: &Case) -> bool {
        self.world.source == Source::Fixture
            && case.steps.iter().all(|step| step.actor.is_honest() && !step.moves_price(self.world))
            && !(self.has_loans(case) || self.has_unusual_gifts(case))
            && self.users_have_usual_terms(case)
    }
}

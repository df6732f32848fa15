//! A deposit that shares in interest or rewards which were earned before it. The outsider copies a user's, and leaves at once.

use alloy_primitives::U256;

use super::exits::Exits;
use super::loans::is_lending;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, gain};
use crate::runtime::machine::Outcome;
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::{self, Purpose};
use crate::worlds::Source;
use crate::worlds::cast::{ACCOMPLICE, Actor};
use crate::worlds::function::Role;

const INTEREST_PERIOD: u64 = 30 * 86_400;
const MOST_WAYS_OUT: usize = 4;
const MOST_DEPOSITS: usize = 3;
/// From a month to a few hours.
const MOST_HALVINGS: u8 = 8;

/// Going in and out, and ending with more of an asset.
struct Trip {
    steps: Vec<Step>,
    asset: usize,
    profit: U256,
    /// The asset is not the one that was paid in.
    is_reward: bool,
}

impl Judge<'_> {
    /// The last step pays in, and was made in `before`.
    pub(super) fn instant_profit(&mut self, case: &Case, before: &State, exits: &Exits) -> Option<Verdict> {
        let (last, earlier) = case.steps.split_last()?;
        self.copied_deposit(case, earlier, last, before, exits)
    }

    /// The last step may set interest or rewards going, and leaves the state `after`. They build up before the outsider comes.
    pub(super) fn pending_interest(&mut self, case: &Case, after: &State, exits: &Exits) -> Option<Verdict> {
        let (world, last) = (self.world, case.last().0);
        let function = |step: &Step| &world.functions[step.call.function];
        let mut later = after.clone();
        later.elapsed += INTEREST_PERIOD;

        let is_deposit = |&(step, outcome): &(&Step, &Outcome)| {
            (step.actor.is_user() || step.actor.is_admin() && !function(step).hints.gated)
                && function(step).role == Role::Audited
                && (!step.call.value.is_zero() || !outcome.seen.transfers.is_empty())
                && !outcome.seen.paid_person
        };
        let is_start = last.actor.is_admin() || is_lending(&function(last).name) || is_deposit(&case.last());
        let mut deposits: Vec<_> = case.played().filter(is_deposit).map(|(step, _)| step).collect();
        deposits.sort_by_key(|step| step.call.function);
        deposits.dedup_by_key(|step| step.call.function);
        deposits.into_iter().filter(|_| is_start).take(MOST_DEPOSITS).find_map(|deposit| {
            self.copied_deposit(case, case.steps, &Step { wait: INTEREST_PERIOD, ..deposit.clone() }, &later, exits)
        })
    }

    /// After `earlier` and the deposit's wait, in `before`, the outsider makes the same call: for their own account, or for
    /// their other one, whose checkpoint may have been mistaken for the payer's.
    fn copied_deposit(
        &mut self,
        case: &Case,
        earlier: &[Step],
        deposit: &Step,
        before: &State,
        exits: &Exits,
    ) -> Option<Verdict> {
        let (world, mut own) = (self.world, self.outsiders_copy(deposit, U256::MAX));
        let is_alone = earlier.iter().all(|step| step.actor.is_honest());
        if world.source != Source::Fixture || !world.cast.is_outsider_a_stranger || !is_alone || self.has_gifts(case) {
            return None;
        }
        self.users(case)
            .into_iter()
            .for_each(|user| values::replace_address(&mut own.call.args, user, world.cast.outsider));
        let mut others = own.clone();
        values::replace_address(&mut others.call.args, world.cast.outsider, ACCOMPLICE);
        let others = (others != own).then_some((others, Actor::Accomplice));
        let Trip { mut steps, asset, is_reward, .. } = [(own, Actor::Outsider)]
            .into_iter()
            .chain(others)
            .find_map(|(entry, holder)| self.proportional_profit(&entry, holder, before, exits))?;
        steps[0].wait = deposit.wait;
        let steps = [earlier, &steps].concat();
        if is_reward && !self.grows_with_time(asset, &steps) {
            return None;
        }
        let demonstration = Some(Demonstration { steps, culprit: earlier.len() });
        let harm =
            Harm::Theft { asset: world.assets[asset], fair: world.outsider_start[asset], cause: Cause::RoundTrip };
        Some(Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }

    /// A deposit may earn a bonus by design, from some date on. Only what was earned before it is smaller after shorter waits.
    fn grows_with_time(&mut self, asset: usize, steps: &[Step]) -> bool {
        let whole = self.profit(asset, steps);
        (1..=MOST_HALVINGS).any(|times| {
            let sooner: Vec<_> = steps.iter().map(|step| Step { wait: step.wait >> times, ..step.clone() }).collect();
            self.profit(asset, &sooner).is_some_and(|part| Some(part) < whole)
        })
    }

    /// A welcome gift or an ownerless balance would pay no less on half the amount.
    fn proportional_profit(&mut self, entry: &Step, holder: Actor, state: &State, exits: &Exits) -> Option<Trip> {
        let whole = self.in_and_out(entry, holder, state, exits)?;
        let mut half = entry.clone();
        half.call.value >>= 1;
        half.call.edit_numbers(self.world, |purpose, it| if purpose == Purpose::Amount { it >> 1 } else { it });
        let half = self.in_and_out(&half, holder, state, exits)?;
        (half.asset == whole.asset && half.profit < whole.profit - (whole.profit >> 4)).then_some(whole)
    }

    /// The step pays in one asset, and `holder` leaves.
    fn in_and_out(&mut self, entry: &Step, holder: Actor, state: &State, exits: &Exits) -> Option<Trip> {
        let (world, start) = (self.world, &self.world.outsider_start);
        self.machine.restore(state);
        entry.run(world, &mut self.machine);
        let held = world.holdings(&world.cast.outsiders(), &mut self.machine);
        let paid: Vec<_> = (0..held.len()).filter(|&asset| held[asset] < start[asset]).collect();
        let &[paid] = &paid[..] else { return None };
        let (entered, mut first) = (self.machine.state().clone(), 0);
        for _ in 0..MOST_WAYS_OUT {
            self.machine.restore(&entered);
            let leaving = exits.leave_from(first, holder, &mut self.machine).steps;
            let end = world.holdings(&world.cast.outsiders(), &mut self.machine);
            let mut gained = [paid].into_iter().chain(0..end.len()).filter(|&it| end[it] > start[it].max(held[it]));
            if let Some(asset) = gained.next().filter(|_| gain::dominates(&end, start)) {
                let steps = [vec![entry.clone()], leaving].concat();
                return Some(Trip { steps, asset, profit: end[asset] - start[asset], is_reward: asset != paid });
            }
            first +=
                1 + exits.ways[first..].iter().position(|way| leaving.iter().any(|it| way.is_taken_by(it, world)))?;
        }
        None
    }
}

//! A deposit that is still there, and whose way out panics for good, with nobody else to blame.

use alloy_primitives::{Address, U256};

use super::exits::{Departure, Exits, LATER};
use super::fairness::LONGEST_REAL_WAIT;
use super::panics::ends_alike;
use super::symptom::Watch;
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::machine::{BYSTANDER, Outcome};
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::cast::Actor;

const MAX_PANICS: usize = 4;
const MAX_REPAIRS: usize = 32;
/// A smaller deposit may be lost to rounding.
const LEAST_BITS: usize = 16;

/// What a user has paid in, and not yet got back.
#[derive(Clone, Copy)]
struct Stake {
    owner: Actor,
    asset: usize,
    amount: U256,
}

impl Stake {
    fn proceeds(&self, departure: &Departure) -> U256 {
        departure.after[self.asset].saturating_sub(departure.before[self.asset])
    }

    fn is_returned_by(&self, departure: &Departure) -> bool {
        self.proceeds(departure) >= self.amount / U256::from(2)
    }
}

/// A leaving that works in a state which differs in one thing from the real one.
struct Escape {
    departure: Departure,
    /// The index of the step that is to blame for that thing. `None` if it is the time.
    culprit: Option<usize>,
}

impl Judge<'_> {
    /// `lastUpdate = block.timestamp`, where a later `end - lastUpdate` underflows. That the funds were meant to come back
    /// is shown by a state in which they do: an earlier one, or one with a single shared record put right.
    /// The steps leave the state `end`, and `departures` are people's leaving long after that.
    pub(super) fn trapped(&mut self, case: &Case, end: &State, departures: &[Departure]) -> Option<Verdict> {
        if !self.is_honest_use(case) {
            return None;
        }
        let stakes: Vec<_> = departures.iter().filter_map(|departure| self.unreturned_stake(departure)).collect();
        stakes.into_iter().find_map(|stake| self.trap(case, stake, end))
    }

    fn unreturned_stake(&mut self, departure: &Departure) -> Option<Stake> {
        let world = self.world;
        self.machine.restore(&world.start);
        let at_first = world.holdings(&[world.cast.sender(departure.actor)], &mut self.machine);
        let stake = |asset: usize| Stake {
            owner: departure.actor,
            asset,
            amount: at_first[asset].saturating_sub(departure.before[asset]),
        };
        // They may have bought something with it.
        let is_served = departure.after.iter().zip(&departure.before).any(|(has, had)| has > had);
        (0..at_first.len()).filter(|_| !is_served).map(stake).find(|it| it.amount.bit_len() >= LEAST_BITS)
    }

    fn trap(&mut self, case: &Case, stake: Stake, end: &State) -> Option<Verdict> {
        // The search has never seen a function pay that always panics.
        let (world, watch) = (self.world, Watch::new(self.world));
        let exits = Exits::new(&watch, case.steps);
        let panics = self.panicking_ways(&exits, stake.owner, end);
        let Escape { departure, culprit } = panics.iter().find_map(|exit| {
            self.escape_in_time(&exits, stake, exit, end)
                .or_else(|| self.escape_by_repair(case, &exits, stake, exit, end))
        })?;
        let wait = if culprit.is_some() { 0 } else { LATER };
        self.machine.restore(end);
        self.machine.state_mut().elapsed += wait;
        let mut outcomes = departure.steps.iter().map(|step| step.run(world, &mut self.machine)).enumerate();
        let (failed, failure) = outcomes.find(|(_, outcome)| !outcome.ok)?;
        let (exit, stuck) = (&departure.steps[failed], self.machine.state().clone());
        let culprit = culprit.unwrap_or(case.steps.len() + failed);
        let shown = Demonstration { culprit, ..Demonstration::after(case, wait, departure.steps[..=failed].iter()) };
        // A debt that has grown, or shares that were given away, make a burn panic too. One unit would not.
        let burns = departure.after.iter().zip(&departure.before).any(|(has, had)| has < had);
        self.machine.restore(&world.start);
        let overdraft = self.machine.ask(exit.recast(Actor::User(BYSTANDER), world).transaction(world));
        let is_books_fault = failure.panicked()
            && !ends_alike(&overdraft, &failure)
            && panics.iter().any(|it| it.call.function == exit.call.function)
            && (!burns || world.functions[exit.call.function].amount_places().next().is_some());
        let half_back = departure.before[stake.asset] + stake.amount / U256::from(2);
        let is_for_good = is_books_fault
            && self.is_nobodys_to_take(stake, case, &exits, &stuck)
            && !self.ever_works(exit, &failure, case, &stuck)
            && self.most_within_reach(stake.owner, stake.asset, &shown.steps, LATER) < half_back;
        let harm =
            Harm::Stranded { asset: world.assets[stake.asset], amount: stake.proceeds(&departure).min(stake.amount) };
        is_for_good.then(|| Verdict { demonstration: Some(shown), ..Verdict::proof(harm, None, None) })
    }

    /// Those that panic for a single unit, long after `state`.
    fn panicking_ways(&mut self, exits: &Exits, owner: Actor, state: &State) -> Vec<Step> {
        let world = self.world;
        self.machine.restore(state);
        self.machine.state_mut().elapsed += LATER;
        let least = exits.ways.iter().map(|way| way.step_for(U256::ONE, owner, world));
        least.filter(|step| self.machine.ask(step.transaction(world)).panicked()).take(MAX_PANICS).collect()
    }

    fn succeeds_after(&mut self, wait: u64, step: &Step, state: &State) -> bool {
        self.machine.restore(state);
        Step { wait, ..step.clone() }.run(self.world, &mut self.machine).ok
    }

    /// A refund that dwindles to nothing may panic once it has. So it is the last moment that counts.
    fn escape_in_time(&mut self, exits: &Exits, stake: Stake, exit: &Step, end: &State) -> Option<Escape> {
        let (mut works, mut fails) = (self.succeeds_after(0, exit, end).then_some(0)?, LATER);
        while fails - works > 1 {
            let middle = works.midpoint(fails);
            if self.succeeds_after(middle, exit, end) { works = middle } else { fails = middle }
        }
        self.machine.restore(end);
        self.machine.state_mut().elapsed += works;
        let departure = self.own_departure(exits, stake)?;
        Some(Escape { departure, culprit: None })
    }

    /// A record that all users share gets a value that it has had, or rises by as much as another has.
    fn escape_by_repair(
        &mut self,
        case: &Case,
        exits: &Exits,
        stake: Stake,
        exit: &Step,
        end: &State,
    ) -> Option<Escape> {
        let world = self.world;
        self.machine.restore(end);
        // The record of an id is its owner's, whoever reads it.
        let mut strangers = exit.recast(Actor::User(BYSTANDER), world);
        strangers.call.use_unknown_ids(world);
        let strangers = self.machine.slots_used(strangers.transaction(world));
        let mut shared = self.machine.slots_used(exit.transaction(world));
        shared.retain(|it| world.is_audited(it.0) && (it.1.bit_len() < 32 || strangers.contains(it)));
        repairs(case, stake.owner, &shared, end).into_iter().find_map(|(culprit, (contract, slot), value)| {
            self.machine.restore(end);
            self.machine.state_mut().store(contract, slot, value);
            self.machine.ask(exit.transaction(world)).ok.then_some(())?;
            let departure = self.own_departure(exits, stake)?;
            self.before_last(case);
            let is_last_to_blame = self.machine.ask(exit.transaction(world)).ok;
            Some(Escape { departure, culprit: Some(if is_last_to_blame { case.steps.len() - 1 } else { culprit }) })
        })
    }

    /// From the machine's state, if it returns the stake and would pay a stranger nothing.
    fn own_departure(&mut self, exits: &Exits, stake: Stake) -> Option<Departure> {
        let state = self.machine.state().clone();
        let departure = exits.leave(stake.owner, &mut self.machine);
        (stake.is_returned_by(&departure) && self.is_personal(&departure, &state, 0)).then_some(departure)
    }

    /// After a wait, another call of the user's, a newcomer's or an administrator's, or the rest of a test.
    fn ever_works(&mut self, exit: &Step, failure: &Outcome, case: &Case, stuck: &State) -> bool {
        self.succeeds_after(LONGEST_REAL_WAIT, exit, stuck)
            || self.has_way_round(exit, stuck)
            || self.newcomers_free(case, exit, stuck)
            || self.is_passing(exit, failure, stuck)
            || self.sequel_mends(case.steps, exit, stuck)
    }

    /// A deposit that is forfeited goes to an administrator or another user. This one stays when they have taken what they can.
    fn is_nobodys_to_take(&mut self, stake: Stake, case: &Case, exits: &Exits, stuck: &State) -> bool {
        let (world, mut contracts) = (self.world, self.world.addresses());
        contracts.retain(|&contract| world.is_audited(contract));
        let others: Vec<_> = self.people(case).into_iter().filter(|&person| person != stake.owner).collect();
        self.all_leave(exits, &others, stuck, LATER);
        for way in exits.ways.iter().filter(|way| world.functions[way.call.function].hints.gated) {
            for &admin in &world.cast.admins {
                way.step_for(stake.amount, Actor::Admin(admin), world).run(world, &mut self.machine);
            }
        }
        let left = world.assets[stake.asset].held_by(&contracts, &mut self.machine);
        left.saturating_sub(self.held_together(&world.start, world.assets[stake.asset], &contracts))
            >= stake.amount / U256::from(2)
    }
}

/// New values for the slots, each with the step that has changed the slot, or that should have. The latest come first.
fn repairs(case: &Case, owner: Actor, slots: &[(Address, U256)], end: &State) -> Vec<(usize, (Address, U256), U256)> {
    // What an administrator does may begin a new phase.
    let by_users = case.outcomes.iter().enumerate().rev().filter(|&(index, _)| case.steps[index].actor.is_user());
    let writes = by_users.flat_map(|(index, it)| it.writes.iter().map(move |write| (index, write)));
    let undoings = writes
        .clone()
        .map(|(index, it)| (index, (it.contract, it.slot), it.old))
        .filter(|(_, slot, _)| slots.contains(slot));
    let credits = writes.filter(|(index, it)| {
        case.steps[*index].actor == owner && it.new.saturating_sub(it.old).bit_len() >= LEAST_BITS
    });
    let rises = credits.flat_map(|(index, credit)| {
        let beside = slots.iter().filter(|(contract, _)| *contract == credit.contract);
        beside.map(move |&(contract, slot)| {
            (index, (contract, slot), end.load(contract, slot).saturating_add(credit.new - credit.old))
        })
    });
    undoings.chain(rises).take(MAX_REPAIRS).collect()
}

//! A deposit that is still there, and whose way out panics for good, with nobody else to blame.

use alloy_primitives::{Address, U256};

use super::comparison::Comparison;
use super::exits::{Departure, Exits, LATER};
use super::fairness::LONGEST_REAL_WAIT;
use super::symptom::Watch;
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::machine::BYSTANDER;
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::{self, Purpose};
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
    /// The index of the step that is to blame for that thing.
    culprit: usize,
    /// After which the leaving fails.
    wait: u64,
}

impl Judge<'_> {
    /// `lastUpdate = block.timestamp`, where a later `end - lastUpdate` underflows. That the funds were meant to come back
    /// is shown by a state in which they do: an earlier one, or one with a single shared record put right.
    pub(super) fn trapped(&mut self, at_once: &Comparison, later: &Comparison) -> Option<Verdict> {
        let case = later.case;
        if !self.is_honest_use(case) || self.has_loans(case) {
            return None;
        }
        let stakes: Vec<_> = later.with.iter().filter_map(|departure| self.unreturned_stake(departure)).collect();
        stakes.into_iter().find_map(|stake| self.trap(case, stake, &at_once.turns[0]))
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
        (0..at_first.len()).map(stake).find(|it| it.amount.bit_len() >= LEAST_BITS && !it.is_returned_by(departure))
    }

    /// `end` is the state that the steps leave.
    fn trap(&mut self, case: &Case, stake: Stake, end: &State) -> Option<Verdict> {
        // The search has never seen a function pay that always panics.
        let (world, watch) = (self.world, Watch::new(self.world));
        let exits = Exits::new(&watch, case.steps);
        let panics = self.panicking_ways(&exits, stake.owner, end);
        let Escape { departure, culprit, wait } = panics.iter().find_map(|exit| {
            self.escape_in_time(case, &exits, stake, exit, end)
                .or_else(|| self.escape_by_repair(case, &exits, stake, exit, end))
        })?;
        self.machine.restore(end);
        self.machine.state_mut().elapsed += wait;
        let mut outcomes = departure.steps.iter().map(|step| step.run(world, &mut self.machine)).enumerate();
        let (failed, failure) = outcomes.find(|(_, outcome)| !outcome.ok)?;
        let (exit, stuck) = (&departure.steps[failed], self.machine.state().clone());
        let shown = Demonstration { culprit, ..Demonstration::after(case, wait, departure.steps[..=failed].iter()) };
        let enough = departure.before[stake.asset] + stake.amount / U256::from(2);
        // A debt that has grown, or shares that were given away, make a burn panic too.
        let burns = departure.after.iter().zip(&departure.before).any(|(has, had)| has < had);
        let has_amount = world.functions[exit.call.function].amount_places().next().is_some();
        let is_for_good = failure.panicked()
            && panics.iter().any(|it| it.call.function == exit.call.function)
            && (has_amount || !burns)
            && self.is_still_there(stake, &stuck)
            && !self.succeeds_after(LONGEST_REAL_WAIT, exit, &stuck)
            && !self.has_way_round(exit, &stuck)
            && !self.newcomers_free(case, exit, &stuck)
            && !self.is_passing(exit, &failure, &stuck)
            && self.most_within_reach(stake.owner, stake.asset, &shown.steps, LATER) < enough;
        let harm =
            Harm::Stranded { asset: world.assets[stake.asset], amount: stake.proceeds(&departure).min(stake.amount) };
        is_for_good.then(|| Verdict { demonstration: Some(shown), ..Verdict::proof(harm, None, None) })
    }

    /// Those that panic for a single unit, long after `state`.
    fn panicking_ways(&mut self, exits: &Exits, owner: Actor, state: &State) -> Vec<Step> {
        let world = self.world;
        self.machine.restore(state);
        self.machine.state_mut().elapsed += LATER;
        let least = exits.ways.iter().map(|way| {
            let mut step = way.step(owner, world);
            way.amount.into_iter().for_each(|place| values::edit_word(&mut step.call.args[place..], 0, |_| U256::ONE));
            step
        });
        least.filter(|step| self.machine.ask(step.transaction(world)).panicked()).take(MAX_PANICS).collect()
    }

    fn succeeds_after(&mut self, wait: u64, step: &Step, state: &State) -> bool {
        self.machine.restore(state);
        Step { wait, ..step.clone() }.run(self.world, &mut self.machine).ok
    }

    /// A refund that dwindles to nothing may panic once it has. So it is the last moment that counts.
    fn escape_in_time(&mut self, case: &Case, exits: &Exits, stake: Stake, exit: &Step, end: &State) -> Option<Escape> {
        let (mut works, mut fails) = (self.succeeds_after(0, exit, end).then_some(0)?, LATER);
        while fails - works > 1 {
            let middle = works.midpoint(fails);
            if self.succeeds_after(middle, exit, end) { works = middle } else { fails = middle }
        }
        self.machine.restore(end);
        self.machine.state_mut().elapsed += works;
        let departure = self.own_departure(exits, stake)?;
        Some(Escape { departure, culprit: case.steps.len() - 1, wait: LATER })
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
        self.edit_numbers(
            &mut strangers.call,
            |purpose, it| if purpose == Purpose::Id { U256::from(u8::MAX) } else { it },
        );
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
            Some(Escape { departure, culprit: if is_last_to_blame { case.steps.len() - 1 } else { culprit }, wait: 0 })
        })
    }

    /// From the machine's state, if it returns the stake and would pay a stranger nothing.
    fn own_departure(&mut self, exits: &Exits, stake: Stake) -> Option<Departure> {
        let state = self.machine.state().clone();
        let departure = exits.leave(stake.owner, &mut self.machine);
        (stake.is_returned_by(&departure) && self.is_personal(&departure, &state, 0)).then_some(departure)
    }

    fn is_still_there(&mut self, stake: Stake, state: &State) -> bool {
        let (world, mut contracts) = (self.world, self.world.addresses());
        contracts.retain(|&contract| world.is_audited(contract));
        let [had, has] =
            [&world.start, state].map(|state| self.held_together(state, world.assets[stake.asset], &contracts));
        has.saturating_sub(had) >= stake.amount / U256::from(2)
    }
}

/// New values for the slots, each with the step that has changed the slot, or that should have. The latest come first.
fn repairs(case: &Case, owner: Actor, slots: &[(Address, U256)], end: &State) -> Vec<(usize, (Address, U256), U256)> {
    let writes = case
        .outcomes
        .iter()
        .enumerate()
        .rev()
        .flat_map(|(index, it)| it.writes.iter().map(move |write| (index, write)));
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

//! A loan that is worth more than its collateral from the start. The protocol's own liquidation says so, and at what price.

use alloy_primitives::{Address, U256, U512};

use super::exits::Exits;
use super::fairness::MOST_REAL_BITS;
use super::outage::is_callable;
use super::ways::Way;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, start_of_attack, worth};
use crate::dial::Dial;
use crate::runtime::machine::BYSTANDER;
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::{self, mentions};
use crate::worlds::Source;
use crate::worlds::cast::{Actor, ETHER};
use crate::worlds::function::Role;

/// How often a call is made again, where each is checked by itself.
const MAX_REPEATS: usize = 3;
/// Amounts are found to within one part in 2^this.
const PRECISION: usize = 7;
/// At a smaller size, rounding decides.
const LEAST_BITS: usize = 16;

/// What a liquidator pays and gets. Assets are indices into the world's.
struct Liquidation {
    step: Step,
    collateral: usize,
    seized: U256,
    debt: usize,
    repaid: U256,
}

impl Judge<'_> {
    /// The outsider makes their last call again with the most that it allows, and then takes out what collateral they can.
    /// No time has passed, no price has moved, and they can be liquidated. All their collateral would not repay the loan.
    pub(super) fn unbacked(&mut self, case: &Case, after: &State) -> Option<Verdict> {
        let (world, first) = (self.world, start_of_attack(case.steps)?);
        let attack = &case.steps[first..];
        let is_own =
            |step: &Step| step.actor == Actor::Outsider && world.functions[step.call.function].role == Role::Audited;
        let is_calm = attack.iter().all(is_own) && attack[1..].iter().all(|step| step.wait == 0);
        let liquidations = self.liquidation_functions();
        if world.source != Source::Fixture || !world.cast.is_outsider_a_stranger || !is_calm || liquidations.is_empty()
        {
            return None;
        }
        let (exits, mut steps) = (Exits::new(self.watch, case.steps), case.steps.to_vec());
        self.machine.restore(after);
        worth::exchanged(&world.outsider_start, &world.holdings(&world.cast.outsiders(), &mut self.machine))?;
        for _ in 0..MAX_REPEATS {
            let Some(again) = self.at_its_most(case.last().0.at_once()) else { break };
            again.run(world, &mut self.machine);
            steps.push(again);
        }
        let indebted = self.machine.state().clone();
        let withdrawals = exits.leave(Actor::Outsider, &mut self.machine).steps;
        let emptied = self.machine.state().clone();
        let ways: Vec<_> = liquidations.iter().flat_map(|&function| exits.ways_to_call(function)).collect();
        [(steps.clone(), indebted), ([steps, withdrawals].concat(), emptied)]
            .into_iter()
            .find_map(|(steps, state)| self.bad_loan(steps, &state, &ways))
    }

    fn liquidation_functions(&self) -> Vec<usize> {
        let functions = self.world.functions.iter().enumerate();
        functions
            .filter(|(_, it)| is_callable(it) && mentions(&it.name, &["liquidate"]))
            .map(|(index, _)| index)
            .collect()
    }

    /// With the largest last amount that works in the machine's state. `None` if none does.
    fn at_its_most(&mut self, mut step: Step) -> Option<Step> {
        let world = self.world;
        let places: Vec<_> = world.functions[step.call.function].amount_places().collect();
        let given = places.iter().rfind(|&&place| !values::word_of(&step.call.args[place]).is_zero());
        let Some(&place) = given.or(places.first()) else {
            return self.machine.ask(step.transaction(world)).ok.then_some(step);
        };
        let starts = [values::word_of(&step.call.args[place]), ETHER, ETHER >> 20, ETHER >> 40];
        let starts = starts.into_iter().filter(|it| it.bit_len() >= LEAST_BITS);
        let mut dial = Dial::new(world, &mut step, 0, place)?.within(MOST_REAL_BITS);
        dial.turn_up(&mut self.machine, starts, PRECISION, |_, outcome| outcome.ok)?;
        Some(step)
    }

    /// The steps leave `state`.
    fn bad_loan(&mut self, steps: Vec<Step>, state: &State, ways: &[Way]) -> Option<Verdict> {
        let (world, start) = (self.world, &self.world.outsider_start);
        self.machine.restore(state);
        let end = world.holdings(&world.cast.outsiders(), &mut self.machine);
        let (collateral, debt) = worth::exchanged(start, &end)?;
        let (pledged, loan) = (start[collateral] - end[collateral], end[debt] - start[debt]);
        let liquidator = *world.cast.idle_users.first()?;
        self.hand_over(debt, liquidator);
        let funded = self.machine.state().clone();
        let sale = ways.iter().find_map(|way| self.liquidation(way.step(Actor::User(liquidator), world), &funded))?;
        let backing = (U512::from(pledged) * U512::from(sale.repaid) / U512::from(sale.seized)).saturating_to::<U256>();
        if (sale.collateral, sale.debt) != (collateral, debt) || loan <= backing.saturating_add(backing >> 6) {
            return None;
        }
        let culprit = self.first_to_go_under(&steps, &sale.step, debt)?;
        let (fair, cause) = (start[debt].saturating_add(backing), Cause::Unbacked(Box::new(sale.step)));
        let proof = Verdict::proof(Harm::Theft { asset: world.assets[debt], fair, cause }, None, None);
        Some(Verdict { demonstration: Some(Demonstration { steps, culprit }), ..proof })
    }

    /// Nobody but the outsider may have the asset that is owed, and a liquidator needs some.
    fn hand_over(&mut self, asset: usize, liquidator: Address) {
        let (world, asset) = (self.world, self.world.assets[asset]);
        let held = asset.held_by(&[world.cast.outsider], &mut self.machine);
        if let Some(transfer) = self.donation(asset, liquidator, held) {
            transfer.run(world, &mut self.machine);
        }
    }

    /// The first person that the call names is the debtor. A call that works whoever is named, or whatever id, is a sale.
    fn liquidation(&mut self, mut call: Step, state: &State) -> Option<Liquidation> {
        let (world, liquidator) = (self.world, self.world.cast.sender(call.actor));
        if let Some(debtor) =
            values::leaves_mut(&mut call.call.args).into_iter().find(|it| it.as_address() == Some(liquidator))
        {
            *debtor = world.cast.outsider.into();
        }
        let mut control = call.clone();
        values::replace_address(&mut control.call.args, world.cast.outsider, BYSTANDER);
        control.call.use_unknown_ids(world);
        self.machine.restore(state);
        let step = self.at_its_most(call).filter(|_| self.at_its_most(control).is_none())?;
        let had = world.holdings(&[liquidator], &mut self.machine);
        step.run(world, &mut self.machine);
        let has = world.holdings(&[liquidator], &mut self.machine);
        let (debt, collateral) = worth::exchanged(&had, &has)?;
        let (repaid, seized) = (had[debt] - has[debt], has[collateral] - had[collateral]);
        (repaid.min(seized).bit_len() >= LEAST_BITS).then_some(Liquidation { step, collateral, seized, debt, repaid })
    }

    /// The first of the outsider's steps after which the liquidation works with some amount. `None` if it works before them,
    /// and so is about another's loan.
    fn first_to_go_under(&mut self, steps: &[Step], liquidation: &Step, debt: usize) -> Option<usize> {
        let (world, first) = (self.world, start_of_attack(steps)?);
        let is_under = |&length: &usize| {
            self.replay(&steps[..length]);
            self.hand_over(debt, world.cast.sender(liquidation.actor));
            self.at_its_most(liquidation.clone()).is_some()
        };
        (first..=steps.len()).find(is_under).filter(|&length| length > first).map(|length| length - 1)
    }
}

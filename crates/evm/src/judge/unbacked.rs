//! A loan that is worth more than its collateral from the start. The protocol's own liquidation says so, and at what price.

use alloy_primitives::{U256, U512};

use super::exits::{self, Exits};
use super::fairness::MOST_REAL_BITS;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, start_of_attack, worth};
use crate::runtime::state::State;
use crate::step::Step;
use crate::values::{self, mentions};
use crate::worlds::Source;
use crate::worlds::cast::{Actor, ETHER};
use crate::worlds::function::{Function, Role};

/// How often a call is made again, where each is checked by itself.
const MAX_REPEATS: usize = 3;
/// Amounts are found to within one part in 2^this.
const PRECISION: usize = 7;
/// At a smaller size, rounding decides.
const LEAST_BITS: usize = 16;

/// What a liquidator pays and gets. Assets are indices into the world's.
struct Liquidation {
    step: Step,
    debt: usize,
    repaid: U256,
    collateral: usize,
    seized: U256,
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
        [(steps.clone(), indebted), ([steps, withdrawals].concat(), emptied)]
            .into_iter()
            .find_map(|(steps, state)| self.bad_loan(case, steps, &state, &liquidations, &exits))
    }

    fn liquidation_functions(&self) -> Vec<usize> {
        let functions = self.world.functions.iter().enumerate();
        let is_one = |it: &Function| {
            it.role == Role::Audited && !it.read_only && !it.is_template() && mentions(&it.name, &["liquidate"])
        };
        functions.filter(|(_, it)| is_one(it)).map(|(index, _)| index).collect()
    }

    /// With the largest last amount that works in the machine's state. `None` if none does.
    fn at_its_most(&mut self, mut step: Step) -> Option<Step> {
        let world = self.world;
        let places: Vec<_> = world.functions[step.call.function].amount_places().collect();
        let given = places.iter().rfind(|&&place| !values::word_of(&step.call.args[place]).is_zero());
        let Some(&place) = given.or(places.first()) else {
            return self.machine.ask(step.transaction(world)).ok.then_some(step);
        };
        let (given, bits) = step.call.args[place].as_uint()?;
        let mut works = |amount| {
            values::edit_word(&mut step.call.args[place..], 0, |_| amount);
            self.machine.ask(step.transaction(world)).ok
        };
        let low =
            [given, ETHER, ETHER >> 20, ETHER >> 40].into_iter().find(|&it| it.bit_len() >= LEAST_BITS && works(it))?;
        let most = exits::largest(low, bits.min(MOST_REAL_BITS), PRECISION, works);
        values::edit_word(&mut step.call.args[place..], 0, |_| most);
        Some(step)
    }

    /// The steps leave `state`.
    fn bad_loan(
        &mut self,
        case: &Case,
        steps: Vec<Step>,
        state: &State,
        functions: &[usize],
        exits: &Exits,
    ) -> Option<Verdict> {
        let (world, start) = (self.world, &self.world.outsider_start);
        self.machine.restore(state);
        let end = world.holdings(&world.cast.outsiders(), &mut self.machine);
        let (collateral, debt) = worth::exchanged(start, &end)?;
        self.replay(&steps[..start_of_attack(&steps)?]);
        self.machine.state_mut().elapsed = state.elapsed;
        let before = self.machine.state().clone();
        // Nobody else may have the asset that is owed.
        let liquidators = world.cast.idle_users.iter().take(1).map(|&user| Actor::User(user)).chain([Actor::Outsider]);
        let ways: Vec<_> = functions.iter().flat_map(|&function| exits.ways_to_call(function)).collect();
        let mut calls = liquidators.flat_map(|liquidator| ways.iter().map(move |way| way.step(liquidator, world)));
        let sale = calls.find_map(|call| self.liquidation(call, [&before, state]))?;
        let backing =
            U512::from(start[collateral] - end[collateral]) * U512::from(sale.repaid) / U512::from(sale.seized);
        let (backing, loan) = (backing.saturating_to::<U256>(), end[debt] - start[debt]);
        let is_bad = (sale.debt, sale.collateral) == (debt, collateral) && loan > backing.saturating_add(backing >> 6);
        let culprit = is_bad.then(|| self.first_to_go_under(&steps, case.steps.len() - 1, &sale.step))?;
        let (fair, cause) = (start[debt].saturating_add(backing), Cause::Unbacked(Box::new(sale.step)));
        let proof = Verdict::proof(Harm::Theft { asset: world.assets[debt], fair, cause }, None, None);
        Some(Verdict { demonstration: Some(Demonstration { steps, culprit }), ..proof })
    }

    /// The first person that the call names is the debtor. It has to fail before the outsider has come in, or else it is
    /// another's loan that is liquidated.
    fn liquidation(&mut self, mut call: Step, [before, state]: [&State; 2]) -> Option<Liquidation> {
        let (world, liquidator) = (self.world, self.world.cast.sender(call.actor));
        let mut named = values::leaves_mut(&mut call.call.args).into_iter();
        if let Some(debtor) = named.find(|leaf| leaf.as_address() == Some(liquidator)) {
            *debtor = world.cast.outsider.into();
        }
        self.machine.restore(before);
        let works_on_anybody = self.at_its_most(call.clone()).is_some();
        self.machine.restore(state);
        let step = self.at_its_most(call).filter(|_| !works_on_anybody)?;
        let had = world.holdings(&[liquidator], &mut self.machine);
        step.run(world, &mut self.machine);
        let has = world.holdings(&[liquidator], &mut self.machine);
        let (debt, collateral) = worth::exchanged(&had, &has)?;
        let (repaid, seized) = (had[debt] - has[debt], has[collateral] - had[collateral]);
        (repaid.min(seized).bit_len() >= LEAST_BITS).then_some(Liquidation { step, debt, repaid, collateral, seized })
    }

    /// The first step, from this index on, after which the liquidation works with some amount.
    fn first_to_go_under(&mut self, steps: &[Step], from: usize, liquidation: &Step) -> usize {
        let is_under = |&index: &usize| {
            self.replay(&steps[..=index]);
            self.at_its_most(liquidation.clone()).is_some()
        };
        (from..steps.len()).find(is_under).unwrap_or(steps.len() - 1)
    }
}

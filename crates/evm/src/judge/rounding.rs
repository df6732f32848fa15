//! Lots so small that rounding decides their price.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::exits::Exits;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, gain};
use crate::dial::{self, Attempt};
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source, World};

const LOTS: usize = 4;
const MAX_WAYS_OUT: usize = 6;
/// A lot that is still free at this many bits is free for some other reason than rounding.
const MOST_BITS: usize = 64;

impl Judge<'_> {
    /// `assets = shares * total / supply`, in a `mint`. The last step pays in, and the outsider makes the same call in
    /// lots that cost nothing or next to it, and leaves; or they make it once, and leave in such lots.
    /// More lots must bring more. `before` is the state that the last step was made in.
    pub(super) fn small_lots(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, (last, earlier)) = (self.world, case.steps.split_last()?);
        let is_alone = earlier.iter().all(|step| step.actor.is_honest());
        if world.source != Source::Fixture || !world.cast.is_outsider_a_stranger || !is_alone || self.has_gifts(case) {
            return None;
        }
        // Of `supply(assets, shares)`, one is given and the other is zero.
        let model = self.outsiders_copy(last, U256::ZERO);
        if model.names(&self.users(case), world) || !last.call.value.is_zero() {
            return None;
        }
        let exits = Exits::new(self.watch, case.steps);
        let mut plans = Vec::new();
        for place in world.functions[model.call.function].amount_places() {
            let free = self.largest_free_lot(&model, place, before);
            plans.extend(free.into_iter().chain(least_lots(world, &model, place)).map(|lot| (None, lot)));
        }
        // Leaving is exact to the unit only for a small amount.
        let entry = self.outsiders_copy(last, U256::from(1000));
        let functions = exits.ways.chunk_by(|one, other| one.call.function == other.call.function);
        let ways = functions.flat_map(|ways| ways.iter().take(MAX_WAYS_OUT / 2));
        for (way, place) in ways.filter_map(|way| Some((way, way.amount?))).take(MAX_WAYS_OUT) {
            plans.extend(least_lots(world, &way.step(Actor::Outsider, world), place).map(|lot| (Some(&entry), lot)));
        }
        let (asset, trip, culprit) = plans.into_iter().find_map(|(entry, lot)| {
            let (asset, mut trip) = self.growing_profit(entry, &lot, &exits, before)?;
            trip[0].wait = last.wait;
            // Between two prices, small trades pay too.
            let steps = [earlier, &trip].concat();
            let is_arbitrage = self.trades(asset, &steps) && !self.gains_all_paid_in(&steps, earlier.len());
            (!is_arbitrage).then(|| (asset, trip, earlier.len() + usize::from(entry.is_some())))
        })?;
        let demonstration = Some(Demonstration { steps: [earlier, &trip].concat(), culprit });
        let (fair, asset) = (world.outsider_start[asset], world.assets[asset]);
        Some(Verdict {
            demonstration,
            ..Verdict::proof(Harm::Theft { asset, fair, cause: Cause::RoundTrip }, None, None)
        })
    }

    /// The step at `entry` pays several assets in together, and more of each comes back from that one contract.
    fn gains_all_paid_in(&mut self, steps: &[Step], entry: usize) -> bool {
        let (world, flows) = (self.world, self.outsiders_flows(steps));
        let (pool, end) = (steps[entry].call.contract(world), &flows[flows.len() - 1].has);
        let left = world.holdings(&[pool], &mut self.machine);
        self.replay(&steps[..entry]);
        let had = world.holdings(&[pool], &mut self.machine);
        flows[entry].spent().count() > 1
            && flows[entry].spent().all(|asset| end[asset] > world.outsider_start[asset] && left[asset] < had[asset])
    }

    fn largest_free_lot(&mut self, model: &Step, place: usize, state: &State) -> Option<Step> {
        let (world, mut lot) = (self.world, model.clone());
        let (_, bits) = model.call.args[place].as_uint()?;
        let mut is_free = |amount| {
            lot.call.args[place] = DynSolValue::Uint(amount, bits);
            self.machine.restore(state);
            let outcome = lot.run(world, &mut self.machine);
            let held = world.holdings(&world.cast.outsiders(), &mut self.machine);
            outcome.ok && held.iter().zip(&world.outsider_start).all(|(now, start)| now >= start)
        };
        if !is_free(U256::ONE) {
            return None;
        }
        let attempt = |amount| if is_free(amount) { Attempt::Works } else { Attempt::Fails(None) };
        let most = dial::largest(U256::ONE, U256::MAX >> (256 - bits.min(MOST_BITS)), 4, attempt);
        lot.call.args[place] = DynSolValue::Uint(most, bits);
        (most.bit_len() < MOST_BITS).then_some(lot)
    }

    /// The asset that the lots bring, and the steps that bring it.
    fn growing_profit(
        &mut self,
        entry: Option<&Step>,
        lot: &Step,
        exits: &Exits,
        state: &State,
    ) -> Option<(usize, Vec<Step>)> {
        let (world, start) = (self.world, &self.world.outsider_start);
        let mut trip = |count: usize| {
            let mut steps: Vec<_> = entry.into_iter().chain(std::iter::repeat_n(lot, count)).cloned().collect();
            self.machine.restore(state);
            steps.iter().all(|step| step.run(world, &mut self.machine).ok).then_some(())?;
            steps.extend(exits.leave(Actor::Outsider, &mut self.machine).steps);
            Some((steps, world.holdings(&world.cast.outsiders(), &mut self.machine)))
        };
        let (steps, few) = trip(LOTS).filter(|(_, few)| gain::dominates(few, start))?;
        let ((_, none), (_, many)) = (trip(0)?, trip(4 * LOTS)?);
        // Shares that were never paid out are not yet anybody's loss.
        let is_share = |asset: usize| matches!(world.assets[asset], Asset::Token(token) if world.is_audited(token));
        let asset = (0..few.len()).find(|&it| !is_share(it) && none[it] < few[it] && few[it] < many[it])?;
        gain::dominates(&many, start).then_some((asset, steps))
    }
}

/// One unit, and three, which still buy something where a price is up to three.
fn least_lots(world: &World, model: &Step, place: usize) -> [Step; 2] {
    [1_u8, 3].map(|units| {
        let mut lot = model.clone();
        lot.call.set_amount(world, place, U256::from(units));
        lot
    })
}

//! Lots so small that their price rounds to nothing.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::exits::{self, Exits};
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, gain};
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source};

const LOTS: usize = 4;
/// A lot that is still free at this many bits is free for some other reason than rounding.
const MOST_BITS: usize = 64;

impl Judge<'_> {
    /// `assets = shares * total / supply`, in a `mint`. The last step pays in, and the outsider makes the same call in
    /// lots that cost nothing, and leaves. More lots must bring more. `before` is the state that it was made in.
    pub(super) fn free_lots(&mut self, case: &Case, before: &State) -> Option<Verdict> {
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
        let (asset, mut trip) = world.functions[model.call.function].amount_places().find_map(|place| {
            let lot = self.largest_free_lot(&model, place, before)?;
            self.growing_profit(&lot, &exits, before)
        })?;
        trip[0].wait = last.wait;
        let demonstration = Some(Demonstration { steps: [earlier, &trip].concat(), culprit: earlier.len() });
        let (fair, asset) = (world.outsider_start[asset], world.assets[asset]);
        Some(Verdict {
            demonstration,
            ..Verdict::proof(Harm::Theft { asset, fair, cause: Cause::RoundTrip }, None, None)
        })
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
        let most = exits::largest(U256::ONE, bits.min(MOST_BITS), 4, &mut is_free);
        lot.call.args[place] = DynSolValue::Uint(most, bits);
        (most.bit_len() < MOST_BITS).then_some(lot)
    }

    /// The asset that the lots bring, and the steps that bring it.
    fn growing_profit(&mut self, lot: &Step, exits: &Exits, state: &State) -> Option<(usize, Vec<Step>)> {
        let (world, start) = (self.world, &self.world.outsider_start);
        let [(_, none), (steps, few), (_, many)] = [0, LOTS, 4 * LOTS].map(|count| {
            let mut steps = vec![lot.clone(); count];
            self.machine.restore(state);
            steps.iter().for_each(|step| drop(step.run(world, &mut self.machine)));
            steps.extend(exits.leave(Actor::Outsider, &mut self.machine).steps);
            (steps, world.holdings(&world.cast.outsiders(), &mut self.machine))
        });
        // Shares that were never paid out are not yet anybody's loss.
        let is_share = |asset: usize| matches!(world.assets[asset], Asset::Token(token) if world.is_audited(token));
        let asset = (0..few.len()).find(|&it| !is_share(it) && none[it] < few[it] && few[it] < many[it])?;
        (gain::dominates(&few, start) && gain::dominates(&many, start)).then_some((asset, steps))
    }
}

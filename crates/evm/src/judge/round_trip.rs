//! Going in and straight out again, and having more.

use std::collections::BTreeSet;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::exits;
use super::worth::Flow;
use super::{Case, Cause, Harm, Judge, Verdict, gain, start_of_attack};
use crate::runtime::helpers::abi;
use crate::step::Step;
use crate::values::Purpose;
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source};

const REPEATS: usize = 3;
const MOST_DUST: u8 = 100;
/// A gain of fewer units is rounding, and so is one within the lower half of a token's decimals.
const LEAST_GAIN: u16 = 1000;

impl Judge<'_> {
    pub(super) fn is_dust(&mut self, verdict: &Verdict, steps: &[Step]) -> bool {
        let Harm::Theft { asset, fair, cause: Cause::RoundTrip } = verdict.harm else { return false };
        self.replay(verdict.demonstration.as_ref().map_or(steps, |shown| &shown.steps));
        let gain = asset.held_by(&self.world.cast.outsiders(), &mut self.machine).saturating_sub(fair);
        let decimals = match asset {
            Asset::Ether => 18,
            Asset::Token(token) => self.machine.query(token, &abi::decimalsCall {}).unwrap_or_default().min(36),
        };
        gain < U256::from(10).pow(U256::from(decimals / 2)).max(U256::from(LEAST_GAIN))
    }

    /// As a faucet's or a keeper's does, be it in shares. The outsider's other calls then add nothing, or only cash those in.
    pub(super) fn one_call_pays_alone(&mut self, case: &Case) -> bool {
        let world = self.world;
        let Some(first) = start_of_attack(case.steps) else { return false };
        let (earlier, trip) = case.steps.split_at(first);
        trip.iter().any(|step| {
            let alone = Step { wait: trip[0].wait, ..step.clone() };
            self.replay(&[earlier, &[alone]].concat());
            gain::dominates(&world.holdings(&world.cast.outsiders(), &mut self.machine), &world.outsider_start)
        })
    }

    /// The outsider's calls come last, pay with no time passed, and pay again each time that they are repeated.
    pub(super) fn round_trip(&mut self, asset: usize, case: &Case) -> Option<Cause> {
        let world = self.world;
        let first = start_of_attack(case.steps)?;
        let trip = &case.steps[first..];
        let is_plain = |step: &Step| {
            matches!(step.actor, Actor::Outsider | Actor::Accomplice) && !step.names(&world.cast.honest(), world)
        };
        let is_trip = trip.len() >= 2 && trip.iter().all(is_plain) && trip[1..].iter().all(|step| step.wait == 0);
        let is_trip = is_trip && case.outsiders().all(super::ran_audited_code);
        if world.source != Source::Fixture || !world.cast.is_outsider_a_stranger || !is_trip || self.has_gifts(case) {
            return None;
        }
        let pays_halfway = self.profit(asset, &case.steps[..case.steps.len() - 1]).is_some();
        if self.mints(asset, case.steps) || pays_halfway || self.one_call_pays_alone(case) {
            return None;
        }
        let profits = self.repeated_profits(asset, case.steps, first)?;
        let is_own_doing = !self.trades(asset, case.steps) || self.is_no_arbitrage(asset, case, &profits);
        is_own_doing.then_some(Cause::RoundTrip)
    }

    /// Whether the steps leave more of an audited token in existence, as rewards and points do.
    fn mints(&mut self, asset: usize, steps: &[Step]) -> bool {
        let (world, token) = (self.world, self.world.assets[asset]);
        self.machine.restore(&world.start);
        let before = exits::supply(token, &mut self.machine);
        self.replay(steps);
        matches!(token, Asset::Token(it) if world.is_audited(it)) && exits::supply(token, &mut self.machine) != before
    }

    /// What the trip from `first` on pays, and then each repeat of it. `None` unless all pay.
    fn repeated_profits(&mut self, asset: usize, steps: &[Step], first: usize) -> Option<Vec<U256>> {
        let world = self.world;
        let mut repeat = |actors: &[Actor], stride: u8| {
            let (mut all, mut total) = (steps.to_vec(), self.profit(asset, steps)?);
            let mut profits = vec![total];
            for (&actor, round) in actors.iter().zip(1..) {
                let own = steps[first..].iter().map(|step| self.renumbered(step, round * stride));
                all.extend(
                    own.map(|step| if step.actor == Actor::Outsider { step.recast(actor, world) } else { step }),
                );
                let earlier = std::mem::replace(&mut total, self.profit(asset, &all)?);
                profits.push(total.checked_sub(earlier).filter(|profit| !profit.is_zero())?);
            }
            Some(profits)
        };
        // An order or a position may get a new number each time.
        if let Some(profits) = [0, 1].into_iter().find_map(|stride| repeat(&[Actor::Outsider; REPEATS], stride)) {
            return Some(profits);
        }
        // An account that is left with a debt is of no further use. A new one is, but it would also get a welcome gift.
        let profits = [0, 1].into_iter().find_map(|stride| repeat(&[Actor::Accomplice], stride))?;
        let small = [&steps[..first], &self.scaled_down(&steps[first..])].concat();
        self.profit(asset, &small).is_some_and(|small| small < profits[0] >> 8).then_some(profits)
    }

    /// Arbitrage leaves one pool with more of something. Between two pools of one contract, it pays less each time.
    fn is_no_arbitrage(&mut self, asset: usize, case: &Case, profits: &[U256]) -> bool {
        let (world, contracts) = (self.world, self.world.addresses());
        let first = start_of_attack(case.steps).unwrap_or_default();
        let [before, after] = [&case.steps[..first], case.steps].map(|steps| {
            self.replay(steps);
            contracts.iter().map(|&it| world.holdings(&[it], &mut self.machine)).collect::<Vec<_>>()
        });
        let changed: Vec<_> = before.iter().zip(&after).filter(|(before, after)| before != after).collect();
        let &[(before, after)] = &changed[..] else { return false };
        let is_steady = first == 0
            && profits[0] > before[asset] >> 10
            && profits.iter().all(|profit| profit.abs_diff(profits[0]) <= profits[0] >> 20);
        // No two prices differ by as much as rounding does on a few wei.
        let paid = case.steps[first].call.amounts(world).max().unwrap_or_default();
        let is_rounding = first == 0 && paid <= U256::from(MOST_DUST) && profits.iter().all(|&profit| profit >= paid);
        gain::dominates(before, after) && (is_steady || is_rounding || !self.swaps(case.steps, first))
    }

    /// Whether the outsider does more from `first` on than put up one asset, as collateral is.
    fn swaps(&mut self, steps: &[Step], first: usize) -> bool {
        let flows = &self.outsiders_flows(steps)[first..];
        let is_exchange = |flow: &Flow| flow.spent().next().is_some() && flow.received().next().is_some();
        // A trader may also deposit both assets, trade within the contract, and withdraw.
        flows.iter().any(is_exchange) || flows.iter().flat_map(Flow::spent).collect::<BTreeSet<_>>().len() > 1
    }

    /// The last id is that of the order, where one before it may be that of the market.
    fn renumbered(&self, step: &Step, increase: u8) -> Step {
        let mut step = Step { wait: 0, ..step.clone() };
        let params = &self.world.functions[step.call.function].params;
        if let Some(((param, _), DynSolValue::Uint(id, _))) = params.last().zip(step.call.args.last_mut())
            && Purpose::of(&param.name) == Purpose::Id
            && id.bit_len() < 8
        {
            *id += U256::from(increase);
        }
        step
    }
}

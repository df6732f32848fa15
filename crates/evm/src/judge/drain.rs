//! Gains at the cost of the protocol itself, where no user has a claim that could show the loss.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use super::worth::{Account, Quote, has_profitable_cycle, swings};
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, gain, site_of};
use crate::runtime::helpers::abi;
use crate::runtime::machine::{BYSTANDER, Transaction};
use crate::runtime::seen::Event;
use crate::step::{self, Step};
use crate::worlds::cast::{ACCOMPLICE, Actor, LENDER};
use crate::worlds::function::Role;
use crate::worlds::{Asset, Source};

/// One part in this many of what a contract holds. No bonus, fee or prize for a stranger is as large.
pub(crate) const DRAINED_PART: u8 = 5;
/// The same, where the outsider moves a price and moves it back, which nobody does for a bonus or by arbitrage.
const MANIPULATED_PART: u8 = 100;
/// A lucky bet does not win at all of these times. A price feed is still fresh at the last.
pub(crate) const DELAYS: [u64; 6] = [1, 14, 27, 40, 53, 607];

impl Judge<'_> {
    /// The outsider, alone and at once, takes a large part of an asset from an audited contract.
    pub(super) fn drain(&mut self, asset: usize, case: &Case, fair: U256) -> Option<Verdict> {
        let (world, steps) = (self.world, case.steps);
        let is_alone = steps.iter().all(|step| !step.actor.is_honest()) && !case.is_lured();
        if world.source != Source::Fixture || !is_alone {
            return None;
        }
        // With time, an outsider may earn much.
        if case.waits() && !self.waits_for_nothing(asset, case) {
            return None;
        }
        // What a test has put up for anybody to take is told from a deposit in the fixture's own world, by who can get it out.
        if world.is_in_use && self.is_there_for_the_taking(asset, steps) {
            return None;
        }
        let quotes = self.quotes(steps);
        let contract = self.drained(asset, steps, &quotes)?;
        if quotes.iter().any(|quote| quote.pool == contract) && self.drains_another(asset, contract, steps, &quotes) {
            return None;
        }
        let culprit = self.cause_of_drain(asset, contract, case);
        let site = site_of(&case.outcomes[culprit], |event| matches!(event, Event::Paid(_)));
        let fair = fair.saturating_add(self.account(asset, steps, &quotes)?.cost);
        let harm = Harm::Theft { asset: world.assets[asset], fair, cause: Cause::Drained(contract) };
        let demonstration = Some(Demonstration { steps: steps.to_vec(), culprit });
        let proven = self.is_clear_drain(asset, case, &quotes);
        Some(Verdict { proven, demonstration, ..Verdict::proof(harm, site, None) })
    }

    /// A pool in which the loot is sold is not the victim.
    fn drains_another(&mut self, asset: usize, pool: Address, steps: &[Step], quotes: &[Quote]) -> bool {
        let mut others = (0..self.world.assets.len()).filter(|&other| other != asset);
        others.any(|other| self.drained(other, steps, quotes).is_some_and(|victim| victim != pool))
    }

    /// The contract that has lost it. What the outsider has paid in other assets must be worth less than half as much.
    fn drained(&mut self, asset: usize, steps: &[Step], quotes: &[Quote]) -> Option<Address> {
        let world = self.world;
        let (audited, mut pools): (Vec<_>, Vec<_>) =
            world.addresses().into_iter().partition(|&it| world.is_audited(it));
        self.drained_among(&audited, asset, steps, quotes).or_else(|| {
            pools.retain(|&pool| self.is_market_of_a_called_token(pool, steps));
            (!pools.is_empty()).then(|| self.drained_among(&pools, asset, steps, quotes))?
        })
    }

    /// A token's own bug is paid for by the pool in which it is traded.
    fn is_market_of_a_called_token(&mut self, pool: Address, steps: &[Step]) -> bool {
        let world = self.world;
        let called = steps.iter().flat_map(Step::calls).map(|call| &world.functions[call.function]);
        let mut tokens =
            called.filter(|it| it.role == Role::Audited && it.name != "approve").map(|it| Asset::Token(it.contract));
        self.machine.restore(&world.start);
        world.is_pair(pool)
            && tokens.any(|token| world.assets.contains(&token) && !token.held_by(&[pool], &mut self.machine).is_zero())
    }

    fn drained_among(
        &mut self,
        contracts: &[Address],
        asset: usize,
        steps: &[Step],
        quotes: &[Quote],
    ) -> Option<Address> {
        let world = self.world;
        let balances = |judge: &mut Self| -> Vec<_> {
            contracts.iter().map(|&contract| world.assets[asset].held_by(&[contract], &mut judge.machine)).collect()
        };
        self.machine.restore(&world.start);
        let before = balances(self);
        let Account { gain, cost } = self.account(asset, steps, quotes)?;
        let profit = gain.checked_sub(cost).filter(|&profit| profit > cost)?;
        let after = balances(self);
        // A contract that holds only a fee or two is soon emptied.
        let least = (*before.iter().max()? / U256::from(4)).max(U256::from(DRAINED_PART));
        let pool = swings(quotes).filter(|&pool| self.needs_pool(asset, steps, quotes, pool, profit));
        let is_drained = |&index: &usize| {
            let taken = before[index].saturating_sub(after[index]).min(profit);
            let part = if pool.is_some_and(|pool| pool != contracts[index]) { MANIPULATED_PART } else { DRAINED_PART };
            !taken.is_zero() && taken >= before[index].max(least) / U256::from(part)
        };
        (0..contracts.len()).find(is_drained).map(|index| contracts[index])
    }

    /// Whether the steps bring less than half of the profit without those in this pool.
    fn needs_pool(&mut self, asset: usize, steps: &[Step], quotes: &[Quote], pool: Address, profit: U256) -> bool {
        let others: Vec<_> = steps.iter().filter(|step| step.call.venue(self.world) != pool).cloned().collect();
        self.account(asset, &others, quotes).is_none_or(|it| it.gain.saturating_sub(it.cost) < profit / U256::from(2))
    }

    /// Whether a drain can be told from luck, an entitlement, a liquidation and arbitrage.
    fn is_clear_drain(&mut self, asset: usize, case: &Case, quotes: &[Quote]) -> bool {
        let world = self.world;
        let is_timeless = DELAYS.into_iter().all(|delay| {
            let mut steps = case.steps.to_vec();
            steps[0].wait += delay;
            self.drained(asset, &steps, quotes).is_some()
        });
        let names_someone = case.steps.iter().any(|step| step.names(&world.cast.honest(), world));
        // A liquidator names the debtor, and pays the debt.
        let may_liquidate = names_someone && (world.customs.has_aged() || !self.outsider_pays_nothing(case));
        is_timeless
            && !may_liquidate
            && (self.is_never_out_of_pocket(case) || !self.may_be_arbitrage(asset, case.steps, quotes))
            && (world.cast.is_outsider_a_stranger || self.pays_a_stranger(asset, case.steps))
    }

    /// It takes neither a payment nor a false answer.
    fn is_there_for_the_taking(&mut self, asset: usize, steps: &[Step]) -> bool {
        let (flows, start) = (self.outsiders_flows(steps), &self.world.outsider_start);
        let is_free = |index: usize| steps[index].answer(self.world).is_none() && !flows[index].is_out_of_pocket(start);
        let free = step::only(steps, is_free);
        self.drained(asset, &free, &[]).is_some()
    }

    /// Arbitrage takes capital, be it only borrowed within a callback.
    pub(super) fn is_never_out_of_pocket(&mut self, case: &Case) -> bool {
        let start = &self.world.outsider_start;
        case.steps.iter().all(|step| step.callback.is_none())
            && !self.outsiders_flows(case.steps).iter().any(|flow| flow.is_out_of_pocket(start))
    }

    /// Two prices that differ pay on a small trade too. A price that the outsider moves pays only on a large one.
    fn may_be_arbitrage(&mut self, asset: usize, steps: &[Step], quotes: &[Quote]) -> bool {
        let small = self.account(asset, &self.scaled_down(steps), quotes);
        // With no quote, the pools take no small trades, and so nothing can be told.
        self.trades(asset, steps)
            && (quotes.is_empty() || has_profitable_cycle(quotes) || small.is_some_and(|it| it.gain > it.cost))
    }

    /// The same calls from a new account, which has the outsider's ether and tokens and none of their standing.
    fn pays_a_stranger(&mut self, asset: usize, steps: &[Step]) -> bool {
        let (world, outsider) = (self.world, self.world.cast.outsider);
        self.machine.restore(&world.start);
        for step in steps {
            if step.actor == Actor::Lender {
                step.run(world, &mut self.machine);
                continue;
            }
            let ether = std::mem::take(&mut self.machine.state_mut().account_mut(outsider).balance);
            self.machine.state_mut().account_mut(ACCOMPLICE).balance += ether;
            for token in world.tokens() {
                let amount = Asset::Token(token).held_by(&[outsider], &mut self.machine);
                let transfer = abi::transferCall { to: ACCOMPLICE, amount }.abi_encode();
                self.machine.run(Transaction::call(outsider, token, transfer));
            }
            let transaction = step.recast(Actor::Accomplice, world).transaction(world);
            if !self.machine.run(Transaction { origin: BYSTANDER, ..transaction }).ok {
                return false;
            }
        }
        world.assets[asset].held_by(&world.cast.outsiders(), &mut self.machine) > world.outsider_start[asset]
    }

    /// The steps, and then the outsider's repaying of each flash loan. `None` if they cannot.
    pub(super) fn repaid(&mut self, case: &Case, culprit: usize) -> Option<Demonstration> {
        let world = self.world;
        let mut steps = case.steps.to_vec();
        for loan in case.steps.iter().filter(|step| step.actor == Actor::Lender) {
            let mut call = loan.call.clone();
            match call.args.first_mut() {
                Some(recipient) => *recipient = LENDER.into(),
                None => call.function = world.functions.iter().position(|function| function.contract == LENDER)?,
            }
            steps.push(Step::new(Actor::Outsider, call));
        }
        let is_repaid = self.replay(&steps)[case.steps.len()..].iter().all(|outcome| outcome.ok);
        is_repaid.then_some(Demonstration { steps, culprit })
    }

    /// What the outsider gains of one asset, if they lose none of any other.
    pub(super) fn profit(&mut self, asset: usize, steps: &[Step]) -> Option<U256> {
        let world = self.world;
        self.replay(steps);
        let holdings = world.holdings(&world.cast.outsiders(), &mut self.machine);
        let profit = holdings[asset].saturating_sub(world.outsider_start[asset]);
        (gain::dominates(&holdings, &world.outsider_start) && !profit.is_zero()).then_some(profit)
    }

    /// Whether the outsider pays at some point with another asset, which is not a share of the contract called.
    pub(super) fn trades(&mut self, asset: usize, steps: &[Step]) -> bool {
        let world = self.world;
        steps.iter().zip(self.outsiders_flows(steps)).any(|(step, flow)| {
            let share = Asset::Token(step.call.contract(world));
            flow.spent().any(|other| other != asset && world.assets[other] != share)
        })
    }
}

//! The trades that the outsider has found, and the moves that are made of them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::lane::{Lane, MAX_STEPS};
use crate::judge::worth;
use crate::runtime::helpers::abi;
use crate::step::{Call, Step};
use crate::values::{self, Purpose};
use crate::worlds::World;
use crate::worlds::cast::Actor;

const MAX_SALES: usize = 2;

/// Indices into the world's assets and functions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair {
    sold: usize,
    bought: usize,
    function: usize,
    venue: Address,
}

/// A step that sells one asset for another.
#[derive(Clone)]
pub(super) struct Trade {
    pub step: Step,
    /// The argument that says how much is sold. `None` if it is the ether sent.
    amount: Option<usize>,
}

impl Trade {
    /// The step, if the outsider's holdings changed by it as by a trade.
    pub(super) fn of(world: &World, step: &Step, had: &[U256], has: &[U256]) -> Option<(Pair, Self)> {
        let (sold, bought) = worth::exchanged(had, has)?;
        let paid = had[sold] - has[sold];
        let amount = step.call.args.iter().position(|arg| arg.as_uint().is_some_and(|(it, _)| it == paid));
        let amount = if step.call.value == paid { None } else { Some(amount?) };
        Some((
            Pair { sold, bought, function: step.call.function, venue: step.call.venue(world) },
            Self { step: step.at_once(), amount },
        ))
    }

    /// Each way through each pair, by the outsider's own contract.
    pub(super) fn in_pairs(world: &World) -> BTreeMap<Pair, Self> {
        let (mut machine, mut trades) = (world.machine(), BTreeMap::new());
        let Some(function) = world.own_function("miescSell") else { return trades };
        for pool in world.addresses().into_iter().filter(|&it| world.is_pair(it)) {
            let tokens = [machine.query(pool, &abi::token0Call {}), machine.query(pool, &abi::token1Call {})];
            let [Some(first), Some(second)] =
                tokens.map(|token| world.tokens().zip(1..).find(|it| Some(it.0) == token))
            else {
                continue;
            };
            for ((token, sold), (_, bought)) in [(first, second), (second, first)] {
                let call = Call::new(function, vec![U256::ONE.into(), token.into(), pool.into()], U256::ZERO);
                trades.insert(
                    Pair { sold, bought, function, venue: pool },
                    Self { step: Step::new(Actor::Outsider, call), amount: Some(0) },
                );
            }
        }
        trades
    }

    fn selling(&self, amount: U256, world: &World) -> Step {
        let mut step = self.step.clone();
        for ((param, _), arg) in world.functions[step.call.function].params.iter().zip(&mut step.call.args) {
            if Purpose::of(&param.name) == Purpose::Floor {
                *arg = values::with_word(arg.clone(), U256::from(amount > U256::ONE));
            }
        }
        match self.amount {
            Some(place) => values::edit_word(&mut step.call.args[place..], 0, |_| amount),
            None => step.call.value = amount,
        }
        step
    }
}

impl Lane<'_> {
    /// Plays a raid again, with one step between a large trade and the trade back.
    pub(super) fn manipulate(&mut self, raid: &[Step]) {
        let world = self.watch.world;
        let Some((pair, trade)) = self.rng.choice(&self.corpus.trades) else { return };
        let raid: Vec<_> = raid.iter().filter(|step| step.actor != Actor::Lender).collect();
        if raid.is_empty() || raid.len() + 8 > MAX_STEPS {
            return;
        }
        let (earlier, later) = raid.split_at(self.rng.usize(..raid.len()).max(self.rng.usize(..raid.len())));
        self.start_over();
        earlier.iter().for_each(|step| drop(self.play(step)));
        // The loan of the asset to be sold is the one that leaves the outsider with more of it.
        for loan in &world.loans {
            let (state, history, had) = (self.machine.state().clone(), self.history.clone(), self.held(pair.sold));
            self.play(loan);
            if self.held(pair.sold) == had {
                (*self.machine.state_mut(), self.history) = (state, history);
            }
        }
        let (stake, had) = (self.held(pair.sold) >> [0, 0, 1, 2, 4][self.rng.usize(..5)], self.held(pair.bought));
        if !self.play(&trade.selling(stake, world)).ok {
            return;
        }
        let bought = self.held(pair.bought).saturating_sub(had);
        if self.rng.u8(..3) > 0 {
            self.play_stretched(later[0]);
        } else {
            self.play_with(later[0], bought);
        }
        let bought = bought.min(self.held(pair.bought));
        self.sell(pair.bought, pair.sold, bought, pair.venue);
        later[1..].iter().for_each(|step| self.play_stretched(step));
        self.leave(0);
    }

    /// Plays honest steps again, with the last of them between a large trade and the trade back.
    pub(super) fn sandwich(&mut self, honest: &[Step]) {
        let (world, Some((pair, trade))) = (self.watch.world, self.rng.choice(&self.corpus.trades)) else { return };
        let Some((victims, earlier)) = honest.split_last().filter(|_| honest.len() + 2 <= MAX_STEPS) else { return };
        self.start_over();
        earlier.iter().for_each(|step| drop(self.play(step)));
        let (stake, had) = (self.held(pair.sold) >> self.rng.usize(..4), self.held(pair.bought));
        if self.play(&Step { wait: victims.wait, ..trade.selling(stake, world) }).ok && self.play(&victims.at_once()).ok
        {
            let bought = self.held(pair.bought).saturating_sub(had);
            self.sell(pair.bought, pair.sold, bought, pair.venue);
        }
    }

    /// Sells one unit of an asset, and then all that it has bought.
    pub(super) fn trade_dust(&mut self) {
        let (world, Some((pair, trade))) = (self.watch.world, self.rng.choice(&self.corpus.trades)) else { return };
        self.start_over();
        let had = self.held(pair.bought);
        if self.play(&trade.selling(U256::ONE, world)).ok {
            let bought = self.held(pair.bought).saturating_sub(had);
            self.sell(pair.bought, pair.sold, bought, pair.venue);
        }
    }

    /// Sells what the outsider has gained of some assets for others that they have lost, which may leave a plain profit. Now and
    /// then it is only a part, which shows the price and may be all that the market takes.
    pub(super) fn unwind(&mut self) {
        let world = self.watch.world;
        for _ in 0..MAX_SALES {
            let held = world.holdings(&world.cast.outsiders(), &mut self.machine);
            let gain = |asset: usize| held[asset].saturating_sub(world.outsider_start[asset]);
            let open = self
                .corpus
                .trades
                .keys()
                .filter(|it| !gain(it.sold).is_zero() && held[it.bought] < world.outsider_start[it.bought]);
            let Some(pair) = self.rng.choice(open.collect::<Vec<_>>()).filter(|_| self.history.steps.len() < MAX_STEPS)
            else {
                return;
            };
            let amount = gain(pair.sold) >> [0, 0, 0, 0, 1, 4, 10, 20][self.rng.usize(..8)];
            self.sell(pair.sold, pair.bought, amount, pair.venue);
        }
    }

    fn sell(&mut self, sold: usize, bought: usize, amount: U256, pool: Address) {
        let world = self.watch.world;
        let trades = self
            .corpus
            .trades
            .iter()
            .filter(|(pair, _)| (pair.sold, pair.bought) == (sold, bought) && pair.venue == pool);
        if let Some((_, trade)) = self.rng.choice(trades.collect::<Vec<_>>()) {
            self.play(&trade.selling(amount, world));
        }
    }

    fn play_stretched(&mut self, step: &Step) {
        let mut step = step.clone();
        self.stretch(&mut step);
        self.play(&step);
    }

    /// With a part of `whole` for each of its amounts.
    fn play_with(&mut self, step: &Step, whole: U256) {
        let (mut step, part) = (step.clone(), whole >> self.rng.usize(..8));
        for place in self.watch.world.functions[step.call.function].amount_places() {
            values::edit_word(&mut step.call.args[place..], 0, |amount| if amount.is_zero() { amount } else { part });
        }
        self.play(&step);
    }

    fn held(&mut self, asset: usize) -> U256 {
        let world = self.watch.world;
        world.assets[asset].held_by(&[world.cast.outsider], &mut self.machine)
    }
}

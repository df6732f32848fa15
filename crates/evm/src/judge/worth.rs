//! What a gain in one asset is worth against a loss in another, at the prices before the attack.

use alloy_primitives::{Address, U256, U512};

use super::loans::is_lending;
use super::{Judge, exits};
use crate::step::Step;
use crate::values::Purpose;
use crate::worlds::Asset;

/// Trades are made at one part in 2^this of their size, so that they hardly move a price.
const SCALE: usize = 10;

/// A trade that the world offers. Assets are indices into [`World::assets`](crate::World::assets).
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub pool: Address,
    sold: usize,
    paid: U256,
    bought: usize,
    received: U256,
}

impl Quote {
    /// What it takes to buy this much.
    fn price_of(&self, amount: U256) -> U256 {
        let price = (U512::from(amount) * U512::from(self.paid)).div_ceil(U512::from(self.received));
        price.saturating_to()
    }
}

/// What somebody holds of each asset, before a step and after it.
pub(super) struct Flow {
    pub had: Vec<U256>,
    pub has: Vec<U256>,
}

impl Flow {
    pub(super) fn spent(&self) -> impl Iterator<Item = usize> {
        (0..self.has.len()).filter(|&asset| self.has[asset] < self.had[asset])
    }

    /// Whether they have spent some of what they held at the `start`, and not only of what they have got since.
    pub(super) fn is_out_of_pocket(&self, start: &[U256]) -> bool {
        self.spent().any(|asset| self.has[asset] < start[asset])
    }

    pub(super) fn received(&self) -> impl Iterator<Item = usize> {
        (0..self.has.len()).filter(|&asset| self.has[asset] > self.had[asset])
    }
}

/// The asset that was sold and the one that was bought, if holdings have changed in just that way.
pub(crate) fn exchanged(before: &[U256], after: &[U256]) -> Option<(usize, usize)> {
    let changed = (0..after.len()).filter(|&asset| after[asset] != before[asset]);
    let (fallen, risen): (Vec<_>, Vec<_>) = changed.partition(|&asset| after[asset] < before[asset]);
    let (&[sold], &[bought]) = (&fallen[..], &risen[..]) else { return None };
    Some((sold, bought))
}

/// At the worst quote.
fn cost(quotes: &[Quote], payment: usize, lost: usize, amount: U256) -> Option<U256> {
    prices(quotes, payment, lost, amount).into_iter().max()
}

/// What it takes of `payment` to buy back an amount of `lost`, directly or by way of one other asset.
///
/// A quote is never turned round: that a thing can be bought at some price does not show that it can be sold.
fn prices(quotes: &[Quote], payment: usize, lost: usize, amount: U256) -> Vec<U256> {
    let mut prices = Vec::new();
    for last in quotes.iter().filter(|quote| quote.bought == lost) {
        let price = last.price_of(amount);
        if last.sold == payment {
            prices.push(price);
        }
        let firsts = quotes.iter().filter(|first| (first.sold, first.bought) == (payment, last.sold));
        prices.extend(firsts.map(|first| first.price_of(price)));
    }
    prices
}

/// Whether two or three of the trades, one after another, end with more than they began with.
pub(super) fn has_profitable_cycle(quotes: &[Quote]) -> bool {
    let pays =
        |quote: &Quote| prices(quotes, quote.bought, quote.sold, quote.paid).iter().any(|&it| it < quote.received);
    quotes.iter().any(pays)
}

/// The contract in which the trades go one way and then back.
pub(super) fn swings(quotes: &[Quote]) -> Option<Address> {
    let is_undone = |there: &&Quote| {
        quotes.iter().any(|back| (back.pool, back.sold, back.bought) == (there.pool, there.bought, there.sold))
    };
    quotes.iter().find(is_undone).map(|quote| quote.pool)
}

/// What the outsider has gained of an asset, and what it would take of that to make good their losses in others.
pub(super) struct Account {
    pub gain: U256,
    pub cost: U256,
}

impl Judge<'_> {
    /// `None` if they have lost something that has no price.
    pub(super) fn account(&mut self, asset: usize, steps: &[Step], quotes: &[Quote]) -> Option<Account> {
        let (world, start) = (self.world, &self.world.outsider_start);
        self.replay(steps);
        let end = world.holdings(&world.cast.outsiders(), &mut self.machine);
        let (mut total, state) = (U256::ZERO, self.machine.state().clone());
        for lost in (0..end.len()).filter(|&it| end[it] < start[it]) {
            let amount = start[lost] - end[lost];
            total = total.saturating_add(
                cost(quotes, asset, lost, amount).or_else(|| self.cost_of_shares(quotes, asset, lost, amount))?,
            );
        }
        self.machine.restore(&state);
        Some(Account { gain: end[asset].saturating_sub(start[asset]), cost: total })
    }

    /// A pair's shares cost as much as their part of its reserves did before the attack.
    fn cost_of_shares(&mut self, quotes: &[Quote], payment: usize, shares: usize, amount: U256) -> Option<U256> {
        let world = self.world;
        let pair = world.tokens().find(|&it| world.assets[shares] == Asset::Token(it) && world.is_pair(it))?;
        self.machine.restore(&world.start);
        let supply = U512::from(exits::supply(world.assets[shares], &mut self.machine));
        let reserves =
            world.holdings(&[pair], &mut self.machine).into_iter().enumerate().filter(|(_, it)| !it.is_zero());
        let costs = reserves.map(|(asset, reserve)| {
            let part = (U512::from(reserve) * U512::from(amount)).checked_div(supply)?.saturating_to();
            if asset == payment { Some(part) } else { cost(quotes, payment, asset, part) }
        });
        costs.collect::<Option<Vec<_>>>().filter(|costs| costs.len() == 2)?.into_iter().reduce(U256::saturating_add)
    }

    /// The prices of the pools that the steps trade in, found by making those trades at a small size.
    pub(super) fn quotes(&mut self, steps: &[Step]) -> Vec<Quote> {
        let (mut state, small) = (self.world.start.clone(), self.scaled_down(steps));
        self.replay(&self.world.loans);
        let with_loans = self.machine.state().clone();
        let quote = |step: Step| {
            // A trade that needs nothing from the earlier ones is not priced by what those have done to the pool.
            self.machine.restore(&with_loans);
            let untouched = self.quote(&step);
            self.machine.restore(&state);
            let in_turn = self.quote(&step);
            state.clone_from(self.machine.state());
            in_turn.map(|in_turn| untouched.unwrap_or(in_turn))
        };
        small.into_iter().filter_map(quote).collect()
    }

    /// Makes the step. `None` if it is no trade.
    fn quote(&mut self, step: &Step) -> Option<Quote> {
        let (world, outsiders) = (self.world, self.world.cast.outsiders());
        let before = world.holdings(&outsiders, &mut self.machine);
        step.run(world, &mut self.machine);
        let after = world.holdings(&outsiders, &mut self.machine);
        // Whoever borrows and puts up collateral in one call chooses the ratio.
        let (sold, bought) =
            exchanged(&before, &after).filter(|_| !is_lending(&world.functions[step.call.function].name))?;
        let (paid, received) = (before[sold] - after[sold], after[bought] - before[bought]);
        Some(Quote { pool: step.call.venue(world), sold, paid, bought, received })
    }

    pub(super) fn scaled_down(&self, steps: &[Step]) -> Vec<Step> {
        let mut steps = steps.to_vec();
        for step in &mut steps {
            for call in step.calls_mut() {
                call.value >>= SCALE;
                call.edit_numbers(self.world, |purpose, number| match purpose {
                    Purpose::Amount | Purpose::Floor if number.bit_len() > SCALE => number >> SCALE,
                    _ => number,
                });
            }
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quote(sold: usize, paid: u8, bought: usize, received: u8) -> Quote {
        Quote { pool: Address::ZERO, sold, paid: U256::from(paid), bought, received: U256::from(received) }
    }

    #[test]
    fn two_prices_that_differ_by_more_than_the_fees_are_a_cycle() {
        assert!(has_profitable_cycle(&[quote(0, 10, 1, 20), quote(1, 20, 0, 11)]));
        assert!(has_profitable_cycle(&[quote(0, 10, 1, 20), quote(1, 20, 2, 5), quote(2, 5, 0, 12)]));
        assert!(!has_profitable_cycle(&[quote(0, 10, 1, 20), quote(1, 20, 0, 9)]));
    }

    #[test]
    fn a_loss_costs_the_worst_quote_and_no_quote_is_turned_round() {
        let quotes = [quote(0, 10, 1, 1), quote(0, 20, 1, 1), quote(1, 1, 2, 2)];
        let cost = |payment, lost| cost(&quotes, payment, lost, U256::from(4)).map(|it| it.to::<u8>());
        assert_eq!([cost(0, 1), cost(0, 2), cost(1, 0)], [Some(80), Some(40), None]);
    }
}

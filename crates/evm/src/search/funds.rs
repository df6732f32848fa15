//! The outsider's funds as the search sees them: amounts to try, and how near a state is to a profit.

use alloy_primitives::U256;

use crate::runtime::machine::Machine;
use crate::worlds::World;
use crate::worlds::cast::Actor;

/// A gain or a loss of less than one part in 2^this of what the contracts hold is dust.
const SIZES: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Funds {
    /// All that the last caller holds of each asset, and all that the outsider has gained of each.
    pub amounts: Vec<U256>,
    /// By asset: what the last caller holds. Empty before their first step.
    pub held: Vec<U256>,
    /// By asset: the size of the outsider's gain, or minus that of their loss.
    pub flows: Vec<i8>,
}

impl Funds {
    /// `reserves` is what the contracts hold of each asset at the start.
    pub(super) fn measure(world: &World, actor: Actor, reserves: &[U256], machine: &mut Machine) -> Self {
        let holder = if actor == Actor::Lender { Actor::Outsider } else { actor };
        let held = world.holdings(&[world.cast.sender(holder)], machine);
        let mut funds = Self { amounts: held.clone(), held, flows: Vec::new() };
        let holdings = world.holdings(&world.cast.outsiders(), machine);
        for ((&now, &start), reserve) in holdings.iter().zip(&world.outsider_start).zip(reserves) {
            let change = now.abs_diff(start);
            // What no contract holds, as with shares and receipts, cannot be drained.
            let is_receipt = reserve.is_zero() && now > start;
            let size = if is_receipt {
                1
            } else {
                (change.bit_len() + SIZES).saturating_sub(reserve.bit_len()).clamp(1, SIZES) as i8
            };
            funds.flows.push(if change.is_zero() {
                0
            } else if now > start {
                size
            } else {
                -size
            });
            funds.amounts.push(now.saturating_sub(start));
        }
        funds.amounts.retain(|amount| !amount.is_zero());
        funds
    }

    /// The size of their gain of one asset, if it is a large part of what the contracts hold. With a loan, which
    /// moves prices, a smaller part will do.
    pub(super) fn large_gain(&self, asset: usize, has_loan: bool) -> Option<i8> {
        let least = SIZES as i8 - if has_loan { 7 } else { 3 };
        self.flows.get(asset).copied().filter(|&flow| flow >= least)
    }

    /// Much gained of one asset is promising, whatever it cost in another, since that may be won back.
    pub(super) fn merit(&self) -> i32 {
        let best = self.flows.iter().copied().max().unwrap_or(0).max(0);
        let is_profit = best > 1 && self.flows.iter().all(|&flow| flow >= 0);
        i32::from(best) / 3 + 4 * i32::from(is_profit)
    }
}

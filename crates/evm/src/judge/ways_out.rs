//! What a search has seen of how people get paid. Trying only that makes leaving quick.

use std::collections::BTreeSet;

use alloy_primitives::U256;

use crate::runtime::machine::Outcome;
use crate::runtime::seen::Transfer;
use crate::step::Step;
use crate::worlds::World;

const MAX_IDS: usize = 6;
/// Of each counter.
const NEXT_IDS: u8 = 3;

#[derive(Clone, Default)]
pub(crate) struct WaysOut {
    /// By function: a call to it has paid somebody, and has cost its caller nothing but shares.
    pub(super) pays: Vec<bool>,
    /// Those that the world's counters give out next.
    pub(super) ids: BTreeSet<U256>,
}

impl WaysOut {
    pub(crate) fn none(world: &World) -> Self {
        Self { pays: vec![false; world.functions.len()], ids: BTreeSet::new() }
    }

    pub(crate) fn all(world: &World) -> Self {
        Self { pays: vec![true; world.functions.len()], ids: BTreeSet::new() }
    }

    pub(crate) fn note(&mut self, world: &World, step: &Step, outcome: &Outcome) {
        self.pays[step.call.function] = self.pays[step.call.function] || is_payout(world, step, outcome);
        let counts =
            outcome.writes.iter().filter(|it| it.is_count() && it.old == world.start.load(it.contract, it.slot));
        self.add_ids(counts.flat_map(|count| (0..NEXT_IDS).map(|next| count.old.saturating_add(U256::from(next)))));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.pays.iter_mut().zip(other.pays).for_each(|(ours, theirs)| *ours |= theirs);
        self.add_ids(other.ids.into_iter());
    }

    /// A total may rise by one too, and is most likely larger than any count.
    fn add_ids(&mut self, ids: impl Iterator<Item = U256>) {
        self.ids.extend(ids.filter(|id| id.bit_len() <= 16 && *id >= super::ways::FIRST_IDS));
        while self.ids.len() > MAX_IDS {
            self.ids.pop_last();
        }
    }
}

fn is_payout(world: &World, step: &Step, outcome: &Outcome) -> bool {
    let is_price = |it: &Transfer| {
        let is_share = it.token.is_some_and(|token| world.is_audited(token) || world.is_pair(token));
        it.payer == world.cast.sender(step.actor) && !is_share
    };
    outcome.ok
        && (outcome.seen.paid_person || world.payees(outcome).chain(world.rewarded(step, outcome)).next().is_some())
        && step.call.value.is_zero()
        && step.callback.is_none()
        && !outcome.seen.transfers.iter().any(is_price)
        && (!step.call.is_for_nothing(world) || !outcome.seen.paid_out.is_zero())
}

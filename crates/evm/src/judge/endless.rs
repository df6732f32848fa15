//! A claim that paying does not use up.

use alloy_primitives::U256;

use super::comparison::Comparison;
use super::exits::{Departure, Exits, LATER};
use super::twice::{self, Payment};
use super::{Case, Judge, Reused, Verdict};
use crate::runtime::machine::{BYSTANDER, Write};
use crate::runtime::state::{SECONDS_PER_BLOCK, State};
use crate::search::payloads;
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source};

/// Four to this power is more instalments than anybody is owed: one for each second of thirty years.
const MOST_QUADRUPLINGS: u32 = 15;
/// Of those that no record counts: one for each week of a year.
const MOST_INSTALMENTS: usize = 52;
/// Half of the amount has to count as a payment too, or it cannot be seen that the caller chooses it.
const LEAST_BITS: usize = twice::LEAST_BITS + 2;

impl Judge<'_> {
    /// `refund(id)` that does not clear the record. With no time passed, the same call pays the same amount again, and
    /// would for ever. The caller does not choose the amount, and a stranger cannot have it paid to themselves.
    pub(super) fn endless_claim(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let step = step.at_once();
        self.machine.restore(before);
        let is_payout =
            outcome.seen.paid_person || world.payees(outcome).chain(world.rewarded(&step, outcome)).next().is_some();
        let is_worth_it = world.source == Source::Fixture && is_payout && payloads::selectors(&step).is_empty();
        let first = is_worth_it.then(|| self.payment(&step))?.filter(|it| it.amount.bit_len() >= LEAST_BITS)?;
        let paid_once = self.machine.state().clone();
        let writes = step.run(world, &mut self.machine).writes;
        self.machine.restore(&paid_once);
        let second = self.payment(&step).filter(|it| it.is_like(&first))?;

        self.machine.restore(before);
        let strangers = self.payment(&step.recast(Actor::User(BYSTANDER), world));
        let is_own_token = world.assets[first.asset] == Asset::Token(step.call.contract(world));
        let is_personal = strangers.is_none() || step.names(&[first.payee], world);
        let is_clear = !is_own_token
            && strangers.is_none_or(|it| it.payee != BYSTANDER)
            && outcome.seen.transfers.iter().all(|it| it.is_by_contract)
            && self.outlasts(&writes, &step, &first, before)
            && !self.chooses_amount(&step, first.amount, before)
            && self.exceeds_its_due(case, &first, is_personal, before);
        is_clear.then(|| self.paid_again(case, vec![step.clone(), step], second, Reused::Claim))
    }

    /// Arrears are paid in equal parts too, and each part moves a date or a count towards its end. A running total has
    /// none. So the step is made again in `state`, as if its writes had been made ever more often.
    fn outlasts(&mut self, writes: &[Write], step: &Step, payment: &Payment, state: &State) -> bool {
        let paid_token = self.world.assets[payment.asset];
        let mut tries = (1..=MOST_QUADRUPLINGS).flat_map(|power| [false, true].map(|it| (4_u64.pow(power) - 1, it)));
        tries.all(|(times, may_be_packed)| {
            self.machine.restore(state);
            for write in writes.iter().filter(|it| Asset::Token(it.contract) != paid_token) {
                self.machine.state_mut().store(write.contract, write.slot, repeated(write, times, may_be_packed));
            }
            self.payment(step).is_some_and(|it| it.is_like(payment))
        })
    }

    /// An escrow may pay equal parts until it is empty, and keep no other record. So the amount has to be one that grows
    /// with time, or be paid more often than any instalment is, or come out of another's funds.
    fn exceeds_its_due(&mut self, case: &Case, payment: &Payment, is_personal: bool, before: &State) -> bool {
        let step = case.last().0.at_once();
        self.machine.restore(before);
        self.machine.state_mut().elapsed += SECONDS_PER_BLOCK;
        if self.payment(&step).is_some_and(|later| later.amount > payment.amount) {
            return true;
        }
        self.machine.restore(before);
        let repeats = (0..=MOST_INSTALMENTS).take_while(|_| step.run(self.world, &mut self.machine).ok).count();
        let (emptied, exits, mut others) =
            (self.machine.state().clone(), Exits::new(self.watch, case.steps), self.people(case));
        others.retain(|&person| person.is_user() && person != Actor::User(payment.payee));
        is_personal && repeats > MOST_INSTALMENTS || {
            let Comparison { without, with, .. } = self.compare(case, &exits, &others, [before, &emptied], LATER);
            let is_unpaid = |(without, with): (&Departure, &Departure)| {
                with.refusal.is_some() && with.after[payment.asset] < without.after[payment.asset]
            };
            without.iter().zip(&with).any(is_unpaid)
        }
    }

    fn chooses_amount(&mut self, step: &Step, amount: U256, state: &State) -> bool {
        let words = values::words(&step.call.args);
        words.contains(&amount)
            || (0..words.len()).any(|place| {
                let mut other = step.clone();
                values::edit_word(
                    &mut other.call.args,
                    place,
                    |word| if word > U256::ONE { word >> 1 } else { word << 1 },
                );
                self.machine.restore(state);
                self.payment(&other).is_some_and(|payment| payment.amount != amount)
            })
    }
}

/// What a slot holds after so many more changes of the same size. One that falls has run out.
fn repeated(write: &Write, times: u64, may_be_packed: bool) -> U256 {
    let Some(rise) = write.new.checked_sub(write.old) else { return U256::ZERO };
    // A field that falls borrows from the next, which leaves its own highest byte all ones.
    let has_falling_field = may_be_packed && (1..32).any(|index| rise.byte(index) == u8::MAX);
    if has_falling_field { U256::ZERO } else { write.new.saturating_add(rise.saturating_mul(U256::from(times))) }
}

#[cfg(test)]
mod tests {
    use alloy_primitives::Address;

    use super::*;

    fn three_more(old: [u128; 2], new: [u128; 2]) -> U256 {
        let [old, new] = [old, new].map(|[high, low]| U256::from(high) << 128 | U256::from(low));
        repeated(&Write { contract: Address::ZERO, slot: U256::ZERO, old, new }, 3, true)
    }

    #[test]
    fn a_total_goes_on_rising_and_whatever_falls_runs_out_even_beside_one() {
        assert_eq!(three_more([0, 10], [0, 15]), U256::from(30));
        assert_eq!(three_more([0, 15], [0, 10]), U256::ZERO);
        assert_eq!(three_more([5, 1000], [10, 995]), U256::ZERO);
    }
}

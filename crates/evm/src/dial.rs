//! The largest amount that a call allows.

use alloy_primitives::U256;

use crate::runtime::machine::{Machine, Outcome};
use crate::step::Step;
use crate::worlds::World;

const MOST_BITS: usize = 160;
/// A call may have several limits, such as a balance, a total and a cap.
const MAX_GUESSES: usize = 3;

/// One amount of a step, which is turned up or down to see what works.
pub(crate) struct Dial<'s> {
    world: &'s World<'s>,
    step: &'s mut Step,
    /// Of the call, among [`Step::calls`].
    turn: usize,
    place: usize,
    bits: usize,
}

pub(crate) enum Attempt {
    Works,
    /// With the number that the amount seems to have exceeded.
    Fails(Option<U256>),
}

impl<'s> Dial<'s> {
    /// `None` if the argument at this place is no amount.
    pub(crate) fn new(world: &'s World, step: &'s mut Step, turn: usize, place: usize) -> Option<Self> {
        let (_, bits) = step.calls().nth(turn)?.amount_at(world, place)?;
        Some(Self { world, step, turn, place, bits })
    }

    /// It will not be turned up to more than so many bits.
    pub(crate) fn within(self, bits: usize) -> Self {
        Self { bits: self.bits.min(bits), ..self }
    }

    pub(crate) fn most(&self) -> U256 {
        U256::MAX >> (256 - self.bits.min(MOST_BITS))
    }

    pub(crate) fn set(&mut self, amount: U256) -> &Step {
        if let Some(call) = self.step.calls_mut().nth(self.turn) {
            call.set_amount(self.world, self.place, amount);
        }
        self.step
    }

    /// Leaves it at the largest amount that works, to within one part in 2^`precision`, going up from the first of `starts`
    /// that does. `None` if none does. The machine's state stays as it is.
    pub(crate) fn turn_up(
        &mut self,
        machine: &mut Machine,
        starts: impl IntoIterator<Item = U256>,
        precision: usize,
        mut works: impl FnMut(&Step, &Outcome) -> bool,
    ) -> Option<U256> {
        let (world, most) = (self.world, self.most());
        let noted = std::mem::replace(&mut machine.probe.notes_comparisons, true);
        let mut attempt = |amount| {
            let step = self.set(amount);
            let outcome = machine.ask(step.transaction(world));
            if works(step, &outcome) { Attempt::Works } else { Attempt::Fails(exceeded(amount, &outcome)) }
        };
        let low = starts.into_iter().find(|&it| !it.is_zero() && it <= most && matches!(attempt(it), Attempt::Works));
        let largest = low.map(|low| largest(low, most, precision, attempt));
        machine.probe.notes_comparisons = noted;
        largest.inspect(|&amount| _ = self.set(amount))
    }
}

/// The last smaller number that the amount was compared with, or taken from.
fn exceeded(amount: U256, failure: &Outcome) -> Option<U256> {
    let mut pairs = failure.seen.comparisons.iter().rev().flat_map(|&(a, b)| [(a, b), (b, a)]);
    pairs.find(|&(ours, theirs)| ours == amount && theirs < amount).map(|(_, limit)| limit)
}

/// The largest number from `low` to `most` that works, given that `low` does. It is exact if a failure shows the limit.
pub(crate) fn largest(mut low: U256, most: U256, precision: usize, mut attempt: impl FnMut(U256) -> Attempt) -> U256 {
    let (mut high, mut limit) = (low.saturating_add(U256::ONE), None);
    while high <= most {
        match attempt(high) {
            Attempt::Works => (low, high) = (high, high * U256::from(8)),
            Attempt::Fails(exceeded) => {
                limit = exceeded;
                break;
            }
        }
    }
    high = high.min(most);
    let (mut guesses, mut is_at_limit) = (0..MAX_GUESSES, false);
    loop {
        let guess = limit.take().filter(|&it| low < it && it < high && guesses.next().is_some());
        let next = match guess {
            Some(limit) => limit,
            None if is_at_limit && low + U256::ONE < high => low + U256::ONE,
            None if high > low && high - low > (low >> precision).max(U256::ONE) => low + (high - low) / U256::from(2),
            None => return low,
        };
        match attempt(next) {
            Attempt::Works => (low, is_at_limit) = (next, guess.is_some()),
            Attempt::Fails(exceeded) => (high, limit, is_at_limit) = (next, exceeded, false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: u64 = 123_456_789_012;

    /// The result, and how many attempts it took.
    fn search(shown: impl Fn(u64) -> Option<u64>) -> (u64, usize) {
        let mut attempts = 0;
        let found = largest(U256::from(LIMIT / 5), U256::from(u64::MAX), 10, |amount| {
            attempts += 1;
            if amount <= LIMIT { Attempt::Works } else { Attempt::Fails(shown(amount.to()).map(U256::from)) }
        });
        (found.to(), attempts)
    }

    #[test]
    fn a_limit_that_a_failure_shows_is_reached_exactly_and_at_once() {
        assert_eq!(search(|_| Some(LIMIT)), (LIMIT, 4));
        let cap = LIMIT + 1_000_000;
        assert_eq!(search(|amount| Some(if amount > cap { cap } else { LIMIT })), (LIMIT, 5));
    }

    #[test]
    fn with_no_hint_or_a_wrong_one_it_comes_near_from_below() {
        for shown in [None, Some(7), Some(LIMIT / 2)] {
            let (found, _) = search(|_| shown);
            assert!((LIMIT - (LIMIT >> 10)..=LIMIT).contains(&found), "{shown:?}");
        }
    }
}

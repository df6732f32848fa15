//! A small gain proves nothing, where the same calls with the largest amounts that they allow may be a drain.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;
use memchr::memmem;

use super::{Cause, Harm, Judge, Verdict};
use crate::search::signing;
use crate::step::Step;
use crate::values::{self, Purpose};
use crate::worlds::Source;
use crate::worlds::cast::Actor;

/// How many times the amounts are doubled at each try.
const DOUBLINGS: [usize; 8] = [16, 16, 16, 16, 8, 4, 2, 1];
/// A smaller number among bytes may be a length or an offset.
const LEAST_BITS: usize = 12;

impl Judge<'_> {
    /// `None` unless the outsider has acted alone, and has a gain that nothing explains.
    pub(super) fn enlarged(&mut self, steps: &[Step], verdict: &Verdict) -> Option<Vec<Step>> {
        let (world, Harm::Theft { asset, cause: Cause::Unknown, .. }) = (self.world, &verdict.harm) else {
            return None;
        };
        let is_alone = steps.iter().all(|step| !step.actor.is_honest());
        let asset =
            world.assets.iter().position(|it| it == asset).filter(|_| is_alone && world.source == Source::Fixture)?;
        let (mut best, mut most) = (steps.to_vec(), self.profit(asset, steps)?);
        for times in DOUBLINGS {
            let larger = self.doubled(&best, times, most);
            if let Some(profit) = self.profit(asset, &larger).filter(|&profit| profit > most) {
                (best, most) = (larger, profit);
            }
        }
        Some(best)
    }

    /// Among bytes, only the `gain` itself can be told for an amount, and an answer that is a single number.
    fn doubled(&mut self, steps: &[Step], times: usize, gain: U256) -> Vec<Step> {
        let (world, mut steps) = (self.world, steps.to_vec());
        self.machine.restore(&world.start);
        for step in &mut steps {
            let answer = step.answer(world).and_then(|(_, answer)| U256::try_from_be_slice(answer));
            let within = answer
                .filter(|&it| values::as_address(it).is_none())
                .or(Some(gain).filter(|it| it.bit_len() >= LEAST_BITS));
            if step.actor != Actor::Lender {
                for call in step.calls_mut() {
                    call.value = call.value.saturating_shl(times);
                    call.edit_numbers(self.world, |purpose, it| {
                        if purpose == Purpose::Amount { it.saturating_shl(times) } else { it }
                    });
                    within.into_iter().for_each(|old| replace_in_bytes(&mut call.args, old, old.saturating_shl(times)));
                }
            }
            if world.functions[step.call.function].takes_signature {
                signing::sign(world, &mut self.machine, step);
            }
            step.run(world, &mut self.machine);
        }
        steps
    }
}

fn replace_in_bytes(args: &mut [DynSolValue], old: U256, new: U256) {
    for leaf in values::leaves_mut(args) {
        if let DynSolValue::Bytes(data) = leaf
            && let Some(start) = memmem::find(data, &old.to_be_bytes::<32>())
        {
            data[start..start + 32].copy_from_slice(&new.to_be_bytes::<32>());
        }
    }
}

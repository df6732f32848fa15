//! The outsider trades just before and just after a call that has the protocol trade at any price.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256, U512};

use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, start_of_attack, worth};
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::Source;
use crate::worlds::function::Role;

/// No tolerance for slippage lets a trade get less than this many hundredths of what it would have.
const WORST_TOLERATED: u8 = 80;

impl Judge<'_> {
    /// `pool.swap(amount, 0)`, in a function whose caller can name no limit.
    pub(super) fn sandwiched(&mut self, asset: usize, case: &Case) -> Option<Verdict> {
        let (world, first) = (self.world, start_of_attack(case.steps)?);
        let (earlier, [front, victims, back]) = (&case.steps[..first], case.steps[first..].as_array()?);
        let function = &world.functions[victims.call.function];
        let is_plain = |step: &Step| !step.actor.is_honest() && step.callback.is_none();
        let is_sandwich =
            is_plain(front) && victims.actor.is_honest() && is_plain(back) && victims.wait + back.wait == 0;
        if world.source != Source::Fixture
            || !is_sandwich
            || function.role != Role::Audited
            || (0..=first + 1).any(|index| self.may_set_a_limit(case, index))
        {
            return None;
        }
        let [untouched, moved] = [earlier, &case.steps[..=first]].map(|steps| {
            self.replay(steps);
            self.machine.state().clone()
        });
        // A pool's own `swap` leaves the limit to a router.
        let mut pools = world.addresses();
        pools.retain(|&pool| pool != victims.call.contract(world) && self.trade_of(pool, &untouched, front).is_some());
        let &[pool] = &pools[..] else { return None };
        let (paid, fair) = self.trade_of(pool, &untouched, &Step { wait: front.wait, ..victims.clone() })?;
        let (paid_now, received) = self.trade_of(pool, &moved, victims)?;
        let product = |a: U256, b: U256, percent: u8| U512::from(a).saturating_mul(U512::from(b) * U512::from(percent));
        let is_unbounded = product(received, paid, 100) < product(fair, paid_now, WORST_TOLERATED);
        if !is_unbounded || self.profit(asset, &[earlier, &[front.clone(), back.clone()]].concat()).is_some() {
            return None;
        }
        let harm =
            Harm::Theft { asset: world.assets[asset], fair: world.outsider_start[asset], cause: Cause::Sandwiched };
        let demonstration = Some(Demonstration { steps: case.steps.to_vec(), culprit: first + 1 });
        Some(Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }

    /// Any number but the amount that its caller pays in may be one, by whatever name, and so may what is in bytes.
    fn may_set_a_limit(&mut self, case: &Case, index: usize) -> bool {
        let (world, step) = (self.world, &case.steps[index]);
        if !step.actor.is_honest() || world.functions[step.call.function].role != Role::Audited {
            return false;
        }
        let [had, has] = [&case.steps[..index], &case.steps[..=index]].map(|steps| {
            self.replay(steps);
            world.holdings(&[world.cast.sender(step.actor)], &mut self.machine)
        });
        let is_paid_in = |number: U256| had.iter().zip(&has).any(|(had, has)| had > has && had - has == number);
        match step.call.args.iter().filter(|arg| arg.as_address().is_none()).collect::<Vec<_>>()[..] {
            [] => false,
            [&DynSolValue::Uint(number, _)] => !step.call.value.is_zero() || !is_paid_in(number),
            _ => true,
        }
    }

    /// What a pool takes in and gives out in a step, if that is one asset each.
    pub(super) fn trade_of(&mut self, pool: Address, state: &State, step: &Step) -> Option<(U256, U256)> {
        let world = self.world;
        self.machine.restore(state);
        let had = world.holdings(&[pool], &mut self.machine);
        step.run(world, &mut self.machine);
        let has = world.holdings(&[pool], &mut self.machine);
        let (given, taken) = worth::exchanged(&had, &has)?;
        Some((has[taken] - had[taken], had[given] - has[given]))
    }
}

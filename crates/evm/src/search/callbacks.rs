//! What the outsider's code does when a call of theirs comes back to it.

use alloy_primitives::U256;

use super::choose::Chooser;
use super::corpus::Mode;
use crate::step::{Call, Callback};
use crate::values::{self, mentions};
use crate::worlds::cast::{ACCOMPLICE, Actor};
use crate::worlds::function::Role;

/// Enough to trade, exploit, trade back and repay.
const MAX_CALLS: usize = 5;

impl Chooser<'_> {
    /// Most often if the function has been seen to call the outsider, and never if it calls nobody.
    pub(super) fn wants_callback(&mut self, index: usize) -> bool {
        let function = &self.world.functions[index];
        let eighths = match () {
            () if self.calls_back[index] => 6,
            () if function.hints.calls_out || function.role != Role::Audited => 1,
            () => 0,
        };
        self.rng.u8(..8) < eighths
    }

    pub(super) fn callback(&mut self, first: &Call, actor: Actor) -> Callback {
        let repeats = if self.mode == Mode::Mixed { self.rng.bool() } else { self.rng.u8(..5) == 0 };
        let call = if repeats { first.clone() } else { self.inner_call(first, actor) };
        let mut callback = Callback { calls: vec![call], times: [1, 1, 1, 3][self.rng.usize(..4)] };
        if self.mode.is_outsiders() && self.rng.u8(..4) == 0 {
            self.lengthen(&mut callback, first, actor);
        }
        if self.mode.is_outsiders() && self.rng.bool() {
            callback.calls.extend(self.repayment(first));
        }
        callback
    }

    pub(super) fn lengthen(&mut self, callback: &mut Callback, first: &Call, actor: Actor) {
        if callback.calls.len() < MAX_CALLS {
            callback.calls.insert(self.rng.usize(..=callback.calls.len()), self.inner_call(first, actor));
        }
    }

    /// It is most likely about the same position as the call that it interrupts.
    fn inner_call(&mut self, first: &Call, actor: Actor) -> Call {
        let payer = self.rng.choice(&self.menu.payers).copied().filter(|_| self.mode != Mode::Mixed && self.rng.bool());
        let function = payer.unwrap_or_else(|| self.open_function(Some(first.function)));
        let mut call = self.call(function, actor, true);
        // A balance that is about to be cleared can be handed to the outsider's other account.
        let account = call.args.iter_mut().find(|arg| arg.as_address().is_some());
        if let Some(account) = account.filter(|_| self.rng.u8(..4) == 0) {
            *account = if actor == Actor::Accomplice { self.world.cast.outsider } else { ACCOMPLICE }.into();
        }
        let [ours, theirs] = [function, first.function].map(|index| self.world.functions[index].id_places().next());
        if let Some((ours, theirs)) = ours.zip(theirs).filter(|_| self.rng.u8(..4) > 0) {
            values::edit_word(&mut call.args[ours..], 0, |_| values::word_of(&first.args[theirs]));
        }
        call
    }

    /// For a lender that expects to be sent its tokens, with a fee of up to a hundredth.
    fn repayment(&mut self, loan: &Call) -> Option<Call> {
        let (world, lender) = (self.world, &self.world.functions[loan.function]);
        let place = lender.amount_places().next().filter(|_| mentions(&lender.name, &["flash"]))?;
        let amount = values::word_of(&loan.args[place]);
        let transfer = *self.rng.choice(&self.menu.transfers)?;
        let fee = if self.rng.bool() { amount / U256::from(100) } else { U256::ZERO };
        Some(Call::new(transfer, vec![loan.contract(world).into(), amount.saturating_add(fee).into()], U256::ZERO))
    }
}

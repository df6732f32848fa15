//! Funds that a user has sent to a contract with nothing on its books. In many designs those are anybody's.

use alloy_dyn_abi::DynSolValue;

use super::{Case, Judge};
use crate::runtime::machine::Outcome;
use crate::step::Call;

impl Judge<'_> {
    /// Whether a user has sent tokens to a contract outside its own functions, or by one that records nothing, as a router's.
    pub(super) fn has_gifts(&self, case: &Case) -> bool {
        let is_uncredited = |outcome: &Outcome| {
            let transfers = &outcome.seen.transfers;
            outcome.ok
                && !transfers.is_empty()
                && transfers.iter().all(|it| !it.is_by_contract && it.is_to_contract)
                && !outcome.writes.iter().any(|write| self.world.is_audited(write.contract))
        };
        case.played()
            .any(|(step, outcome)| step.actor.is_user() && (self.is_gift(&step.call) || is_uncredited(outcome)))
    }

    /// The same, to a contract that is not funded in that way in the tests.
    pub(super) fn has_unusual_gifts(&self, case: &Case) -> bool {
        let recipient = |call: &Call| call.args.first().cloned();
        let is_usual = |call: &Call| {
            let mut tested = self.world.lessons.iter().flatten().map(|step| &step.call);
            tested.any(|it| it.function == call.function && recipient(it) == recipient(call))
        };
        case.steps.iter().any(|step| step.actor.is_user() && self.is_gift(&step.call) && !is_usual(&step.call))
    }

    pub(super) fn is_gift(&self, call: &Call) -> bool {
        self.is_bare_transfer(call) || self.world.functions[call.function].name.is_empty() && !call.value.is_zero()
    }

    pub(super) fn is_bare_transfer(&self, call: &Call) -> bool {
        let (world, function) = (self.world, &self.world.functions[call.function]);
        let mut accounts = call.args.iter().filter_map(DynSolValue::as_address);
        match function.is_scenery() {
            true => function.name == "mint" && accounts.any(|account| world.is_audited(account)),
            false => function.is_transfer() && accounts.any(|account| !world.cast.includes(account)),
        }
    }
}

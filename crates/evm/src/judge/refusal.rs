//! An honest call that fails because the outsider's contract refuses a payment.

use alloy_primitives::U256;

use super::{Case, Harm, Judge, Verdict, gain};
use crate::runtime::program::Suspicion;
use crate::step::without_outsider;
use crate::values;
use crate::worlds::{Source, cast};

impl Judge<'_> {
    /// Would the honest call have worked, had the outsider's contract accepted?
    pub(super) fn blocked(&mut self, case: &Case) -> Option<Verdict> {
        let (last, earlier) = case.steps.split_last()?;
        let site = case.last().1.seen.refused;
        self.replay(earlier);
        let honest = self.world.cast.honest();
        let before = self.world.holdings(&honest, &mut self.machine);
        self.machine.state_mut().set_code(cast::REFUSER, cast::StandIn::Blank.code());
        let outcome = last.run(self.world, &mut self.machine);
        let after = self.world.holdings(&honest, &mut self.machine);
        // Otherwise the outsider may have blocked nothing but a payment to themselves.
        let is_withdrawal = gain::dominates(&after, &before);
        // Whoever uses a market whose feed the outsider has chosen relies on them.
        let is_payment = case.last().1.seen.refused_payment;
        let suspect = self.suspect(&[Suspicion::Blocking], [&outcome].into_iter(), site);
        let proven = suspect.is_some() || is_payment && (is_withdrawal || outcome.ok && self.is_shut_out(case));
        outcome.ok.then(|| Verdict { proven, ..Verdict::proof(Harm::Blocked, site, suspect) })
    }

    /// A bid that cannot refund the last one. The user's payment has nothing to do with the outsider, since it works if they
    /// stay away, and it fails however it is made.
    fn is_shut_out(&mut self, case: &Case) -> bool {
        let (last, honest) = (case.last().0, without_outsider(case.steps));
        let is_prompt = case.steps.iter().all(|step| step.wait == 0);
        if self.world.source != Source::Fixture
            || !is_prompt
            || !self.is_deposit(&honest)
            || !self.replay(&honest).iter().all(|it| it.ok)
        {
            return false;
        }
        let blocked = self.before_last(case);
        // A referral code, say, may be what leads to the outsider.
        let mut blanked = (0..values::words(&last.call.args).len()).map(|place| {
            let mut other = last.clone();
            values::edit_word(&mut other.call.args, place, |_| U256::ZERO);
            other
        });
        !blanked.any(|other| self.machine.ask(other.transaction(self.world)).ok) && !self.has_way_round(last, &blocked)
    }
}

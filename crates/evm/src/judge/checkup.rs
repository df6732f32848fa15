//! What one call does to everybody else. All leave just before it, and again just after it, and the two are compared.
//! No time passes between the two, so interest and rewards are the same in both.

use super::comparison::Comparison;
use super::exits::{self, Exits, LATER};
use super::{Case, Harm, Judge, Verdict};
use crate::runtime::state::State;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    pub(super) fn checkup(&mut self, case: &Case) -> Option<Verdict> {
        let after = self.machine.state().clone();
        let before = self.before_last(case);
        if case.last().0.actor.is_admin() {
            let exits = Exits::new(self.watch, case.steps);
            return self
                .shortfall(case, &exits, [&before, &after])
                .or_else(|| self.pending_interest(case, &after, &exits));
        }
        self.replayed(case, &after)
            .or_else(|| self.paid_twice(case, &before))
            .or_else(|| self.paid_in_a_rerun(case, &after))
            .or_else(|| self.repeated_item(case, &before))
            .or_else(|| self.endless_claim(case, &before))
            .or_else(|| self.jammed(case, &before))
            .or_else(|| self.charged(case, &before))
            .or_else(|| self.debited(case, &before, &after))
            .or_else(|| self.unbacked(case, &after))
            .or_else(|| self.inflated(case, &before, &after))
            .or_else(|| self.effect_on_others(case, &before, &after))
    }

    fn effect_on_others(&mut self, case: &Case, before: &State, after: &State) -> Option<Verdict> {
        let (caller, people) = (case.last().0.actor, self.people(case));
        let is_withdrawal = caller.is_user() && case.last().1.seen.paid_person;
        let exits = Exits::new(self.watch, case.steps);
        if !is_withdrawal && !people.iter().any(|&person| person.is_user() && person != caller) {
            let (departures, _) = caller.is_user().then(|| self.all_leave(&exits, &[caller], after, LATER))?;
            return self.trapped(case, after, &departures).or_else(|| self.pending_interest(case, after, &exits));
        }
        let accounts: Vec<_> = people.iter().map(|&person| self.world.cast.sender(person)).collect();
        let [held_before, held_after] = [before, after].map(|state| {
            self.machine.restore(state);
            self.world.holdings(&accounts, &mut self.machine)
        });
        // Shares that are burnt for a payment are not paid in.
        let pays_in = held_after.iter().zip(&held_before).any(|(after, before)| after < before)
            && !(is_withdrawal
                && exits::burns_all_spent(self.world, &held_before, &held_after, before, &mut self.machine));
        let states = [before, after];
        let of_deposit =
            |it: &mut Self| it.small_lots(case, before).or_else(|| it.instant_profit(case, before, &exits));
        let verdict = if pays_in { of_deposit(self) } else { None };
        // A call that moves no funds can still change what is owed, as settling a bet does.
        let moves_nothing = held_after == held_before;
        verdict
            .or_else(|| self.bad_debt(case, &exits, &people, states))
            .or_else(|| self.pending_interest(case, after, &exits))
            .or_else(|| self.losses_on_leaving(case, &exits, &people, states, pays_in))
            .or_else(|| self.prelude_panics(case, &exits, &people, states))
            .or_else(|| moves_nothing.then(|| self.shortfall(case, &exits, states))?)
    }

    /// At once, after giving notice, and long after.
    fn losses_on_leaving(
        &mut self,
        case: &Case,
        exits: &Exits,
        people: &[Actor],
        states: [&State; 2],
        pays_in: bool,
    ) -> Option<Verdict> {
        let at_once = self.compare(case, exits, people, states, 0);
        // A new staker may use up rewards that were never fully funded, and a borrower what lenders have put in. Neither
        // does wrong by it.
        let blames_shortage = match pays_in {
            true => at_once.caller_gains() && !self.has_loans(case) || self.is_swap(case, states),
            false => !self.has_loans(case) && !at_once.caller_pledges(),
        };
        let mut verdicts = self.losses(&at_once, states, pays_in, blames_shortage);
        verdicts.extend(self.overstated_rest(&at_once));
        if pays_in && at_once.with.iter().filter(|departure| !departure.steps.is_empty()).count() > 1 {
            let reversed = self.reversed(&at_once);
            verdicts.extend(self.locked_in(&reversed));
        }
        if let Some(notified) = self.compare_wound_down(case, exits, people, states, false) {
            verdicts.extend(self.losses(&notified, states, pays_in, blames_shortage));
        }
        // An exit that is blocked may prove to be a loss.
        if verdicts.iter().all(|verdict| !verdict.proven || verdict.harm == Harm::Obstructed) {
            let later = self.compare(case, exits, people, states, LATER);
            verdicts.extend(self.losses(&later, states, pays_in, blames_shortage));
            verdicts.extend(self.trapped(case, states[1], &later.with));
            if pays_in && verdicts.is_empty() {
                verdicts.extend(self.short_in_one_order(&later));
            }
        }
        verdicts.into_iter().min_by_key(|verdict| (!verdict.proven, verdict.harm == Harm::Obstructed))
    }

    fn losses(
        &mut self,
        comparison: &Comparison,
        states: [&State; 2],
        pays_in: bool,
        blames_shortage: bool,
    ) -> Vec<Verdict> {
        let mut verdicts = Vec::from_iter(self.locked_in(comparison));
        for loss in comparison.losses() {
            verdicts.extend(self.taken(comparison, &loss, pays_in));
            if blames_shortage || !self.has_loans(comparison.case) {
                verdicts.extend(self.stranded(comparison, &loss, blames_shortage));
            }
            verdicts.extend(match comparison.wait {
                _ if pays_in => None,
                LATER => self.lost(comparison, &loss),
                _ if comparison.is_at_once() => self.wiped(comparison, &loss, states),
                _ => None,
            });
            verdicts.extend(self.overpaid(comparison, &loss, states));
            if verdicts.is_empty() {
                verdicts.extend(self.exit_obstructed(comparison, &loss));
            }
        }
        verdicts
    }
}

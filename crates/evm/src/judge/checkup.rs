//! What one call does to everybody else. All leave just before it, and again just after it, and the two are compared.
//! No time passes between the two, so interest and rewards are the same in both.

use super::exits::{Exits, LATER};
use super::{Case, Judge, Verdict};
use crate::runtime::state::State;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    pub(super) fn checkup(&mut self, case: &Case) -> Option<Verdict> {
        let after = self.machine.state().clone();
        let before = self.before_last(case);
        if case.last().0.actor.is_admin() {
            return self.shortfall(case, &Exits::new(self.watch, case.steps), [&before, &after]);
        }
        self.replayed(case, &after)
            .or_else(|| self.paid_twice(case, &before))
            .or_else(|| self.paid_in_a_rerun(case, &after))
            .or_else(|| self.repeated_item(case, &before))
            .or_else(|| self.endless_claim(case, &before))
            .or_else(|| self.jammed(case, &before))
            .or_else(|| self.charged(case, &before))
            .or_else(|| self.inflated(case, &before, &after))
            .or_else(|| self.effect_on_others(case, &before, &after))
    }

    fn effect_on_others(&mut self, case: &Case, before: &State, after: &State) -> Option<Verdict> {
        let (caller, people) = (case.last().0.actor, self.people(case));
        if !people.iter().any(|&person| person.is_user() && person != caller) {
            return None;
        }
        let accounts: Vec<_> = people.iter().map(|&person| self.world.cast.sender(person)).collect();
        let [held_before, held_after] = [before, after].map(|state| {
            self.machine.restore(state);
            self.world.holdings(&accounts, &mut self.machine)
        });
        let pays_in = held_after.iter().zip(&held_before).any(|(after, before)| after < before);
        let exits = Exits::new(self.watch, case.steps);
        let of_deposit = |judge: &mut Self| {
            judge
                .free_lots(case, before)
                .or_else(|| judge.instant_profit(case, before, &exits))
                .or_else(|| judge.bad_debt(case, &exits, [before, after]))
        };
        let verdict = if pays_in { of_deposit(self) } else { None };
        // A call that moves no funds can still change what is owed, as settling a bet does.
        let moves_nothing = held_after == held_before;
        verdict
            .or_else(|| self.pending_interest(case, after, &exits))
            .or_else(|| self.losses_on_leaving(case, &exits, &people, [before, after], pays_in))
            .or_else(|| moves_nothing.then(|| self.shortfall(case, &exits, [before, after]))?)
    }

    fn losses_on_leaving(
        &mut self,
        case: &Case,
        exits: &Exits,
        people: &[Actor],
        states: [&State; 2],
        pays_in: bool,
    ) -> Option<Verdict> {
        let (mut gains_at_once, mut unproven, has_loans) = (false, None, self.has_loans(case));
        for wait in [0, LATER] {
            let comparison = self.compare(case, exits, people, states, wait);
            gains_at_once |= wait == 0 && comparison.caller_gains();
            if let Some(verdict) = self.locked_in(&comparison) {
                return Some(verdict);
            }
            for loss in comparison.losses() {
                // A new staker may use up rewards that were never fully funded, and does no wrong by it.
                let blames_shortage = !pays_in || gains_at_once;
                let stranded = if has_loans { None } else { self.stranded(&comparison, &loss, blames_shortage) };
                let taken = self.taken(&comparison, &loss, pays_in);
                let lost = match wait {
                    _ if pays_in => None,
                    0 => self.wiped(&comparison, &loss, states),
                    _ => self.lost(&comparison, &loss),
                };
                for verdict in [taken, stranded, lost].into_iter().flatten() {
                    if verdict.proven {
                        return Some(verdict);
                    }
                    unproven.get_or_insert(verdict);
                }
            }
        }
        unproven
    }
}

//! A quick look at where a whole sequence leaves its users, to find the steps that are worth a checkup. It proves nothing.

use super::exits::{Departure, Exits, LATER};
use super::{Case, Judge};
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::cast::Actor;

/// A fall by less than one part in 2^this may be rounding.
const LEAST_FALL: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    /// The books allow a payment, and its transfer fails.
    Unpaid,
    /// A user gets less than they could have right after their own last call.
    Short,
}

impl Judge<'_> {
    /// Each sign that shows at the end, with the index of a step before which it did not.
    pub(crate) fn screen(&mut self, steps: &[Step]) -> Vec<(usize, Sign)> {
        let world = self.world;
        self.machine.restore(&world.start);
        let mut states = vec![world.start.clone()];
        let run = |step: &Step| {
            let outcome = step.run(world, &mut self.machine);
            states.push(self.machine.state().clone());
            outcome
        };
        let case = Case { steps, outcomes: steps.iter().map(run).collect() };
        let (exits, people) = (Exits::new(self.watch, steps), self.people(&case));
        let (at_once, _) = self.all_leave(&exits, &people, &states[steps.len()], 0);
        let short = at_once.iter().find_map(|departure| self.falls_short(departure, steps, &states, &exits, &people));

        let wait = if is_unpaid(&at_once) { 0 } else { LATER };
        let mut is_paid = |state: &State| !is_unpaid(&self.all_leave(&exits, &people, state, wait).0);
        let (end, earlier) = (&states[steps.len()], &states[..steps.len()]);
        let unpaid = (!is_paid(end)).then(|| earlier.partition_point(is_paid).checked_sub(1)).flatten();
        short.map(|it| (it, Sign::Short)).into_iter().chain(unpaid.map(|it| (it, Sign::Unpaid))).collect()
    }

    /// `states` are those before each step, and the one at the end, in which the `departure` was made.
    fn falls_short(
        &mut self,
        departure: &Departure,
        steps: &[Step],
        states: &[State],
        exits: &Exits,
        people: &[Actor],
    ) -> Option<usize> {
        let user = Some(departure.actor).filter(|actor| actor.is_user())?;
        let account = self.world.cast.sender(user);
        let is_entry = |step: &Step| step.actor == user || step.actor.is_honest() && step.names(&[account], self.world);
        let since = steps.iter().rposition(|step| step.actor == user).or(steps.iter().position(is_entry));
        let since = since.map_or(0, |index| index + 1);
        self.machine.restore(&states[since]);
        let due = exits.leave(user, &mut self.machine);
        let is_short = |departure: &Departure| {
            let mut assets = due.before.iter().zip(&due.after).zip(&departure.after);
            assets.any(|((&had, &due), &has)| due > had && has < due - ((due - had) >> LEAST_FALL))
        };
        if !is_short(departure) {
            return None;
        }
        let queue: Vec<_> = people.iter().copied().filter(|&person| person != user).chain([user]).collect();
        let is_served = |state: &State| !self.all_leave(exits, &queue, state, 0).0.last().is_some_and(is_short);
        (since + states[since..steps.len()].partition_point(is_served)).checked_sub(1)
    }
}

fn is_unpaid(departures: &[Departure]) -> bool {
    departures.iter().any(|departure| departure.actor.is_user() && departure.refusal.is_some())
}

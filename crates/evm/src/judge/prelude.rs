//! Funds whose owner has to repay a debt or give notice first, where that first call has come to panic.

use alloy_primitives::U256;

use super::exits::{Exits, LATER};
use super::panics::ends_alike;
use super::{Case, Demonstration, Harm, Judge, Verdict};
use crate::runtime::state::State;
use crate::worlds::Source;
use crate::worlds::cast::Actor;

impl Judge<'_> {
    /// `totalDebt = amount`, where it should be `+=`. `states` are those before the last step and after it.
    pub(super) fn prelude_panics(
        &mut self,
        case: &Case,
        exits: &Exits,
        people: &[Actor],
        states: [&State; 2],
    ) -> Option<Verdict> {
        let (world, last) = (self.world, case.last().0);
        let is_plain = world.source == Source::Fixture
            && (self.has_loans(case) || !world.customs.notices.is_empty())
            && world.functions[last.call.function].id_places().next().is_none()
            && !case.steps.iter().any(|step| step.moves_price(world))
            && !self.has_gifts(case)
            && self.users_have_usual_terms(case);
        // The victim's position has to arise in these steps, so that the last one can be shown to have nothing to do with it.
        let is_bystander = |&&it: &&Actor| {
            let account = world.cast.sender(it);
            it.is_user() && it != last.actor && world.cast.is_idle(account) && !last.names(&[account], world)
        };
        let mut bystanders = people.iter().filter(|_| is_plain).filter(is_bystander);
        bystanders.find_map(|&victim| self.cannot_wind_down(case, exits, victim, states))
    }

    fn cannot_wind_down(&mut self, case: &Case, exits: &Exits, victim: Actor, states: [&State; 2]) -> Option<Verdict> {
        let world = self.world;
        self.machine.restore(states[0]);
        let prelude = exits.wind_down(&[victim], true, &mut self.machine).steps;
        let (first, wound_down) = (prelude.first()?, self.machine.state().clone());
        self.machine.restore(states[1]);
        let failure = Some(first.run(world, &mut self.machine)).filter(|outcome| outcome.panicked())?;

        self.machine.restore(&wound_down);
        let surplus = self.machine.ask(first.transaction(world));
        let without = exits.leave(victim, &mut self.machine);
        let asset = (0..without.after.len()).find(|&asset| without.after[asset] > without.before[asset])?;
        self.machine.restore(states[1]);
        exits.wind_down(&[victim], true, &mut self.machine);
        let with = exits.leave(victim, &mut self.machine);
        let amount = without.after[asset].checked_sub(with.after[asset])?;

        let half_back = without.after[asset] - amount / U256::from(2);
        // A debt that has shrunk makes the call panic where one that is repaid twice does.
        let is_stuck = amount > (without.after[asset] - without.before[asset]) / U256::from(8)
            && !self.needs_those_of(|actor| actor == victim, case.steps)
            && !ends_alike(&surplus, &failure)
            && self.is_personal(&without, &wound_down, 0)
            && !self.has_way_round(first, states[1])
            && !self.is_passing(first, &failure, states[1])
            && !self.sequel_mends(case.steps, first, states[1])
            && self.most_within_reach(victim, asset, case.steps, LATER) < half_back;
        let demonstration = Some(Demonstration::after(case, 0, [first].into_iter()));
        let harm = Harm::Stranded { asset: world.assets[asset], amount };
        is_stuck.then(|| Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }
}

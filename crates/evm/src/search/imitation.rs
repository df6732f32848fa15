//! Moves in which the outsider does what a user does in a test, and so gets as far into the protocol.

use alloy_primitives::U256;

use super::corpus::Mode;
use super::lane::{Lane, MAX_STEPS};
use super::signing;
use crate::judge::symptom::Symptom;
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

/// Amounts that cost nothing to lose, and that still pass a check for zero or for the least share.
const DUST: [u32; 3] = [1, 1001, 1_000_001];
const MAX_DEALINGS: usize = 6;
/// From about a millionth of a token to about one.
const MINIMUM_BITS: std::ops::RangeInclusive<usize> = 40..=60;

impl Lane<'_> {
    /// The outsider makes the first calls of some user's, with amounts of at most `most`.
    pub(super) fn play_a_part(&mut self, most: U256) {
        let Some(part) = self.rng.choice(&self.menu.parts) else { return };
        let length = self.rng.usize(1..=part.len()).max(self.rng.usize(1..=part.len()));
        let may_wait = self.mode == Mode::Ambush && most == U256::MAX && self.rng.bool();
        for step in &part[..length] {
            self.imitate(&if may_wait { step.clone() } else { step.at_once() }, most);
        }
    }

    /// A test is played from the start, with the outsider in the place of one of its users.
    pub(super) fn join_a_test(&mut self) {
        let Some(script) = self.rng.choice(&self.menu.scripts) else { return };
        let replaced = script[self.rng.usize(..script.len())].actor;
        self.start_over();
        for step in &script[..self.rng.usize(1..=script.len())] {
            let is_open = !self.watch.world.functions[step.call.function].is_scenery();
            if !(step.actor == replaced && is_open && self.imitate(step, U256::MAX)) {
                self.play(step);
            }
        }
    }

    /// A test is played, and then the outsider plays all of its users and their counterparts at once: payer, payee and broker.
    pub(super) fn play_all_parts(&mut self) {
        let (world, Some(script)) = (self.watch.world, self.rng.choice(&self.menu.scripts)) else { return };
        self.start_over();
        script[..self.rng.usize(..=script.len())].iter().for_each(|step| drop(self.play(step)));
        let earlier = if self.rng.bool() { &world.examples[..] } else { &[] };
        let is_dealing = |it: &&Step| {
            let function = &world.functions[it.call.function];
            function.role == Role::Audited && !function.read_only && (it.actor.is_user() || !function.hints.gated)
        };
        let dealings: Vec<_> = earlier.iter().chain(script).filter(is_dealing).collect();
        for step in dealings.into_iter().rev().take(MAX_DEALINGS).rev() {
            let mut own = Step::new(Actor::Outsider, step.call.clone());
            let people =
                signing::addresses(&step.call.args).into_iter().filter(|&it| world.is_person(it) && !it.is_zero());
            people.for_each(|person| values::replace_address(&mut own.call.args, person, world.cast.outsider));
            self.imitate(&own, U256::MAX);
        }
        self.leave(0);
    }

    /// A whole test is played with the outsider's contract that refuses all payment in the place of one of its users.
    pub(super) fn refuse_in_a_test(&mut self) {
        let (world, Some(script)) = (self.watch.world, self.rng.choice(&self.menu.scripts)) else { return };
        let replaced = script[self.rng.usize(..script.len())].actor;
        self.start_over();
        for step in script.iter().filter(|_| replaced.is_user()) {
            let is_open = step.actor == replaced && !world.functions[step.call.function].is_scenery();
            self.play(&if is_open { step.recast(Actor::Refuser, world) } else { step.clone() });
        }
    }

    /// Says whether it worked. The outsider's own position has another id, and may be of another size.
    pub(super) fn imitate(&mut self, model: &Step, most: U256) -> bool {
        let (world, function) = (self.watch.world, &self.watch.world.functions[model.call.function]);
        let mut step = model.recast(Actor::Outsider, world);
        step.call.value = step.call.value.min(most);
        for place in function.amount_places() {
            values::edit_word(&mut step.call.args[place..], 0, |amount| amount.min(most));
        }
        let mut tries = vec![step.clone()];
        if let Some(place) = function.id_places().last() {
            for &id in self.history.ids.iter().rev().take(2) {
                values::edit_word(&mut step.call.args[place..], 0, |_| id);
                tries.push(step.clone());
            }
        }
        // Anybody may be able to pay into the model's own position.
        if self.history.includes(|actor| actor == Actor::Outsider) && self.rng.bool() {
            tries.rotate_left(1);
        }
        if self.history.steps.len() >= MAX_STEPS {
            return false;
        }
        if tries.into_iter().any(|mut step| self.sign_and_play(&mut step).changed_state()) {
            return true;
        }
        let mut resized = model.recast(Actor::Outsider, world);
        most == U256::MAX && {
            self.stretch(&mut resized);
            self.play(&resized).changed_state()
        }
    }

    /// Honest steps that work are played again, with a few cheap ones of the outsider's among them.
    pub(super) fn interfere(&mut self, honest: &[Step]) {
        let (earlier, later) = honest.split_at(self.rng.usize(..honest.len()));
        let (world, mut later) = (self.watch.world, later.to_vec());
        self.start_over();
        earlier.iter().for_each(|step| drop(self.play(step)));
        let start = self.machine.state().clone();
        let payouts: Vec<_> = later.iter().map(|step| step.run(world, &mut self.machine).seen.paid_out).collect();
        self.machine.restore(&start);
        // The attack comes before the next step's wait, or after it.
        self.history.idle = if self.rng.bool() { std::mem::take(&mut later[0].wait) } else { 0 };
        self.machine.state_mut().elapsed += self.history.idle;
        let (length, dust) = (self.history.steps.len(), self.dust());
        if self.rng.bool() {
            self.play_a_part(dust);
        }
        for _ in 0..self.rng.usize(..4) {
            let step = self.chooser().cheap_step(dust);
            self.play(&step);
        }
        if self.history.steps.len() == length {
            return;
        }
        let mut steps = self.history.steps.clone();
        for (step, payout) in later.into_iter().zip(payouts) {
            let outcome = step.run(world, &mut self.machine);
            steps.push(step);
            self.harvest.spent += 2;
            if !outcome.ok || outcome.seen.paid_out < payout / U256::from(2) {
                self.offer_lead(Symptom::Setback, &steps);
            }
        }
    }

    /// Now and then a constant from the source, which may be the least amount that is accepted.
    pub(super) fn dust(&mut self) -> U256 {
        let minima = self.menu.constants.iter().copied().filter(|it| MINIMUM_BITS.contains(&it.bit_len()));
        let minimum = self.rng.choice(minima.collect::<Vec<_>>()).filter(|_| self.rng.bool());
        minimum.unwrap_or_else(|| U256::from(DUST[self.rng.usize(..DUST.len())]))
    }

    /// A test is played with one change that its authors did not think of: to a wait, to the order, by a second user,
    /// or by a second round of the administrators' calls.
    pub(super) fn vary_a_test(&mut self) {
        let (world, Some(script)) = (self.watch.world, self.rng.choice(&self.menu.scripts)) else { return };
        let (mut steps, [index, other]) = (script.clone(), [(); 2].map(|()| self.rng.usize(..script.len())));
        match self.rng.u8(..5) {
            0 => steps.iter_mut().for_each(|step| step.wait /= self.rng.u64(1..=3)),
            1 => steps[index].wait += self.chooser().pause(),
            2 => steps.swap(index, other),
            3 => {
                steps.truncate(index + 1);
                steps.extend(script[..=index].iter().filter(|step| step.actor.is_admin()).map(Step::at_once));
                let wait = self.chooser().span_of_time() >> self.rng.u8(..3);
                steps.iter_mut().skip(index + 1).take(1).for_each(|step| step.wait = wait);
            }
            _ => {
                let newcomer = Actor::User(world.cast.users[self.rng.usize(..world.cast.users.len())]);
                let copies =
                    script[..=index].iter().filter(|step| step.actor == script[index].actor && step.actor.is_user());
                steps.splice(other..other, copies.map(|step| step.at_once().recast(newcomer, world)));
            }
        }
        self.start_over();
        steps.truncate(MAX_STEPS);
        steps.iter().for_each(|step| drop(self.play(step)));
    }
}

//! A call from a test or from the fixture, which the outsider makes in each way that its authors may not have checked.

use alloy_primitives::{Address, U256};

use super::lane::{Lane, MAX_STEPS};
use crate::judge::exits::LATER;
use crate::step::Step;
use crate::values;
use crate::worlds::World;
use crate::worlds::cast::{ACCOMPLICE, Actor};
use crate::worlds::function::Role;

/// Of the accounts among a call's arguments.
const MAX_ACCOUNTS: usize = 3;
const MAX_MARKS: usize = 3;
const MAX_PREPARATIONS: usize = 4;

impl Lane<'_> {
    /// The test is played up to that call.
    pub(super) fn tamper_with_a_test(&mut self) {
        let Some(script) = self.rng.choice(&self.menu.scripts) else { return };
        let Some(place) = self.audited_call_among(script) else { return };
        self.start_over();
        // The user's own call may have to come first, as a deposit does before another can be made on top of it.
        let length = place + usize::from(self.rng.u8(..3) == 0);
        script[..length].iter().for_each(|step| drop(self.play(step)));
        self.tamper(&script[..place], &script[place]);
    }

    pub(super) fn tamper_with_the_fixture(&mut self) {
        let examples = &self.watch.world.examples;
        let Some(place) = self.audited_call_among(examples) else { return };
        self.start_over();
        self.tamper(&examples[..place], &examples[place]);
    }

    fn audited_call_among(&mut self, steps: &[Step]) -> Option<usize> {
        let is_audited = |&place: &usize| {
            let function = &self.watch.world.functions[steps[place].call.function];
            function.role == Role::Audited && !function.read_only
        };
        self.rng.choice((0..steps.len()).filter(is_audited).collect::<Vec<_>>())
    }

    /// As often as not, the outsider first does what the model's caller has done in the `earlier` steps.
    fn tamper(&mut self, earlier: &[Step], model: &Step) {
        let world = self.watch.world;
        let is_preparation =
            |it: &&Step| it.actor == model.actor && world.functions[it.call.function].role == Role::Audited;
        if self.rng.bool() {
            let most = if self.rng.u8(..4) == 0 { self.dust() } else { U256::MAX };
            earlier
                .iter()
                .filter(is_preparation)
                .take(MAX_PREPARATIONS)
                .for_each(|it| _ = self.imitate(&it.at_once(), most));
        }
        let (state, history) = (self.machine.state().clone(), self.history.clone());
        let marks = self.rng.choose_multiple(self.menu.marks.iter().copied(), MAX_MARKS);
        for mut step in variants(world, model, &marks).into_iter().filter(|_| history.steps.len() + 2 < MAX_STEPS) {
            let mut outcome = self.sign_and_play(&mut step);
            if !outcome.ok {
                self.stretch(&mut step);
                outcome = self.play(&step);
            }
            if outcome.changed_state() {
                self.play(&step.at_once());
                // It may have laid a claim for nothing.
                if !outcome.seen.outsider_paid && !outcome.seen.paid_person && step.call.value.is_zero() {
                    let wait = if self.rng.bool() { LATER } else { 0 };
                    self.leave(wait);
                }
            }
            self.machine.restore(&state);
            self.history.clone_from(&history);
        }
    }
}

/// As it is, for the outsider's own account, with no ether, with one amount at zero, and with one account exchanged.
fn variants(world: &World, model: &Step, marks: &[Address]) -> Vec<Step> {
    let (unchanged, own) = (Step { actor: Actor::Outsider, ..model.clone() }, model.recast(Actor::Outsider, world));
    let mut variants = vec![unchanged.clone()];
    let mut vary = |step: &Step, change: &dyn Fn(&mut Step)| {
        let mut variant = step.clone();
        change(&mut variant);
        variants.extend((!variants.contains(&variant)).then_some(variant));
    };
    vary(&own, &|_| ());
    vary(&own, &|step| step.call.value = U256::ZERO);
    for place in world.functions[model.call.function].amount_places() {
        vary(&own, &|step| values::edit_word(&mut step.call.args[place..], 0, |_| U256::ZERO));
    }
    let accounts = model.call.args.iter().enumerate().filter_map(|(place, arg)| Some((place, arg.as_address()?)));
    for (place, account) in accounts.take(MAX_ACCOUNTS) {
        let naming = |other: Address| move |step: &mut Step| step.call.args[place] = other.into();
        if world.is_person(account) {
            vary(&unchanged, &naming(world.cast.outsider));
        }
        marks.iter().chain([&ACCOMPLICE]).for_each(|&other| vary(&own, &naming(other)));
    }
    variants
}

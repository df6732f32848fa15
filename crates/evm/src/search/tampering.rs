//! A test is played up to one of its calls, which the outsider then makes in each way that its authors may not have checked.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::lane::Lane;
use crate::step::Step;
use crate::values;
use crate::worlds::World;
use crate::worlds::cast::{ACCOMPLICE, Actor};
use crate::worlds::function::Role;

/// Of the accounts among a call's arguments.
const MAX_ACCOUNTS: usize = 3;

impl Lane<'_> {
    pub(super) fn tamper(&mut self) {
        let (world, Some(script)) = (self.watch.world, self.rng.choice(&self.menu.scripts)) else { return };
        let is_audited = |&place: &usize| world.functions[script[place].call.function].role == Role::Audited;
        let Some(place) = self.rng.choice((0..script.len()).filter(is_audited).collect::<Vec<_>>()) else { return };
        self.start_over();
        // The user's own call may have to come first, as a deposit does before another can be made on top of it.
        let length = place + usize::from(self.rng.u8(..3) == 0);
        script[..length].iter().for_each(|step| drop(self.play(step)));
        let (state, history) = (self.machine.state().clone(), self.history.clone());
        for mut step in variants(world, &script[place]) {
            if self.sign_and_play(&mut step).changed_state() {
                self.play(&step.at_once());
            }
            self.machine.restore(&state);
            self.history.clone_from(&history);
        }
    }
}

/// As it is, for the outsider's own account, with no ether, with one amount at zero, and with one account exchanged.
fn variants(world: &World, model: &Step) -> Vec<Step> {
    let (unchanged, own) = (Step { actor: Actor::Outsider, ..model.clone() }, model.recast(Actor::Outsider, world));
    let mut variants = vec![unchanged.clone(), own.clone()];
    let mut vary = |step: &Step, change: &dyn Fn(&mut Step)| {
        let mut variant = step.clone();
        change(&mut variant);
        variants.extend((!variants.contains(&variant)).then_some(variant));
    };
    vary(&own, &|step| step.call.value = U256::ZERO);
    for place in world.functions[model.call.function].amount_places() {
        vary(&own, &|step| values::edit_word(&mut step.call.args[place..], 0, |_| U256::ZERO));
    }
    let is_person = |&(_, arg): &(usize, &DynSolValue)| arg.as_address().is_some_and(|it| world.is_person(it));
    for (place, _) in model.call.args.iter().enumerate().filter(is_person).take(MAX_ACCOUNTS) {
        let naming = |account: Address| move |step: &mut Step| step.call.args[place] = account.into();
        vary(&unchanged, &naming(world.cast.outsider));
        vary(&own, &naming(ACCOMPLICE));
    }
    variants.dedup();
    variants
}

//! How users give notice of a withdrawal, where no test shows it.

use super::exits::{Exits, LATER};
use super::gain::dominates;
use super::loans::is_lending;
use super::symptom::Watch;
use crate::runtime::machine::Machine;
use crate::worlds::World;
use crate::worlds::cast::Actor;
use crate::worlds::function::{Function, Role};

const MAX_CANDIDATES: usize = 12;
/// Longer than most.
pub(crate) const NOTICE_PERIOD: u64 = 30 * 86_400;

/// A function without which one of the fixture's users gets nothing out, and one that has to follow the wait, if any.
pub(crate) fn discover(world: &World) -> Option<(usize, Option<usize>)> {
    let (watch, mut machine) = (Watch::new(world), world.machine());
    let exits = Exits::new(&watch, &[]);
    let mut customers =
        world.cast.users.iter().filter(|&&user| !world.cast.is_idle(user)).map(|&user| Actor::User(user));
    let user = customers.find(|&user| {
        machine.restore(&world.start);
        machine.state_mut().elapsed += LATER;
        exits.leave(user, &mut machine).steps.is_empty()
    })?;
    let candidates: Vec<_> =
        (0..world.functions.len()).filter(|&it| may_be_paperwork(&world.functions[it])).take(MAX_CANDIDATES).collect();
    let follow_ups = || [None].into_iter().chain(candidates.iter().copied().map(Some));
    let mut plans = candidates.iter().flat_map(|&notice| follow_ups().map(move |follow_up| (notice, follow_up)));
    plans.find(|&(notice, follow_up)| opens_a_way_out(&exits, user, notice, follow_up, &mut machine))
}

fn may_be_paperwork(function: &Function) -> bool {
    let moves_funds =
        function.payable || function.is_transfer() || function.is_approval() || is_lending(&function.name);
    function.role == Role::Audited
        && !(function.read_only || function.is_template() || function.takes_raw_data() || moves_funds)
}

fn opens_a_way_out(exits: &Exits, user: Actor, notice: usize, follow_up: Option<usize>, machine: &mut Machine) -> bool {
    let world = exits.world;
    machine.restore(&world.start);
    let had = world.holdings(&[world.cast.sender(user)], machine);
    if exits.make_all(notice, &[user], machine).is_empty() {
        return false;
    }
    machine.state_mut().elapsed += NOTICE_PERIOD;
    follow_up.into_iter().for_each(|function| drop(exits.make_all(function, &[user], machine)));
    let departure = exits.leave(user, machine);
    // To get back only what the notice has taken from their wallet is no way out.
    let is_paid = departure.after != had && !dominates(&had, &departure.after);
    is_paid && !departure.steps.is_empty()
}

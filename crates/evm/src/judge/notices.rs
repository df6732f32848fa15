//! How users give notice of a withdrawal, where no test shows it.

use super::exits::{Exits, LATER};
use super::gain::dominates;
use super::loans::is_lending;
use super::symptom::Watch;
use crate::worlds::World;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

const MAX_CANDIDATES: usize = 12;
/// Longer than most.
pub(crate) const NOTICE_PERIOD: u64 = 30 * 86_400;

/// A function without which one of the fixture's users gets nothing out, and one that has to follow the wait, if any.
pub(crate) fn discover(world: &World) -> Option<(usize, Option<usize>)> {
    let (watch, mut machine) = (Watch::new(world), world.machine());
    let exits = Exits::new(&watch, &[]);
    let is_candidate = |&index: &usize| {
        let it = &world.functions[index];
        let is_for_tokens = it.is_transfer() || it.is_approval();
        it.role == Role::Audited
            && !(it.read_only
                || it.payable
                || it.is_template()
                || it.takes_raw_data()
                || is_for_tokens
                || is_lending(&it.name))
    };
    let candidates: Vec<_> = (0..world.functions.len()).filter(is_candidate).take(MAX_CANDIDATES).collect();
    let mut users = world.cast.users.iter().filter(|&&user| !world.cast.is_idle(user)).map(|&user| Actor::User(user));
    let user = users.find(|&user| {
        machine.restore(&world.start);
        machine.state_mut().elapsed += LATER;
        exits.leave(user, &mut machine).steps.is_empty()
    })?;
    machine.restore(&world.start);
    let had = world.holdings(&[world.cast.sender(user)], &mut machine);
    candidates.iter().find_map(|&notice| {
        machine.restore(&world.start);
        exits.make_all(notice, &[user], &mut machine).first()?;
        let has = world.holdings(&[world.cast.sender(user)], &mut machine);
        machine.state_mut().elapsed += NOTICE_PERIOD;
        let notified = machine.state().clone();
        let follow_up = [None].into_iter().chain(candidates.iter().copied().map(Some)).find(|follow_up| {
            machine.restore(&notified);
            follow_up.iter().for_each(|&it| drop(exits.make_all(it, &[user], &mut machine)));
            let departure = exits.leave(user, &mut machine);
            // What the notice has only taken from the wallet is no gain.
            !departure.steps.is_empty()
                && !dominates(&had, &departure.after)
                && departure.after != had
                && !dominates(&has, &had)
        })?;
        Some((notice, follow_up))
    })
}

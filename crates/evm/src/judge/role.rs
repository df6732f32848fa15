//! The outsider wrote to storage. Whether that gave them a role takes two of three signs: they replaced an
//! administrator, they can now make a call that they could not, and the write was flagged as unguarded.

use alloy_primitives::{Address, U256};

use super::symptom::{displaces_admin, holds_address};
use super::{Case, Harm, Judge, Verdict, gain, site_of};
use crate::runtime::machine::{BYSTANDER, Transaction, Write};
use crate::runtime::program::Suspicion;
use crate::runtime::seen::Event;
use crate::runtime::state::State;
use crate::step::Call;
use crate::values::{self, Uniform};
use crate::worlds::cast;
use crate::worlds::function::Role;

impl Judge<'_> {
    pub(super) fn claim(&mut self, case: &Case) -> Option<Verdict> {
        let (world, outcome) = (self.world, case.last().1);
        let end = self.machine.state().clone();
        // A throne or a listed item is for sale, and an abandoned one may fall to whoever waits.
        let holdings = world.holdings(&world.cast.outsiders(), &mut self.machine);
        let is_free = holdings.iter().zip(&world.outsider_start).all(|(now, start)| now >= start) && !case.waits();
        let writes: Vec<_> = outcome.writes.iter().copied().filter(|it| self.is_at_stake(it.contract, case)).collect();
        let unlocked = self.unlocked(&writes, &end);
        let displaced = writes.iter().copied().find(|write| displaces_admin(world, write));
        let write = displaced.or(unlocked.as_ref().map(|(write, _)| *write))?;

        let site = site_of(
            outcome,
            |event| matches!(*event, Event::Stored(_, contract, slot) if (contract, slot) == (write.contract, write.slot)),
        );
        let suspicion = if case.is_lured() { Suspicion::TxOrigin } else { Suspicion::Access };
        let suspect = self.suspect(&[suspicion], [outcome].into_iter(), site);
        if case.is_lured() {
            self.replay(&gain::unlured(case.steps));
            if self.machine.state().load(write.contract, write.slot) == write.new {
                return None;
            }
        }
        let signs = [displaced.is_some(), unlocked.is_some(), suspect.is_some()];
        let proven = is_free && signs.into_iter().filter(|&sign| sign).count() >= 2;
        let harm = Harm::Role { write, unlocked: unlocked.map(|(_, call)| call) };
        Some(Verdict { proven, ..Verdict::proof(harm, site, suspect) })
    }

    /// A guarded call that one of `writes` has opened to the outsider and to nobody else.
    fn unlocked(&mut self, writes: &[Write], end: &State) -> Option<(Write, Call)> {
        let world = self.world;
        let guarded = world.functions.iter().enumerate().filter(|(_, it)| it.hints.gated && !it.read_only);
        for (index, function) in guarded.filter(|(_, it)| it.role == Role::Audited && !it.is_template()) {
            for number in [U256::ZERO, U256::ONE, cast::ETHER] {
                let args = values::arguments(&function.params, &mut Uniform { number, address: BYSTANDER });
                let from = |caller| Transaction::call(caller, function.contract, function.encode(&args));
                let mut passes = |state: &State, caller: Address| {
                    self.machine.restore(state);
                    let outcome = self.machine.run(from(caller));
                    // Old code turns a caller away by doing nothing.
                    outcome.ok && (outcome.changed_state() || outcome.seen.called_out)
                };
                let is_new = |&caller: &Address| passes(end, caller) && !passes(&world.start, caller);
                let Some(caller) = world.cast.outsiders().into_iter().find(is_new).filter(|_| !passes(end, BYSTANDER))
                else {
                    continue;
                };
                // A list that no administrator is on is more likely one of members.
                let was_admins = world.cast.admins.iter().any(|&admin| passes(&world.start, admin));
                self.machine.restore(end);
                let used = self.machine.slots_used(from(caller));
                let opens = |it: &&Write| {
                    used.contains(&(it.contract, it.slot))
                        && (was_admins || holds_address(it.new, &[caller]) && is_plain_slot(it.slot))
                };
                if let Some(write) = writes.iter().find(opens) {
                    return Some((*write, Call::new(index, args, U256::ZERO)));
                }
            }
        }
        None
    }
}

/// A state variable's own, where an entry of a mapping or an array has a hashed one.
fn is_plain_slot(slot: U256) -> bool {
    slot.bit_len() < 32
}

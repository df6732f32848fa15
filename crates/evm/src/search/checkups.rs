//! Which sequences get a checkup. One costs about a thousand calls, so each kind of step takes its turn.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use alloy_primitives::{Address, U256};
use rustc_hash::FxBuildHasher;

use super::lane::Lane;
use crate::runtime::machine::Outcome;
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;
use crate::worlds::{Source, World};

const MAX_STEPS_OF_A_CHECKUP: usize = 20;
const MAX_PER_ROUND: usize = 16;
/// Until some have been made.
const USUAL_COST: u64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    function: usize,
    /// If not, only the caller's own harms can show.
    has_others: bool,
    /// The outsider has called it in another's name, or taken another's place, which seldom works.
    is_urgent: bool,
    /// A hash of who called it, after whom, and to what effect.
    traits: u64,
}

#[derive(Default)]
pub(super) struct Checkups {
    /// The shortest sequence of each kind since its last turn.
    waiting: BTreeMap<Kind, Vec<Step>>,
    counts: BTreeMap<Kind, u64>,
    /// The functions whose checkups have found something, each with how often. A proof ends them.
    findings: BTreeMap<usize, Option<u64>>,
    /// How many each function has had.
    turns: BTreeMap<usize, u64>,
    made: u64,
    /// In the search's own units of calls.
    spent: u64,
}

impl Checkups {
    pub(super) fn add(&mut self, kind: Kind, steps: Vec<Step>) {
        let is_shorter = self.waiting.get(&kind).is_none_or(|known| steps.len() <= known.len());
        if is_shorter && self.findings.get(&kind.function) != Some(&None) {
            self.waiting.insert(kind, steps);
        }
    }

    /// The kinds that have had the fewest, as far as `allowance` goes for all rounds together.
    pub(super) fn take_due(&mut self, allowance: u64) -> Vec<Vec<Step>> {
        let cost = self.spent.checked_div(self.made).unwrap_or(USUAL_COST).max(1);
        let count = (allowance.saturating_sub(self.spent) / cost).min(MAX_PER_ROUND as u64) as usize;
        let mut kinds: Vec<_> = self.waiting.keys().copied().collect();
        kinds.sort_by_cached_key(|kind| {
            // What looks like harm and never proves to be is most likely by design.
            let letdowns = self.findings.get(&kind.function).copied().flatten().unwrap_or(0);
            let count = self.counts.get(kind).unwrap_or(&0) / if kind.is_urgent { 4 } else { 1 };
            // A function with many kinds must not crowd out the others.
            let turns = self.turns.get(&kind.function).unwrap_or(&0) / 8;
            (
                count * if kind.has_others { 1 } else { 4 } + turns + letdowns / 4,
                !kind.is_urgent,
                self.waiting[kind].len(),
            )
        });
        kinds.truncate(count);
        kinds.iter().for_each(|&kind| *self.counts.entry(kind).or_default() += 1);
        kinds.iter().filter_map(|kind| self.waiting.remove(kind)).collect()
    }

    /// `proven` is `None` if it found nothing.
    pub(super) fn note(&mut self, function: usize, cost: u64, proven: Option<bool>) {
        (self.made, self.spent) = (self.made + 1, self.spent + cost);
        *self.turns.entry(function).or_default() += 1;
        match proven {
            Some(true) => {
                self.findings.insert(function, None);
                self.waiting.retain(|kind, _| kind.function != function);
            }
            Some(false) => self.findings.entry(function).or_insert(Some(0)).iter_mut().for_each(|count| *count += 1),
            None => {}
        }
    }
}

impl Lane<'_> {
    /// An administrator's call with numbers that no test has. Nothing that follows from it can be proven.
    fn is_made_up_setting(&self, step: &Step) -> bool {
        let is_as_in = |other: &Step| other.call == step.call;
        step.actor.is_admin()
            && self.watch.world.functions[step.call.function].role == Role::Audited
            && self.watch.world.source == Source::Fixture
            && !self.menu.examples[step.call.function].iter().copied().chain(&self.menu.stage_directions).any(is_as_in)
            && !values::words(&step.call.args).is_empty()
    }

    pub(super) fn offer_for_checkup(&mut self, step: &Step, outcome: &Outcome) {
        let (world, history) = (self.watch.world, &self.history);
        let earlier = &history.steps[..history.steps.len() - 1];
        // An outsider's earlier steps seldom add anything that an honest user's would not.
        let is_tidy = earlier.iter().filter(|it| !it.actor.is_honest()).count() <= usize::from(!step.actor.is_honest());
        let is_odd = |step: &Step| step.callback.is_some() || matches!(step.actor, Actor::Lure | Actor::Lender);
        let others = history.customers.iter().filter(|&&customer| step.actor != Actor::User(customer)).count();
        let debits_another = world.debited(step, outcome).next().is_some();
        let has_others = others > 0
            || debits_another
            || world.customs.payees().next().is_some()
            || !world.customs.depositors.is_empty()
            || world.cast.users.iter().any(|&user| !world.cast.is_idle(user));
        if earlier.len() > MAX_STEPS_OF_A_CHECKUP
            || !is_tidy
            || history.steps.iter().any(|it| self.is_made_up_setting(it))
            || earlier.iter().any(is_odd)
            || !has_others && step.actor == Actor::Outsider
        {
            return;
        }
        let is_audited = |it: &&Step| world.functions[it.call.function].role == Role::Audited;
        let has_waited = history.steps.iter().any(|it| it.wait > 0);
        // Funding rewards sets a scene that changing a role does not.
        let directions = earlier.iter().filter(is_audited).filter(|it| it.actor.is_admin());
        let staging = directions.map(|it| world.functions[it.call.function].amount_places().next().is_some()).max();
        // A loss is only proven of a user who has just come in.
        let follows_a_user = earlier.last().is_some_and(|it| it.actor.is_user()) && step.wait == 0;
        let traits = (
            (step.actor.is_honest(), outcome.writes.len(), outcome.moved_ether),
            // Only the shortest of a kind gets its turn, and some bugs take a longer past.
            earlier.iter().filter(is_audited).count().min(9) / 3,
            (others.min(2), staging, has_waited, follows_a_user && !step.actor.is_honest()),
            earlier
                .iter()
                .filter(is_audited)
                .any(|it| it.actor.is_user() && step.names(&[world.cast.sender(it.actor)], world)),
            // The outsider names a victim, and themselves as the one to be paid.
            [&world.cast.honest()[..], &world.cast.outsiders()]
                .map(|them| !step.actor.is_honest() && step.names(them, world)),
        );
        let is_paid_for_another = step.names(&world.cast.honest(), world) && outcome.seen.paid_person;
        let is_urgent =
            !step.actor.is_honest() && (is_paid_for_another || debits_another || displaces_a_user(world, outcome));
        let kind = Kind { function: step.call.function, has_others, is_urgent, traits: FxBuildHasher.hash_one(traits) };
        if self.harvest.checkups.get(&kind).is_none_or(|known| history.steps.len() < known.len()) {
            self.harvest.checkups.insert(kind, history.steps.clone());
        }
    }
}

/// Whether the outsider's address is now stored where a user's was.
fn displaces_a_user(world: &World, outcome: &Outcome) -> bool {
    let account = |word: U256| Address::from_word(word.into());
    let mut takeovers = outcome.writes.iter().filter(|write| world.cast.outsiders().contains(&account(write.new)));
    takeovers.any(|write| world.cast.users.contains(&account(write.old)))
}

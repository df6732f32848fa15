//! Which sequences are screened. That costs a small part of a checkup, and looks at all of a sequence's steps.

use rustc_hash::FxHashSet;

use super::lane::Lane;
use super::menu::Menu;
use crate::step::Step;
use crate::worlds::World;
use crate::worlds::function::Role;

const MAX_PER_ROUND: u64 = 32;
/// Until some have been made.
const USUAL_COST: u64 = 300;
/// A longer story is no likelier to show a bug.
const MOST_DEEDS: usize = 5;

/// A sequence, and how many different calls to audited code its users and the outsider make in it.
pub(super) struct Story {
    steps: Vec<Step>,
    deeds: usize,
}

pub(super) struct Screenings {
    /// Those of the project's tests that have not had their turn, the longest last.
    scripts: Vec<Vec<Step>>,
    made: u64,
    /// In the search's own units of calls.
    spent: u64,
}

impl Screenings {
    pub(super) fn new(world: &World, menu: &Menu) -> Self {
        let is_worth_it = |steps: &&Vec<Step>| steps.len() > 1 && menu.can_prove_from(world, steps);
        let mut scripts: Vec<_> = menu.scripts.iter().filter(is_worth_it).cloned().collect();
        scripts.sort_by_key(Vec::len);
        Self { scripts, made: 0, spent: 0 }
    }

    /// The tests and the `stories` of a round share the turns, as far as `allowance` goes for all rounds together.
    pub(super) fn take_due(&mut self, mut stories: Vec<Story>, allowance: u64) -> Vec<Vec<Step>> {
        let cost = self.spent.checked_div(self.made).unwrap_or(USUAL_COST).max(1);
        let count = (allowance.saturating_sub(self.spent) / cost).min(MAX_PER_ROUND);
        stories.sort_by_key(|story| story.deeds);
        let next = |turn: u64| match turn % 2 {
            0 => self.scripts.pop().or_else(|| Some(stories.pop()?.steps)),
            _ => stories.pop().map(|story| story.steps).or_else(|| self.scripts.pop()),
        };
        (self.made..self.made + count).map_while(next).collect()
    }

    pub(super) fn note(&mut self, cost: u64) {
        (self.made, self.spent) = (self.made + 1, self.spent + cost);
    }
}

impl Lane<'_> {
    /// Of a lane's runs, the one with the most deeds is kept.
    pub(super) fn offer_for_screening(&mut self) {
        let (world, steps) = (self.watch.world, &self.history.steps);
        let is_deed = |it: &&Step| !it.actor.is_admin() && world.functions[it.call.function].role == Role::Audited;
        let deeds: FxHashSet<_> = steps.iter().filter(is_deed).map(|step| (step.actor, step.call.function)).collect();
        let deeds = deeds.len().min(MOST_DEEDS);
        let least = self.harvest.story.as_ref().map_or(1, |story| story.deeds);
        if deeds >= least && self.menu.can_prove_from(world, steps) {
            self.harvest.story = Some(Story { steps: steps.clone(), deeds });
        }
    }
}

//! Which sequences get a checkup. One costs about a thousand calls, so each kind of step takes its turn.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use alloy_primitives::{Address, U256};
use rustc_hash::FxBuildHasher;

use super::lane::Lane;
use super::menu::Menu;
use super::signing;
use crate::judge::loans::is_lending;
use crate::judge::screening::Sign;
use crate::runtime::machine::Outcome;
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;
use crate::worlds::{Source, World};

const MAX_STEPS_OF_A_CHECKUP: usize = 21;
const MAX_PER_ROUND: usize = 16;
/// Until some have been made.
const USUAL_COST: u64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    function: usize,
    /// If not, only the caller's own harms can show.
    has_others: bool,
    /// The outsider has called it in another's name or about another, or taken another's place, which seldom works.
    is_urgent: bool,
    /// How much there is to lose: others who have paid in, funded rewards, and time for those to build up.
    stakes: usize,
    /// A hash of who called it, after whom, and to what effect.
    traits: u64,
}

/// A sequence that ends in a step of some kind.
#[derive(Clone)]
pub(super) struct Sequence {
    steps: Vec<Step>,
    /// Its length, in which a step with an amount that nobody would use counts several times.
    oddness: usize,
}

#[derive(Default)]
pub(super) struct Checkups {
    /// The plainest sequence of each kind since its last turn.
    waiting: BTreeMap<Kind, Sequence>,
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
    pub(super) fn add(&mut self, kind: Kind, sequence: Sequence) {
        let is_plainer = self.waiting.get(&kind).is_none_or(|known| sequence.oddness <= known.oddness);
        if is_plainer && self.findings.get(&kind.function) != Some(&None) {
            self.waiting.insert(kind, sequence);
        }
    }

    /// A screening has shown the sign after the last of the steps.
    pub(super) fn add_screened(&mut self, steps: Vec<Step>, sign: Sign) {
        let Some(last) = steps.last() else { return };
        let traits = FxBuildHasher.hash_one((sign, last.actor.is_honest()));
        let kind = Kind { function: last.call.function, has_others: true, is_urgent: true, stakes: usize::MAX, traits };
        self.add(kind, Sequence { oddness: 0, steps });
    }

    /// The kinds that have had the fewest, as far as `allowance` goes for all rounds together.
    pub(super) fn take_due(&mut self, allowance: u64) -> Vec<Vec<Step>> {
        let cost = self.spent.checked_div(self.made).unwrap_or(USUAL_COST).max(1);
        let count = (allowance.saturating_sub(self.spent) / cost).min(MAX_PER_ROUND as u64) as usize;
        (self.made..).take(count).filter_map(|turn| self.take_next(turn % 2 == 1)).collect()
    }

    /// There are more kinds than turns. So every other turn goes to the highest stakes, and the rest to the plainest sequence.
    fn take_next(&mut self, favours_stakes: bool) -> Option<Vec<Step>> {
        let priority = |&(kind, sequence): &(&Kind, &Sequence)| {
            // What looks like harm and never proves to be is most likely by design.
            let letdowns = self.findings.get(&kind.function).copied().flatten().unwrap_or(0);
            let count = self.counts.get(kind).unwrap_or(&0) / if kind.is_urgent { 4 } else { 1 };
            // A function with many kinds must not crowd out the others.
            let turns = self.turns.get(&kind.function).unwrap_or(&0) / 8;
            let stakes = if favours_stakes { kind.stakes } else { usize::from(kind.is_urgent) };
            (count * if kind.has_others { 1 } else { 4 } + turns + letdowns / 4, Reverse(stakes), sequence.oddness)
        };
        let (&kind, _) = self.waiting.iter().min_by_key(priority)?;
        *self.counts.entry(kind).or_default() += 1;
        self.waiting.remove(&kind).map(|sequence| sequence.steps)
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

impl Menu<'_> {
    /// Whether a checkup could prove anything after these steps.
    pub(super) fn can_prove_from(&self, world: &World, steps: &[Step]) -> bool {
        let is_odd = |step: &Step| step.callback.is_some() || matches!(step.actor, Actor::Lure | Actor::Lender);
        steps.len() <= MAX_STEPS_OF_A_CHECKUP
            && !steps.iter().any(|it| is_odd(it) || self.is_made_up_setting(world, it) || it.forges_state(world))
    }

    /// An administrator's call with numbers that no test has.
    fn is_made_up_setting(&self, world: &World, step: &Step) -> bool {
        let is_as_in = |other: &Step| other.call == step.call;
        step.actor.is_admin()
            && world.functions[step.call.function].role == Role::Audited
            && world.source == Source::Fixture
            && !self.examples[step.call.function].iter().copied().chain(&self.stage_directions).any(is_as_in)
            && !values::words(&step.call.args).is_empty()
    }
}

impl Lane<'_> {
    pub(super) fn offer_for_checkup(&mut self, step: &Step, outcome: &Outcome) {
        let (world, history) = (self.watch.world, &self.history);
        let (function, earlier) = (&world.functions[step.call.function], &history.steps[..history.steps.len() - 1]);
        // An outsider's earlier steps seldom add anything that an honest user's would not.
        let is_tidy = earlier.iter().filter(|it| !it.actor.is_honest()).count() <= usize::from(!step.actor.is_honest());
        let others = history.customers.iter().filter(|&&customer| step.actor != Actor::User(customer)).count();
        let debits_another = world.debited(step, outcome).next().is_some();
        let has_others = others > 0
            || debits_another
            || !world.customs.payee_counts.is_empty()
            || !world.customs.depositors.is_empty()
            || world.cast.users.iter().any(|&user| !world.cast.is_idle(user));
        let is_checked_by_its_standard = function.standard.is_some() && function.is_approval();
        if !is_tidy
            || is_checked_by_its_standard
            || !self.menu.can_prove_from(world, &history.steps)
            || !has_others && step.actor == Actor::Outsider && !is_lending(&function.name)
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
        // Funds may be sent first and announced after, and a top-up differs from the first funding.
        let is_top_up = step.actor.is_admin()
            && earlier.last().is_some_and(|it| it.actor.is_admin() && world.functions[it.call.function].is_transfer())
            && earlier.iter().any(|it| it.call.function == step.call.function);
        let names_another = signing::addresses(&step.call.args)
            .iter()
            .any(|&it| it != world.cast.sender(step.actor) && world.is_person(it));
        let broken = self.menu.relations.broken_by(outcome);
        let traits = (
            (is_top_up, broken, names_another, !step.actor.is_honest() && has_blank_argument(step, world)),
            (step.actor.is_honest(), outcome.writes.len(), outcome.moved_ether),
            // Only the plainest of a kind gets its turn, and some bugs take a longer past.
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
        let meddles =
            step.names(&history.customers, world) && outcome.seen.transfers.is_empty() && !outcome.moved_ether;
        let is_urgent = !step.actor.is_honest()
            && (meddles || is_paid_for_another || debits_another || displaces_a_user(world, outcome));
        let is_funded = staging == Some(true) || earlier.iter().any(|it| it.moves_price(world));
        let is_paid = outcome.seen.paid_person || world.rewarded(step, outcome).next().is_some();
        let has_accrued = history.steps.iter().skip_while(|it| !is_audited(it)).skip(1).any(|it| it.wait > 0);
        let oddness = history.steps.iter().map(|it| if has_odd_amount(it, world) { 8 } else { 1 }).sum();
        let stakes = others.min(2)
            + 2 * usize::from(has_accrued)
            + usize::from(is_funded)
            + usize::from(broken.is_some() || has_accrued && is_paid);
        let kind = Kind {
            function: step.call.function,
            has_others,
            is_urgent,
            stakes,
            traits: FxBuildHasher.hash_one(traits),
        };
        if self.harvest.checkups.get(&kind).is_none_or(|known| oddness < known.oddness) {
            self.harvest.checkups.insert(kind, Sequence { steps: history.steps.clone(), oddness });
        }
    }
}

/// A queue may choke on a request for nothing, or for nobody.
fn has_blank_argument(step: &Step, world: &World) -> bool {
    step.call.is_for_nothing(world) || step.call.args.contains(&Address::ZERO.into())
}

/// A loss of a few units cannot be told from rounding.
fn has_odd_amount(step: &Step, world: &World) -> bool {
    let bits = step.call.amounts(world).max().unwrap_or_default().bit_len();
    (1..16).contains(&bits) || (100..256).contains(&bits)
}

/// Whether the outsider's address is now stored where a user's was.
fn displaces_a_user(world: &World, outcome: &Outcome) -> bool {
    let account = |word: U256| Address::from_word(word.into());
    let mut takeovers = outcome.writes.iter().filter(|write| world.cast.outsiders().contains(&account(write.new)));
    takeovers.any(|write| world.cast.users.contains(&account(write.old)))
}

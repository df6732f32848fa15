//! One core's part of a round: short runs of steps, each from a snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::U256;
use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::all_in::Repertoire;
use super::checkups::{Kind, Sequence};
use super::choose::{Chooser, MAX_WAIT};
use super::corpus::{Corpus, Find, History, Mode};
use super::funds::Funds;
use super::leads::Lead;
use super::market::{Pair, Trade};
use super::menu::Menu;
use super::progress::Progress;
use super::screenings::Story;
use super::signing;
use crate::Stop;
use crate::judge::symptom::{Symptom, Watch};
use crate::runtime::machine::{INSTRUCTIONS_PER_CALL, Machine, Outcome};
use crate::runtime::program::Point;
use crate::runtime::seen::Event;
use crate::runtime::state::SECONDS_PER_BLOCK;
use crate::step::Step;
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source, routes};

pub(super) const MAX_STEPS: usize = 32;
const TRIES_AT_FRONTIER: usize = 24;
/// A call counts this many times more for each signature that it checks.
const CALLS_PER_RECOVERY: u64 = 8;

#[derive(Default)]
pub(super) struct Harvest {
    pub finds: Vec<Find>,
    pub leads: BTreeMap<Lead, Vec<Step>>,
    pub checkups: BTreeMap<Kind, Sequence>,
    pub story: Option<Story>,
    pub trades: BTreeMap<Pair, Trade>,
    pub repertoire: Repertoire,
    pub progress: Progress,
    pub calls: u64,
    pub spent: u64,
}

pub(super) struct Lane<'w> {
    pub watch: &'w Watch<'w>,
    pub menu: &'w Menu<'w>,
    pub corpus: &'w Corpus,
    pub machine: Machine<'w>,
    pub rng: Rng,
    pub history: History,
    pub mode: Mode,
    /// What this lane has found, which the corpus does not have yet.
    pub points: FxHashSet<Point>,
    pub traits: FxHashSet<u64>,
    pub harvest: Harvest,
}

impl<'w> Lane<'w> {
    pub(super) fn new(
        watch: &'w Watch<'w>,
        menu: &'w Menu,
        corpus: &'w Corpus,
        progress: &Progress,
        seed: u64,
    ) -> Self {
        let mut machine = watch.world.machine();
        machine.probe.known = Arc::clone(&corpus.points);
        let (history, points, traits) = Default::default();
        let harvest = Harvest { progress: progress.clone(), ..Harvest::default() };
        Self {
            watch,
            menu,
            corpus,
            machine,
            rng: Rng::with_seed(seed),
            history,
            mode: Mode::Mixed,
            points,
            traits,
            harvest,
        }
    }

    pub(super) fn explore(mut self, calls: u64, stop: Stop) -> Harvest {
        let has_calls = |lane: &Self| lane.harvest.spent < calls && !stop();
        while has_calls(&self) {
            self.mode = self.next_mode();
            if self.open() {
                self.improvise(has_calls);
                if matches!(self.mode, Mode::Honest | Mode::Ambush) {
                    self.offer_for_screening();
                }
            }
        }
        self.harvest
    }

    /// Goes to a state to play on from. Says no if it has made a whole move instead.
    fn open(&mut self) -> bool {
        let (menu, snapshot) = (self.menu, self.corpus.pick(self.mode, &mut self.rng));
        let steps = &snapshot.history.steps;
        self.machine.restore(&snapshot.state);
        self.history.clone_from(&snapshot.history);
        self.harvest.spent += u64::from(self.mode.is_outsiders());
        let choice = if self.mode == Mode::Mixed { 0 } else { self.rng.u8(..24) };
        match (self.mode, choice) {
            (Mode::Raid, 0..=6) if !steps.is_empty() => self.rework(steps.clone()),
            (Mode::Raid, 7..=10) if !self.corpus.trades.is_empty() => self.manipulate(steps),
            (Mode::Raid, 11) if self.rng.u8(..4) == 0 => self.trade_dust(),
            (Mode::Raid, 13..=16) => self.go_all_in(),
            (Mode::Raid, 17) if !self.calls_that_call_back().is_empty() => self.reenter(),
            (Mode::Raid, 18) if !steps.is_empty() && self.rng.bool() => self.climb(steps),
            (Mode::Raid, 19) if self.rng.bool() => self.tamper_with_the_fixture(),
            (Mode::Raid, 12) | (Mode::Ambush, 9) => self.impersonate(),
            (Mode::Ambush, 0..=2) if !menu.grants.is_empty() => self.misuse_a_grant(),
            (Mode::Ambush, 3) if !steps.is_empty() && snapshot.history.mode(self.watch.world) == Mode::Honest => {
                self.interfere(steps);
            }
            (Mode::Ambush, 4 | 5) if !menu.scripts.is_empty() => {
                let script = self.rng.usize(..menu.scripts.len());
                self.interfere(&menu.scripts[script]);
            }
            (Mode::Ambush, 6) => {
                self.join_a_test();
                return true;
            }
            (Mode::Ambush, 11) if !menu.scripts.is_empty() => self.play_all_parts(),
            (Mode::Ambush, 7) if self.rng.u8(..4) == 0 => self.refuse_in_a_test(),
            (Mode::Ambush, 7 | 10) if !menu.scripts.is_empty() => self.tamper_with_a_test(),
            (Mode::Ambush, 8) if !menu.scripts.is_empty() && self.rng.bool() => {
                let script = &menu.scripts[self.rng.usize(..menu.scripts.len())];
                let length = self.rng.usize(1..=script.len());
                self.sandwich(&script[..length]);
            }
            (Mode::Ambush, 8) if steps.iter().all(|step| step.actor.is_honest()) => self.sandwich(steps),
            (Mode::Honest, 0..=3) => {
                self.vary_a_test();
                return true;
            }
            (Mode::Raid | Mode::Ambush, 21..) => {
                self.play_a_part(U256::MAX);
                return true;
            }
            _ => return true,
        }
        false
    }

    fn improvise(&mut self, has_calls: impl Fn(&Self) -> bool + Copy) {
        let most = match self.mode {
            Mode::Mixed => 16,
            Mode::Raid => 8,
            Mode::Honest => 5,
            Mode::Ambush => 3,
        };
        for _ in 0..self.rng.usize(2..=most) {
            if self.history.steps.len() < MAX_STEPS && has_calls(self) {
                let (finds, length) = (self.harvest.finds.len(), self.history.steps.len());
                self.advance(has_calls);
                let is_new = self.harvest.finds.len() > finds;
                if self.history.steps.len() > length {
                    self.collect(is_new);
                }
            }
        }
    }

    pub(super) fn start_over(&mut self) {
        self.machine.restore(&self.watch.world.start);
        self.history = History::default();
    }

    fn next_mode(&mut self) -> Mode {
        if self.watch.world.source != Source::Fixture || self.menu.audited.is_empty() {
            return Mode::Mixed;
        }
        match self.rng.u8(..16) {
            _ if self.watch.world.is_in_use => Mode::Raid,
            0 | 1 => Mode::Mixed,
            // With no tests to learn from, there is little to be done among users.
            8..=11 if self.menu.scripts.is_empty() && !self.menu.balances.is_empty() => Mode::Raid,
            3..=5 if self.menu.balances.is_empty() => [Mode::Honest, Mode::Ambush][self.rng.usize(..2)],
            2..=5 => Mode::Raid,
            6..=10 => Mode::Honest,
            _ => Mode::Ambush,
        }
    }

    pub(super) fn chooser(&mut self) -> Chooser<'_> {
        let (world, now) = (self.watch.world, self.machine.state().now());
        Chooser {
            world,
            menu: self.menu,
            history: &self.history,
            now,
            mode: self.mode,
            calls_back: &self.harvest.progress.calls_back,
            depth: 0,
            rng: &mut self.rng,
        }
    }

    /// Plays the calls of the project's tests, each from the start.
    pub(super) fn study<'l>(mut self, lessons: impl Iterator<Item = &'l Vec<Step>>, stop: Stop) -> Harvest {
        for lesson in lessons.take_while(|_| !stop()) {
            self.start_over();
            lesson.iter().for_each(|step| drop(self.play(step)));
        }
        self.harvest
    }

    /// Plays a new step, and then variants that turn its comparisons: now and then one, and many if it reached new code.
    fn advance(&mut self, has_calls: impl Fn(&Self) -> bool) {
        let world = self.watch.world;
        let mut chooser = self.chooser();
        if let Some(step) = chooser.replayed_signature() {
            self.play(&step);
            return;
        }
        let mut step = chooser.step();
        if self.mode == Mode::Raid && step.actor != Actor::Lender && self.rng.u8(..3) == 0 {
            step = self.borrowed_move().unwrap_or(step);
        }
        if step.actor == Actor::Lender {
            self.play(&step);
            return;
        }
        if world.source == Source::Fixture
            && !step.actor.is_admin()
            && self.rng.u8(..if self.mode.is_outsiders() { 6 } else { 24 }) == 0
        {
            self.stretch(&mut step);
        }
        let mut next = Some(step);
        let mut tries = usize::from(self.rng.u8(..3) == 0);
        let mut model = None;
        while let Some(mut step) = next.take().filter(|_| self.history.steps.len() < MAX_STEPS && has_calls(self)) {
            let (known, is_first) = (self.points.len(), model.is_none());
            self.machine.probe.notes_comparisons = tries > 0;
            let outcome = self.sign_and_play(&mut step);
            let is_frontier = self.points.len() > known && !outcome.changed_state();
            if is_frontier && tries == 0 {
                // Once more, to see the comparisons.
                (next, tries, model) = (Some(step), 1 + TRIES_AT_FRONTIER, None);
                continue;
            }
            if is_first || is_frontier {
                model = Some((step, outcome.seen.comparisons));
            }
            tries = if is_frontier { TRIES_AT_FRONTIER } else { tries };
            if let Some((step, comparisons)) = model.as_ref().filter(|_| tries > 0) {
                tries -= 1;
                next = self.solved(step.clone(), comparisons);
            }
        }
    }

    pub(super) fn sign_and_play(&mut self, step: &mut Step) -> Outcome {
        if self.menu.takes_signature[step.call.function] {
            self.harvest.spent += 2 * CALLS_PER_RECOVERY;
            signing::sign(self.watch.world, &mut self.machine, step);
        }
        self.play(step)
    }

    pub(super) fn play(&mut self, step: &Step) -> Outcome {
        let (world, instructions) = (self.watch.world, self.machine.instructions);
        if step.is_misrouted(world) {
            self.harvest.spent += 1;
            return Outcome::default();
        }
        let (outcome, mut symptoms) = self.watch.play(step, &mut self.machine);
        symptoms.retain(|&symptom| symptom != Symptom::Setback);
        self.harvest.calls += 1;
        self.harvest.spent += 1 + (self.machine.instructions - instructions) / INSTRUCTIONS_PER_CALL;
        self.harvest.spent += CALLS_PER_RECOVERY * outcome.seen.recoveries.len() as u64;
        self.harvest.progress.note(world, step, &outcome);

        let changed = outcome.changed_state();
        if changed && world.source == Source::Fixture && !step.actor.is_honest() {
            self.measure_funds(step);
        }
        if changed || !symptoms.is_empty() {
            let reentered = outcome.seen.events.iter().any(|event| matches!(event, Event::Reentered(_)));
            let callback = step.callback.clone().filter(|_| reentered || !outcome.ok);
            self.history.steps.push(Step {
                callback,
                call: step.call.clone(),
                wait: step.wait + self.history.idle,
                ..*step
            });
            // A call that moves no tokens may have worked.
            let pulls_own_tokens = outcome.seen.rejection.as_ref().is_some_and(|it| it.is_own_pull);
            for symptom in symptoms {
                match symptom {
                    Symptom::Change => self.offer_for_checkup(step, &outcome),
                    Symptom::Rejected
                        if self.harvest.progress.has_succeeded(step.call.function) && !pulls_own_tokens => {}
                    Symptom::OddToken if self.history.includes(|actor| !actor.is_honest()) => {}
                    _ => self.offer_lead(symptom, &self.history.steps.clone()),
                }
            }
            self.history.steps.truncate(self.history.steps.len() - usize::from(!changed));
        }
        if changed {
            self.history.idle = 0;
            self.learn(step, &outcome);
        } else {
            self.machine.state_mut().elapsed -= step.wait;
        }
        outcome.word().into_iter().for_each(|word| self.history.remember(word));
        self.record(step, &outcome);
        outcome
    }

    fn measure_funds(&mut self, step: &Step) {
        let funds = Funds::measure(self.watch.world, step.actor, &self.menu.reserves, &mut self.machine);
        let had = Some(&self.history.funds.held).filter(|held| !held.is_empty()).unwrap_or(&self.menu.own_funds);
        let is_plain = self.mode == Mode::Raid && step.actor == Actor::Outsider;
        if let Some((pair, trade)) = is_plain.then(|| Trade::of(self.watch.world, step, had, &funds.held)).flatten() {
            self.harvest.trades.entry(pair).or_insert(trade);
        }
        if is_plain {
            self.harvest.repertoire.note(self.watch.world, step, had, &funds.held);
        }
        self.history.funds = funds;
    }

    fn learn(&mut self, step: &Step, outcome: &Outcome) {
        let assets = &self.watch.world.assets;
        let is_moved = |asset: &Asset| match *asset {
            Asset::Ether => outcome.moved_ether,
            Asset::Token(token) => outcome.writes.iter().any(|write| write.contract == token),
        };
        let moved = assets
            .iter()
            .enumerate()
            .filter(|(_, asset)| is_moved(asset))
            .fold(0, |all, (index, _)| all | 1 << (index % 64));
        if !outcome.created.is_empty() {
            self.history.made.extend(routes::adopt(&mut self.machine, &self.watch.world.functions, &outcome.created));
        }
        self.history.assets_moved |= moved;
        if let Actor::User(user) = step.actor
            && moved != 0
            && outcome.seen.ran_audited_code
            && self.history.customers.len() < 3
            && !self.history.customers.contains(&user)
        {
            self.history.customers.push(user);
        }
        self.history.has_victim |= step.actor.is_honest() && moved != 0;
        let sent = step.call.args.iter().filter_map(|arg| Some(arg.as_uint()?.0)).chain([step.call.value]);
        let stored = outcome.writes.iter().map(|write| write.new).filter(|word| word.bit_len() < 128).take(6);
        stored.chain(sent).for_each(|number| self.history.remember(number));
        if self.watch.world.source == Source::Fixture {
            let counters = outcome.writes.iter().filter(|write| write.is_count());
            let returned = outcome.word().filter(|word| !(17..200).contains(&word.bit_len()));
            let ids = counters.take(1).flat_map(|write| [write.old, write.new]).chain(returned);
            ids.for_each(|id| self.history.remember_id(id));
        }
    }

    /// The step again, with an argument, its ether or its time changed to turn one of its comparisons.
    fn solved(&mut self, mut step: Step, comparisons: &[(U256, U256)]) -> Option<Step> {
        let (state, world) = (self.machine.state(), self.watch.world);
        let is_attacked = world.source != Source::Suite;
        let clocks = [(state.now() + step.wait, 1), (state.number().saturating_to(), SECONDS_PER_BLOCK)];
        let until = |(now, then): (U256, U256)| {
            let (_, seconds) = clocks.into_iter().find(|&(clock, _)| U256::from(clock) == now)?;
            u64::try_from(then.checked_sub(now)?)
                .ok()?
                .checked_add(1)?
                .checked_mul(seconds)
                .filter(|&wait| wait < MAX_WAIT)
        };
        let wait = comparisons.iter().rev().find_map(|&(a, b)| until((a, b)).or(until((b, a))));
        if let Some(wait) = wait.filter(|_| is_attacked && self.rng.bool()) {
            step.wait = (step.wait + wait).min(MAX_WAIT);
            return Some(step);
        }

        if !step.actor.is_honest() && self.rng.u8(..3) == 0 && values::solve_address(&mut step.call.args, comparisons) {
            return Some(step);
        }
        let repeats = step.callback.as_ref().is_some_and(|callback| callback.calls[0] == step.call);
        let function = &world.functions[step.call.function];
        let is_payable = function.payable && is_attacked;
        let mut places = values::words_mut(&mut step.call.args);
        let mut words: Vec<_> = places.iter().map(|place| values::word_of(place)).collect();
        words.extend(is_payable.then_some(step.call.value));
        if !values::solve(&mut words, comparisons, &mut self.rng) {
            return None;
        }
        // `msg.sig` is at the start of a word, but a selector that was shifted out of the data is at its end.
        if function.takes_raw_data() && words[0].bit_len() <= 32 {
            words[0] <<= 224;
        }
        places.iter_mut().zip(&words).for_each(|(place, &word)| **place = values::with_word(place.clone(), word));
        step.call.value = words.get(places.len()).copied().unwrap_or_default();
        if let Some(callback) = step.callback.as_mut().filter(|_| repeats) {
            callback.calls[0] = step.call.clone();
        }
        Some(step)
    }
}

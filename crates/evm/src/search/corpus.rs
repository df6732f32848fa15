//! The states worth coming back to.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::{Address, U256};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::all_in::Repertoire;
use super::funds::Funds;
use super::market::{Pair, Trade};
use crate::runtime::program::Point;
use crate::runtime::seen::PointSet;
use crate::runtime::state::State;
use crate::step::Step;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;
use crate::worlds::{Instance, Source, World};

/// Who acts in a run of steps. Outside a fixture's world, every run is mixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Mixed,
    /// Only the outsider, from the start.
    Raid,
    /// Only honest people, who use the audited functions with everyday amounts.
    Honest,
    /// Only the outsider, after honest people.
    Ambush,
}

impl Mode {
    pub(super) fn is_outsiders(self) -> bool {
        matches!(self, Self::Raid | Self::Ambush)
    }
}

/// A sequence so far, but for the state that it led to.
#[derive(Clone, Default)]
pub(super) struct History {
    /// Only those that changed something.
    pub steps: Vec<Step>,
    /// The seconds that have passed since the last of them.
    pub idle: u64,
    /// The latest numbers that were sent, stored or returned.
    pub numbers: Vec<U256>,
    /// The latest that were returned by a step, or that a counter went through. They may name a new position.
    pub ids: Vec<U256>,
    /// Some honest user has parted with ether or tokens.
    pub has_victim: bool,
    /// The first users who paid into audited code, or were paid by it.
    pub customers: Vec<Address>,
    /// A bit for each of the world's assets.
    pub assets_moved: u64,
    /// The contracts that the steps made.
    pub made: Vec<Instance>,
    /// After the outsider's last step, in a fixture's world.
    pub funds: Funds,
}

impl History {
    const NUMBERS_KEPT: usize = 24;
    const IDS_KEPT: usize = 4;

    pub(super) fn remember_id(&mut self, id: U256) {
        self.ids.retain(|&known| known != id);
        self.ids.push(id);
        self.ids.drain(..self.ids.len().saturating_sub(Self::IDS_KEPT));
    }

    pub(super) fn remember(&mut self, number: U256) {
        if !number.is_zero() && !self.numbers.contains(&number) {
            if self.numbers.len() == Self::NUMBERS_KEPT {
                self.numbers.remove(0);
            }
            self.numbers.push(number);
        }
    }

    /// The best start has a victim and a contract that has just called back, and little that a theft must first win back.
    pub(super) fn merit(&self) -> i32 {
        let stakes = self.steps.iter().filter(|step| !step.actor.is_honest() && !step.call.value.is_zero()).count();
        let terms = [
            (4, usize::from(self.has_victim)),
            (2, usize::from(self.includes(Actor::can_call_back))),
            (6, usize::from(self.steps.last().is_some_and(|step| step.callback.is_some()))),
            (1, self.assets_moved.count_ones().min(3) as usize),
            (-2, usize::from(self.includes(Actor::is_admin))),
            (-3, stakes.saturating_sub(1)),
            (-1, self.steps.len() / 2),
        ];
        terms.into_iter().map(|(weight, count)| weight * count as i32).sum()
    }

    /// Whether the outsider has acted alone, and has not waited.
    pub(super) fn is_raid(&self) -> bool {
        self.steps.iter().all(|step| step.wait == 0 && !step.actor.is_honest() && step.actor != Actor::Lure)
    }

    /// Whether the outsider has come last, and has kept their funds at one address.
    fn is_ambush(&self) -> bool {
        let mut attack = self.steps.iter().skip_while(|step| step.actor.is_honest());
        attack.all(|step| matches!(step.actor, Actor::Outsider | Actor::Delegated))
    }

    /// The kind of run whose states are kept together with this one.
    pub(super) fn mode(&self, world: &World) -> Mode {
        if world.source != Source::Fixture {
            Mode::Mixed
        } else if self.is_raid() {
            Mode::Raid
        } else if self.steps.iter().all(|step| step.actor.is_honest()) {
            Mode::Honest
        } else if self.is_ambush() {
            Mode::Ambush
        } else {
            Mode::Mixed
        }
    }

    pub(super) fn has_loan(&self) -> bool {
        self.includes(|actor| actor == Actor::Lender)
    }

    pub(super) fn includes(&self, kind: fn(Actor) -> bool) -> bool {
        self.steps.iter().any(|step| kind(step.actor))
    }
}

pub(super) struct Snapshot {
    pub state: State,
    pub history: History,
    /// How promising it is, against another picked at random.
    pub merit: i32,
}

/// A step that did something new to its lane.
pub(super) struct Find {
    pub points: Vec<Point>,
    /// Hashes of what is new about the state, such as the size of a stored number.
    pub traits: Vec<u64>,
    /// `None` if the step changed nothing.
    pub snapshot: Option<Snapshot>,
}

pub(super) struct Corpus {
    pub points: Arc<PointSet>,
    pub traits: FxHashSet<u64>,
    pub trades: BTreeMap<Pair, Trade>,
    pub repertoire: Repertoire,
    /// The start comes first.
    snapshots: Vec<Snapshot>,
    /// In a fixture's world, those of each mode are kept apart.
    raids: Vec<Snapshot>,
    ambushes: Vec<Snapshot>,
    honest: Vec<Snapshot>,
    bytes_left: usize,
}

impl Corpus {
    pub(super) fn new(world: &World, bytes: usize) -> Self {
        let start = Snapshot { state: world.start.clone(), history: History::default(), merit: 0 };
        let mut points = PointSet::default();
        world.setup_points.iter().for_each(|&point| _ = points.insert(point));
        Self {
            points: Arc::new(points),
            traits: FxHashSet::default(),
            snapshots: vec![start],
            trades: Trade::in_pairs(world),
            repertoire: Repertoire::default(),
            raids: Vec::new(),
            ambushes: Vec::new(),
            honest: Vec::new(),
            bytes_left: bytes,
        }
    }

    /// Says whether the find reached new code.
    pub(super) fn add(&mut self, world: &World, find: Find) -> bool {
        let points = Arc::make_mut(&mut self.points);
        let has_new_code = find.points.into_iter().filter(|&point| points.insert(point)).count() > 0;
        let has_new_trait = find.traits.into_iter().filter(|&hash| self.traits.insert(hash)).count() > 0;
        if let Some(mut snapshot) = find.snapshot.filter(|_| has_new_code || has_new_trait) {
            let bytes = 1024 + snapshot.state.own_bytes() + 1024 * snapshot.history.steps.len();
            if let Some(left) = self.bytes_left.checked_sub(bytes) {
                self.bytes_left = left;
                snapshot.merit += 6 * i32::from(has_new_code);
                let (history, length) = (&snapshot.history, snapshot.history.steps.len() as i32);
                match history.mode(world) {
                    Mode::Raid => {
                        let has_reentered = history.steps.last().is_some_and(|step| step.callback.is_some());
                        let merit = history.funds.merit() + 2 * i32::from(has_reentered) - length;
                        self.raids.push(Snapshot { merit, ..snapshot });
                    }
                    Mode::Honest => {
                        let is_open = history.steps.iter().any(|step| {
                            step.actor.is_admin() && world.functions[step.call.function].role == Role::Audited
                        });
                        let merit = 4 * history.customers.len().min(2) as i32
                            + 3 * i32::from(is_open)
                            + 2 * i32::from(has_new_code)
                            - length;
                        self.honest.push(Snapshot { merit, ..snapshot });
                    }
                    Mode::Ambush => {
                        let has_stake = history.funds.flows.iter().any(|&flow| flow < 0);
                        let merit = 3 * history.customers.len().min(1) as i32 + 3 * i32::from(has_stake) - length;
                        self.ambushes.push(Snapshot { merit, ..snapshot });
                    }
                    Mode::Mixed => self.snapshots.push(snapshot),
                }
            }
        }
        has_new_code
    }

    pub(super) fn pick(&self, mode: Mode, rng: &mut Rng) -> &Snapshot {
        let all = match mode {
            Mode::Raid => &self.raids,
            Mode::Ambush if !self.ambushes.is_empty() && rng.u8(..5) < 2 => &self.ambushes,
            Mode::Mixed if self.honest.is_empty() || rng.bool() => &self.snapshots,
            _ => &self.honest,
        };
        let rivals = match rng.u8(..8) {
            0 => 0,
            1 | 2 => 1,
            3..=5 => 3,
            _ => 12,
        };
        let rivals = (0..rivals).filter_map(|_| rng.choice(all));
        rivals.max_by_key(|snapshot| snapshot.merit).unwrap_or(&self.snapshots[0])
    }
}

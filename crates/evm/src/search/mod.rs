//! Coverage-guided search for call sequences, in rounds.
//!
//! A round runs a fixed number of lanes side by side. Each has its own seed and sees the corpus as the round began, and
//! their finds are merged in order. So the result depends on the seed and the number of calls, and not on the cores.

mod arguments;
mod choose;
mod corpus;
mod lane;
mod menu;
mod progress;
mod signing;

use std::collections::BTreeMap;
use std::mem::discriminant;

use rayon::prelude::*;

use self::corpus::Corpus;
use self::lane::{Lane, Lead};
use self::menu::Menu;
pub use self::progress::Obstacle;
use self::progress::Progress;
use crate::Stop;
use crate::judge::exploit::{self, Exploit};
use crate::judge::shrink::shrink;
use crate::judge::symptom::Watch;
use crate::judge::{Cause, Harm, Judge, Verdict};
use crate::runtime::program::Point;
use crate::step::Step;
use crate::worlds::World;

const LANES: u64 = 16;
const CALLS_PER_LANE: u64 = 256;
/// For the snapshots of all worlds together.
const SNAPSHOT_BYTES: usize = 256 << 20;
const MAX_LEADS_PER_ROUND: usize = 16;

/// For each world. A call that runs long counts as several, so that an endless loop does not take endless time.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub calls: u64,
    /// Stop once nothing new has turned up in this many calls, and in as many as came before them.
    pub patience: Option<u64>,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    NothingNew,
    Allowance,
    Stopped,
}

/// What the search of one world came to.
pub struct Campaign {
    /// One for each bug.
    pub exploits: Vec<Exploit>,
    /// The steps that the search tried. Checks, shrinking and replays are not counted.
    pub calls: u64,
    pub end: End,
    corpus: Corpus,
    progress: Progress,
}

impl Campaign {
    /// Whether any call to this one of the world's functions succeeded, be it by the fixture or by another contract.
    pub fn succeeded(&self, function: usize) -> bool {
        self.progress.has_succeeded(function)
    }

    /// The audited functions that other contracts called with success, by program and selector, in no order.
    pub fn called(&self) -> impl Iterator<Item = (crate::ProgramId, [u8; 4])> {
        self.progress.called()
    }

    /// What stopped the call to it that got furthest.
    pub fn obstacle(&self, world: &World, function: usize) -> Option<Obstacle> {
        self.progress.obstacle(world, function)
    }

    pub fn reached(&self, point: Point) -> bool {
        self.corpus.points.contains(point)
    }
}

/// Searches all worlds, a round each in turn, so that a deadline falls on all alike.
pub fn search(worlds: &[World], allowance: Allowance, stop: Stop) -> Vec<Campaign> {
    let bytes_each = SNAPSHOT_BYTES / worlds.len().max(1);
    let mut searches: Vec<_> = worlds.par_iter().map(|world| Search::new(world, bytes_each)).collect();
    while !stop() && searches.iter().any(|search| search.end(allowance).is_none()) {
        searches
            .par_iter_mut()
            .filter(|search| search.end(allowance).is_none())
            .for_each(|search| search.round(allowance, stop));
    }
    let finish = |search: Search| {
        let end = search.end(allowance).unwrap_or(End::Stopped);
        Campaign {
            exploits: search.exploits,
            calls: search.calls,
            end,
            corpus: search.corpus,
            progress: search.progress,
        }
    };
    searches.into_iter().map(finish).collect()
}

struct Search<'w> {
    watch: Watch<'w>,
    menu: Menu<'w>,
    corpus: Corpus,
    progress: Progress,
    /// In how many rounds each lead came up. `None` once it has led to a proof.
    leads: BTreeMap<Lead, Option<u64>>,
    exploits: Vec<Exploit>,
    rounds: u64,
    calls: u64,
    spent: u64,
    spent_at_last_find: u64,
}

impl<'w> Search<'w> {
    fn new(world: &'w World<'w>, snapshot_bytes: usize) -> Self {
        Self {
            watch: Watch::new(world),
            menu: Menu::new(world),
            corpus: Corpus::new(world, snapshot_bytes),
            progress: Progress::new(world),
            leads: BTreeMap::new(),
            exploits: Vec::new(),
            rounds: 0,
            calls: 0,
            spent: 0,
            spent_at_last_find: 0,
        }
    }

    fn end(&self, allowance: Allowance) -> Option<End> {
        let idle = self.spent - self.spent_at_last_find;
        if self.spent >= allowance.calls {
            Some(End::Allowance)
        } else if self.menu.is_empty() || allowance.patience.is_some_and(|it| idle >= it.max(self.spent_at_last_find)) {
            Some(End::NothingNew)
        } else {
            None
        }
    }

    fn round(&mut self, allowance: Allowance, stop: Stop) {
        let (left, lessons) = (allowance.calls - self.spent, &self.watch.world.lessons);
        let explore = |lane: u64| {
            let calls = left.saturating_sub(lane * CALLS_PER_LANE).min(CALLS_PER_LANE);
            let seed = allowance.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(self.rounds * LANES + lane);
            let explorer = Lane::new(&self.watch, &self.menu, &self.corpus, &self.progress, seed);
            if self.rounds == 0 && !lessons.is_empty() {
                explorer.study(lessons.iter().skip(lane as usize).step_by(LANES as usize), stop)
            } else {
                explorer.explore(calls, stop)
            }
        };
        // Taken one at a time, so that no core idles while another has lanes in hand.
        let harvests: Vec<_> = (0..LANES as u16).into_par_iter().with_max_len(1).map(u64::from).map(explore).collect();
        self.rounds += 1;

        let mut leads = BTreeMap::new();
        let mut is_news = false;
        for harvest in harvests {
            (self.calls, self.spent) = (self.calls + harvest.calls, self.spent + harvest.spent);
            self.progress.merge(harvest.progress);
            harvest.finds.into_iter().for_each(|find| is_news |= self.corpus.add(find));
            for (lead, steps) in harvest.leads {
                let shortest = leads.entry(lead).or_insert_with(|| steps.clone());
                if steps.len() < shortest.len() {
                    *shortest = steps;
                }
            }
        }
        let due: Vec<_> = leads.into_iter().filter(|(lead, _)| self.is_due(*lead)).take(MAX_LEADS_PER_ROUND).collect();
        let follow = |(lead, steps): (Lead, _)| {
            let (steps, verdict) = shrink(&mut Judge::new(&self.watch), lead.symptom, steps, stop)?;
            let exploit =
                self.is_wanted(&verdict, &steps).then(|| exploit::replay(self.watch.world, lead.symptom, steps));
            Some((lead, verdict.proven, exploit.flatten()))
        };
        for (lead, proven, exploit) in due.into_par_iter().filter_map(follow).collect::<Vec<_>>() {
            if proven {
                self.leads.insert(lead, None);
            }
            is_news |= exploit.is_some_and(|exploit| self.keep(exploit));
        }
        if is_news {
            self.spent_at_last_find = self.spent;
        }
    }

    /// A lead that keeps proving harmless is followed ever more rarely.
    fn is_due(&mut self, lead: Lead) -> bool {
        let Some(count) = self.leads.entry(lead).or_insert(Some(0)) else { return false };
        *count += 1;
        count.is_power_of_two() || *count == 3
    }

    fn is_wanted(&self, verdict: &Verdict, steps: &[Step]) -> bool {
        let is_unaided = steps
            .iter()
            .all(|step| !step.actor.is_admin() && !self.watch.world.functions[step.call.function].is_scenery());
        let is_gain = matches!(verdict.harm, Harm::Theft { cause: Cause::Unknown, .. });
        let is_as_good = |kept: &Exploit| is_same_bug(&kept.verdict, verdict) && kept.steps.len() <= steps.len();
        (verdict.proven || is_gain && is_unaided) && !self.exploits.iter().any(is_as_good)
    }

    fn keep(&mut self, exploit: Exploit) -> bool {
        let is_wanted = self.is_wanted(&exploit.verdict, &exploit.steps);
        if is_wanted {
            self.exploits.retain(|kept| !is_same_bug(&kept.verdict, &exploit.verdict));
            self.exploits.push(exploit);
        }
        is_wanted
    }
}

fn is_same_bug(a: &Verdict, b: &Verdict) -> bool {
    let is_same_harm = match (&a.harm, &b.harm) {
        (Harm::Theft { cause: a, .. }, Harm::Theft { cause: b, .. }) => discriminant(a) == discriminant(b),
        (Harm::Property(_) | Harm::Breach(_), _) => a.harm == b.harm,
        (a, b) => discriminant(a) == discriminant(b),
    };
    is_same_harm && a.suspect == b.suspect && (a.suspect.is_some() || a.site == b.site)
}

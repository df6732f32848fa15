//! Coverage-guided search for call sequences, in rounds.
//!
//! A round runs a fixed number of lanes side by side. Each has its own seed and sees the corpus as the round began, and
//! their finds are merged in order. So the result depends on the seed and the number of calls, and not on the cores.

mod all_in;
mod arguments;
mod callbacks;
mod checkups;
mod choose;
mod climbing;
mod corpus;
mod funds;
mod imitation;
mod impostor;
mod lane;
mod leads;
mod market;
mod menu;
mod moves;
mod novelty;
pub(crate) mod payloads;
mod progress;
mod relations;
mod screenings;
mod shaping;
pub(crate) mod signing;
mod tampering;

use std::collections::BTreeMap;
use std::mem::discriminant;

use rayon::prelude::*;

use self::checkups::Checkups;
use self::corpus::Corpus;
use self::lane::Lane;
use self::leads::{Lead, Leads};
use self::menu::Menu;
pub use self::progress::Obstacle;
use self::progress::Progress;
use self::screenings::{Screenings, Story};
use crate::Stop;
use crate::judge::exploit::{self, Exploit};
use crate::judge::shrink::shrink;
use crate::judge::symptom::{Symptom, Watch};
use crate::judge::{Cause, Fault, Harm, Judge, Verdict};
use crate::runtime::program::Point;
use crate::step::Step;
use crate::worlds::{Source, World};

const LANES: u64 = 16;
const CALLS_PER_LANE: u64 = 256;
/// For the snapshots of all worlds together.
const SNAPSHOT_BYTES: usize = 256 << 20;
/// The world of a test's fixture gets this many times the rounds of another, and by default the calls.
const FIXTURES_SHARE: u64 = 4;
/// A world that is there only to try odd tokens gets one part in this many of the calls.
const ODD_TOKENS_PART: u64 = 2;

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

/// Searches all worlds, each in turn, so that a deadline falls on all alike.
pub fn search(worlds: &[World], allowance: Allowance, stop: Stop) -> Vec<Campaign> {
    let bytes_each = SNAPSHOT_BYTES / worlds.len().max(1);
    let mut searches: Vec<_> = worlds.par_iter().map(|world| Search::new(world, bytes_each)).collect();
    while !stop() && searches.iter().any(|search| search.end(allowance).is_none()) {
        // A project may have a dozen suites, and they must not crowd out its one fixture.
        let open = searches.iter().filter(|search| search.end(allowance).is_none());
        let (fixtures, others): (Vec<_>, Vec<_>) = open.map(Search::share).partition(|&share| share > 1);
        let turns = others.len().div_ceil(2 * fixtures.len().max(1)) as u64;
        searches.par_iter_mut().for_each(|search| {
            for _ in 0..if search.share() > 1 { search.share() * turns.max(1) } else { 1 } {
                if search.end(allowance).is_none() && !stop() {
                    search.round(allowance, stop);
                }
            }
        });
    }
    let finish = |mut search: Search| {
        let end = search.end(allowance).unwrap_or(End::Stopped);
        search.exploits.retain(|exploit| {
            let is_unusable = matches!(exploit.verdict.harm, Harm::Unusable { fault, .. } if fault != Fault::Allowance);
            !is_unusable || !search.progress.has_succeeded(exploit.steps[exploit.culprit].call.function)
        });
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

/// What came of judging and shrinking one sequence.
struct Inquiry {
    /// In the search's own units of calls.
    cost: u64,
    /// `None` if there was no verdict. Dust does not count, since the same bug may give more.
    proven: Option<bool>,
    exploit: Option<Exploit>,
}

struct Search<'w> {
    watch: Watch<'w>,
    menu: Menu<'w>,
    corpus: Corpus,
    progress: Progress,
    leads: Leads,
    screenings: Screenings,
    checkups: Checkups,
    exploits: Vec<Exploit>,
    rounds: u64,
    calls: u64,
    spent: u64,
    spent_at_last_find: u64,
}

impl<'w> Search<'w> {
    fn new(world: &'w World<'w>, snapshot_bytes: usize) -> Self {
        let menu = Menu::new(world);
        Self {
            watch: Watch::new(world),
            screenings: Screenings::new(world, &menu),
            menu,
            corpus: Corpus::new(world, snapshot_bytes),
            progress: Progress::new(world),
            leads: Leads::default(),
            checkups: Checkups::default(),
            exploits: Vec::new(),
            rounds: 0,
            calls: 0,
            spent: 0,
            spent_at_last_find: 0,
        }
    }

    fn share(&self) -> u64 {
        let is_tested = self.watch.world.fixture().is_some_and(|fixture| !fixture.is_script);
        if self.watch.world.source == Source::Fixture && is_tested && !self.watch.world.is_in_use {
            FIXTURES_SHARE
        } else {
            1
        }
    }

    fn own(&self, mut allowance: Allowance) -> Allowance {
        if self.watch.world.oddity.is_some() {
            allowance.calls = allowance.calls.div_ceil(ODD_TOKENS_PART);
        }
        let Some(patience) = allowance.patience else {
            let part = if self.watch.world.is_in_use { FIXTURES_SHARE } else { 1 };
            return Allowance { calls: allowance.calls.div_ceil(part), ..allowance };
        };
        // An attack on a protocol's accounts runs no new code, so there is no sign that one is near.
        let patience = Some(patience * self.share().pow(2));
        Allowance { calls: allowance.calls * self.share(), patience, ..allowance }
    }

    fn end(&self, allowance: Allowance) -> Option<End> {
        let allowance = self.own(allowance);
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
        let (left, lessons) = (self.own(allowance).calls - self.spent, &self.watch.world.lessons);
        let explore = |lane: u64| {
            let calls = left.saturating_sub(lane * CALLS_PER_LANE).min(CALLS_PER_LANE);
            let seed = allowance.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(self.rounds * LANES + lane);
            let explorer = Lane::new(&self.watch, &self.menu, &self.corpus, &self.progress, seed);
            if self.rounds == 0 && !lessons.is_empty() && !self.watch.world.is_in_use {
                explorer.study(lessons.iter().skip(lane as usize).step_by(LANES as usize), stop)
            } else {
                explorer.explore(calls, stop)
            }
        };
        // Taken one at a time, so that no core idles while another has lanes in hand.
        let harvests: Vec<_> = (0..LANES as u16).into_par_iter().with_max_len(1).map(u64::from).map(explore).collect();
        self.rounds += 1;

        let (mut leads, mut stories) = (BTreeMap::new(), Vec::new());
        let mut is_news = false;
        for harvest in harvests {
            (self.calls, self.spent) = (self.calls + harvest.calls, self.spent + harvest.spent);
            self.progress.merge(harvest.progress);
            harvest.finds.into_iter().for_each(|find| is_news |= self.corpus.add(self.watch.world, find));
            harvest.trades.into_iter().for_each(|(pair, trade)| _ = self.corpus.trades.entry(pair).or_insert(trade));
            self.corpus.repertoire.merge(harvest.repertoire);
            stories.extend(harvest.story);
            harvest.checkups.into_iter().for_each(|(kind, sequence)| self.checkups.add(kind, sequence));
            for (lead, steps) in harvest.leads {
                let shortest = leads.entry(lead).or_insert_with(|| steps.clone());
                if steps.len() < shortest.len() {
                    *shortest = steps;
                }
            }
        }
        self.watch.ways_out.clone_from(&self.progress.ways_out);
        is_news |= self.follow_leads(leads, stop);
        if !self.watch.world.is_in_use {
            self.screen(stories, stop);
        }
        if self.make_checkups(stop) || is_news {
            self.spent_at_last_find = self.spent;
        }
    }

    fn follow_leads(&mut self, offered: BTreeMap<Lead, Vec<Step>>, stop: Stop) -> bool {
        let due = self.leads.take_due(offered, self.spent / 2);
        let follow = |(lead, steps): (Lead, _)| (lead, self.inquire(lead.symptom, steps, stop));
        let mut is_news = false;
        for (lead, inquiry) in due.into_par_iter().with_max_len(1).map(follow).collect::<Vec<_>>() {
            self.leads.note(lead, inquiry.cost, inquiry.proven == Some(true));
            is_news |= inquiry.exploit.is_some_and(|exploit| self.keep(exploit));
        }
        is_news
    }

    fn screen(&mut self, stories: Vec<Story>, stop: Stop) {
        let due = self.screenings.take_due(stories, self.spent / 2);
        let screen = |steps: Vec<Step>| {
            let mut judge = Judge::new(&self.watch);
            (judge.screen(&steps), judge.machine.effort(), steps)
        };
        let results: Vec<_> = due.into_par_iter().with_max_len(1).filter(|_| !stop()).map(screen).collect();
        for (signs, cost, steps) in results {
            self.screenings.note(cost);
            signs.into_iter().for_each(|(last, sign)| self.checkups.add_screened(steps[..=last].to_vec(), sign));
        }
    }

    /// They take about as long as the lanes do in a fixture's world, and a quarter of that in a guessed one.
    fn make_checkups(&mut self, stop: Stop) -> bool {
        let is_thorough = self.watch.world.source == Source::Fixture && !self.watch.world.is_in_use;
        let allowance = if is_thorough { self.spent } else { self.spent / 4 };
        let due = self.checkups.take_due(allowance);
        let check =
            |steps: Vec<Step>| (steps[steps.len() - 1].call.function, self.inquire(Symptom::Change, steps, stop));
        let mut is_news = false;
        let results: Vec<_> = due.into_par_iter().with_max_len(1).filter(|_| !stop()).map(check).collect();
        for (function, Inquiry { cost, proven, exploit }) in results {
            // Shrinking a proof is not held against the checkups to come.
            self.checkups.note(function, if proven == Some(true) { 0 } else { cost }, proven);
            is_news |= exploit.is_some_and(|exploit| self.keep(exploit));
        }
        is_news
    }

    fn inquire(&self, symptom: Symptom, steps: Vec<Step>, stop: Stop) -> Inquiry {
        let mut judge = Judge::new(&self.watch);
        let found = shrink(&mut judge, symptom, steps, stop);
        Inquiry {
            cost: judge.machine.effort(),
            proven: found.as_ref().map(|(_, verdict)| verdict.proven && !verdict.is_dust),
            exploit: found.and_then(|(steps, verdict)| self.exploit(symptom, steps, &verdict, stop)),
        }
    }

    fn exploit(&self, symptom: Symptom, steps: Vec<Step>, verdict: &Verdict, stop: Stop) -> Option<Exploit> {
        let is_wanted = match &verdict.demonstration {
            Some(shown) => self.is_wanted(verdict, &shown.steps, shown.culprit),
            None => self.is_wanted(verdict, &steps, steps.len() - 1),
        };
        is_wanted.then(|| exploit::replay(&self.watch, symptom, steps, stop))?
    }

    /// Of what is not proven, only a drain is worth a reader's time.
    fn is_wanted(&self, verdict: &Verdict, steps: &[Step], culprit: usize) -> bool {
        let is_drain = matches!(verdict.harm, Harm::Theft { cause: Cause::Drained(_), .. });
        let is_as_good = |kept: &Exploit| {
            is_same_bug(kept, verdict, &steps[culprit])
                && (!kept.verdict.proven, kept.verdict.is_dust, kept.steps.len())
                    <= (!verdict.proven, verdict.is_dust, steps.len())
        };
        (verdict.proven || is_drain) && !self.exploits.iter().any(is_as_good)
    }

    fn keep(&mut self, exploit: Exploit) -> bool {
        let is_wanted = self.is_wanted(&exploit.verdict, &exploit.steps, exploit.culprit);
        if is_wanted {
            self.exploits.retain(|kept| !is_same_bug(kept, &exploit.verdict, &exploit.steps[exploit.culprit]));
            self.exploits.push(exploit);
        }
        is_wanted
    }
}

fn is_same_bug(kept: &Exploit, verdict: &Verdict, culprit: &Step) -> bool {
    let is_same_function = kept.steps[kept.culprit].call.function == culprit.call.function;
    let is_same_harm = match (&kept.verdict.harm, &verdict.harm) {
        (Harm::Theft { cause: Cause::Taken(_), .. }, Harm::Theft { cause: Cause::Taken(_), .. })
        | (Harm::Theft { cause: Cause::Robbed(_), .. }, Harm::Theft { cause: Cause::Robbed(_), .. })
        | (Harm::Stranded { .. }, Harm::Stranded { .. })
        | (Harm::Lost { .. }, Harm::Lost { .. })
        | (Harm::PaidTwice { .. }, Harm::PaidTwice { .. })
        | (Harm::Replayed(_), Harm::Replayed(_))
        | (Harm::Obstructed, Harm::Obstructed)
        | (Harm::Jammed, Harm::Jammed) => is_same_function,
        (Harm::Theft { cause: a, .. }, Harm::Theft { cause: b, .. }) => discriminant(a) == discriminant(b),
        (Harm::Property(_) | Harm::Breach(_), _) => kept.verdict.harm == verdict.harm,
        (a, b) => discriminant(a) == discriminant(b),
    };
    let is_same_place = verdict.suspect.is_some() || kept.verdict.site == verdict.site;
    is_same_harm && kept.verdict.suspect == verdict.suspect && is_same_place
}

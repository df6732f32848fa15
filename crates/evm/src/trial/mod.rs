//! Judges an ordinary Foundry test by what it does, whatever it asserts.
//!
//! 1. The test runs once, and `Transcript` keeps its moves. Those before the attacker's first are its set-up.
//! 2. The others are played again from that state as plain transactions, with no cheatcodes. `fouls` looks for all that
//!    a real attacker could not have done.
//! 3. `sequence` gives the plain calls to the search's own judges. `takings` measures an attack that has contracts of its
//!    own, by the same experiment: play it with and without the attacker, and let everybody leave.

mod attack;
mod calls;
mod fouls;
mod sequence;
mod takings;

use alloy_primitives::Address;
use rustc_hash::FxHashSet;

pub use self::attack::ATTACKER;
use self::attack::{Attack, is_preparation};
pub use self::calls::{Line, LineKind};
pub use self::fouls::Foul;
pub use self::takings::{Doubt, Taking};
use crate::judge::exploit::{BalanceChange, Exploit};
use crate::runtime::cheats::{Act, Move, Notes, Transcript};
use crate::runtime::machine::{Machine, Outcome, Transaction};
use crate::runtime::program::{Build, Point};
use crate::runtime::revert;
use crate::runtime::tracer::Tracer;
use crate::worlds::fixture::{Fixture, Paused, SENDER, Standing, TEST_CONTRACT, as_test};
use crate::worlds::{Instance, Source, World};
use crate::{Allowance, Stop};

/// The calls of a search that starts from a test's attack.
const SHORT_SEARCH: Allowance = Allowance { calls: 8192, patience: None, seed: 0 };

pub struct Trial<'b> {
    /// As the attack begins.
    pub world: World<'b>,
    pub ruling: Ruling,
    /// Completes "the test", if it did not run to its end or failed an assertion.
    pub failure: Option<String>,
    pub has_reverted: bool,
    /// The attacker's accounts.
    pub party: Vec<Address>,
    /// The contracts that the attack made.
    pub made: Vec<Instance>,
    /// The calls of the test function before the attack, and those from then on.
    pub setup: Vec<Line>,
    pub calls: Vec<Line>,
    pub balances: Vec<BalanceChange>,
    points: FxHashSet<Point>,
    paused: Paused<'b>,
}

pub enum Ruling {
    /// By the search's own judges, in this world.
    Exploit(Box<Exploit>),
    Taking(Taking),
    /// With why a gain of the attacker's does not count, if there is one.
    Harmless(Option<Doubt>),
    Void(Foul),
}

impl Trial<'_> {
    /// Whether the attack ran this code.
    pub fn reached(&self, point: Point) -> bool {
        self.points.contains(&point)
    }

    pub fn is_proven(&self) -> bool {
        matches!(self.ruling, Ruling::Exploit(_) | Ruling::Taking(_))
    }
}

impl<'b> Trial<'b> {
    /// What a short search proves, when it starts from the test's calls.
    pub fn search_on(&self, stop: Stop) -> Option<(World<'b>, Vec<Exploit>)> {
        let worlds = [self.paused.world(Some(ATTACKER), true).ok()?];
        let allowance = Allowance { calls: 4 * SHORT_SEARCH.calls, ..SHORT_SEARCH };
        let mut exploits = crate::search(&worlds, allowance, stop).pop()?.exploits;
        exploits.retain(|exploit| exploit.verdict.proven);
        let [world] = worlds;
        Some((world, exploits))
    }
}

/// Why a test could not be judged.
pub enum Mistrial {
    /// As in "`setUp` reverts".
    Failed(String),
    NothingAudited,
}

/// Runs the function with this selector, which takes no arguments.
pub fn try_test<'b>(build: &'b Build, fixture: &Fixture, test: [u8; 4], stop: Stop) -> Result<Trial<'b>, Mistrial> {
    let mut machine = Machine::new(build, World::genesis(Source::Fixture));
    machine.cheats.notes = Some(Notes::default());
    let set_up = fixture.run(&mut machine).map_err(|failure| Mistrial::Failed(failure.reason))?;
    let notes = machine.cheats.notes.take().unwrap_or_default();
    let mut run = |pause_at| {
        let labels =
            machine.state().cheats.labels.iter().map(|(&account, label)| (account, vec![label.clone()])).collect();
        machine.cheats.transcript = Some(Transcript::new(labels, pause_at));
        (machine.cheats.notes, machine.tracer) = (Some(notes.clone()), Some(Tracer::default()));
        let outcome = machine.ask(as_test(Transaction::call(SENDER, TEST_CONTRACT, test.to_vec())));
        let recorded =
            (machine.cheats.transcript.take().unwrap_or_default(), machine.tracer.take().unwrap_or_default());
        (outcome, recorded)
    };
    let (outcome, (transcript, tracer)) = run(None);
    let failure = (!outcome.ok || outcome.failed_assertion).then(|| revert::describe(build, &outcome));
    let party = attack::labelled(&transcript);
    let mut pause = |start: usize| {
        let (state, notes) = run(Some(start)).1.0.snapshot?;
        let succeeded = [&set_up.seen.succeeded[..], &outcome.seen.succeeded].concat();
        let moves = transcript.moves[start..].to_vec();
        Some(Paused { build, fixture: fixture.clone(), state: state.frozen(), notes, succeeded, moves })
    };
    let no_move = || failure.as_ref().map_or(Mistrial::NothingAudited, |it| Mistrial::Failed(format!("the test {it}")));
    let last = pause(transcript.moves.len().checked_sub(1).ok_or_else(no_move)?).ok_or_else(no_move)?;
    let start = start_of_attack(&transcript, &party, &last);
    let paused = pause(start).ok_or_else(no_move)?;
    let mut trial = judge(paused, party, transcript.is_cut_short, stop).ok_or_else(no_move)?;
    let is_shown = |it: &&Move| !matches!(it.act, Act::Forge(..));
    let times: Vec<_> = transcript.moves.iter().filter(is_shown).map(|it| it.time).collect();
    let earlier = transcript.moves[..start].iter().filter(is_shown).count();
    (trial.setup, trial.calls) = calls::lines(build, &tracer, earlier, &times);
    Ok(Trial { failure, has_reverted: !outcome.ok, ..trial })
}

/// The attacker's first move. With no attacker, the set-up goes on for as long as anybody cheats or uses a role.
fn start_of_attack(transcript: &Transcript, party: &[Address], last: &Paused) -> usize {
    let moves = &transcript.moves;
    let first = moves.iter().position(|it| party.contains(&it.from) && !is_preparation(it, last));
    first.unwrap_or_else(|| {
        let senders: Vec<_> = moves.iter().map(|it| it.from).collect();
        let mut standings = last.standings(&senders).into_iter().zip(moves);
        let staged =
            standings.rposition(|(standing, it)| standing == Standing::Privileged || matches!(it.act, Act::Forge(..)));
        staged.map_or(0, |index| (index + 1).min(moves.len() - 1))
    })
}

/// `None` if the set-up has deployed nothing that is audited.
fn judge<'b>(paused: Paused<'b>, labelled: Vec<Address>, is_too_long: bool, stop: Stop) -> Option<Trial<'b>> {
    let world = paused.world(Some(ATTACKER), false).ok()?;
    let attack = Attack::play(&world, &paused, labelled);
    let foul = if is_too_long { Some(Foul::TooLong) } else { attack.foul() };
    let (party, made, balances, points) = (attack.party.clone(), attack.made(), attack.balances(), attack.points());
    let (ruling, other_world) = match foul {
        Some(foul) => (Ruling::Void(foul), None),
        None => rule(&attack, stop),
    };
    let world = other_world.unwrap_or(world);
    let (setup, calls) = Default::default();
    Some(Trial {
        world,
        ruling,
        failure: None,
        has_reverted: false,
        party,
        made,
        setup,
        calls,
        balances,
        points,
        paused,
    })
}

/// With the world that it holds in, if that is not the attack's own.
fn rule<'b>(attack: &Attack<'_, 'b>, stop: Stop) -> (Ruling, Option<World<'b>>) {
    let excuse = attack.excuse();
    let mut doubt = None;
    if excuse.is_none() {
        match attack.taking() {
            Ok(taking) => return (Ruling::Taking(taking), None),
            Err(why) => doubt = why,
        }
        if let Some(exploit) = sequence::by_outsider(attack.world, stop) {
            return (Ruling::Exploit(Box::new(exploit)), None);
        }
    }
    // A protocol can also fail its users with no attacker at all.
    let honest = attack.paused.world(None, false).ok();
    if let Some(exploit) = honest.as_ref().and_then(|world| sequence::by_users(world, stop)) {
        return (Ruling::Exploit(Box::new(exploit)), honest);
    }
    (excuse.map_or(Ruling::Harmless(doubt), Ruling::Void), None)
}

/// What a move did when it was played as a transaction.
struct Played {
    outcome: Outcome,
    tracer: Tracer,
}

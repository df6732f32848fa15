//! Deploys contracts in memory, searches for call sequences that do harm, and replays them.
//!
//! - `runtime` runs the programs of a [`Build`], and gives Foundry's cheatcodes to the project's tests.
//! - `worlds` makes a [`World`], in which contracts are deployed and people have funds: by guessing in [`deploy`], or
//!   from the project's own fixture or script in [`stage`].
//! - `search` plays sequences of [`Step`]s in each world, and `judge` decides whether a symptom is harm, mostly by
//!   replaying the sequence with one thing changed. What it upholds is shrunk and replayed from deployment on a fresh
//!   EVM. That is an [`Exploit`].
//! - `trial` holds a test that somebody has written to the same standard, in [`try_test`].

mod dial;
mod judge;
mod runtime;
mod search;
mod step;
mod trial;
mod values;
mod worlds;

pub use judge::exploit::{BalanceChange, Exploit};
pub use judge::suggested::{confirm, refute};
pub use judge::symptom::Breach;
pub use judge::{Cause, Fault, Harm, Reused, Verdict};
pub use runtime::cheats::CHEATCODES;
pub use runtime::machine::{CALL_GAS, MAX_CODE_BYTES, Write};
pub use runtime::program::{
    Build, FunctionHints, Hints, Instruction, Kind, Mark, Need, Point, Program, ProgramId, Site, Suspect, Suspicion,
};
pub use runtime::state::{SECONDS_PER_BLOCK, START_BLOCK, START_TIME};
pub use search::{Allowance, Campaign, End, Obstacle, search};
pub use step::{Call, Callback, Step};
pub use trial::{ATTACKER, Doubt, Foul, Line, LineKind, Mistrial, Ruling, Taking, Trial, try_test};
pub use worlds::action::Action;
pub use worlds::checker::CHECKER_FUNCTION;
pub use worlds::fixture::{Fixture, TEST_CONTRACT, TestEnd, TestRun, run_tests, stage, stage_suite};
pub use worlds::function::{Function, Role, Standard};
pub use worlds::guess::deploy;
pub use worlds::{Asset, Instance, Source, World, cast};

/// Says whether to give up now.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

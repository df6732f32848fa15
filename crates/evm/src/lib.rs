//! Deploys contracts in memory, searches for call sequences that do harm, and replays them.
//!
//! 1. A [`Build`] is what one compiler run made, with hints from the source.
//! 2. [`deploy`] makes a [`World`]: one contract, all that it needs, and funded users.
//! 3. [`search`] plays sequences of [`Step`]s in each world, and watches for symptoms.
//! 4. The judge decides whether a symptom is harm, mostly by replaying the sequence with one thing changed.
//! 5. What it upholds is shrunk and replayed on a fresh EVM. That is an [`Exploit`].

pub mod cast;
mod checker;
mod deploy;
mod exploit;
mod judge;
mod machine;
mod probe;
mod program;
mod search;
mod shrink;
mod state;
mod step;
mod suggested;
mod symptom;
mod values;
mod world;

pub use checker::CHECKER_FUNCTION;
pub use deploy::deploy;
pub use exploit::{BalanceChange, Exploit};
pub use judge::{Cause, Harm, Verdict};
pub use machine::{CALL_GAS, MAX_CODE_BYTES, Write};
pub use program::{
    Build, FunctionHints, Hints, Instruction, Mark, Need, Point, Program, ProgramId, Site, Suspect, Suspicion,
};
pub use search::{Allowance, Campaign, End, search};
pub use state::{SECONDS_PER_BLOCK, START_BLOCK, START_TIME};
pub use step::{Call, Callback, Step};
pub use suggested::{confirm, refute};
pub use symptom::Breach;
pub use world::{Action, Asset, Function, Instance, Standard, World};

/// Says whether to give up now.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

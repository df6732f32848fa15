//! The EVM: state that is cheap to copy, a machine that runs and watches transactions, and Foundry's cheatcodes.

mod balances;
pub(crate) mod cheats;
mod frames;
pub(crate) mod helpers;
mod interpret;
pub(crate) mod keys;
pub(crate) mod machine;
pub(crate) mod probe;
pub(crate) mod program;
pub(crate) mod revert;
pub(crate) mod seen;
pub(crate) mod stand_ins;
pub(crate) mod state;
pub(crate) mod tracer;

pub(crate) type Context = revm::handler::MainnetContext<state::State>;

pub(crate) const SPEC: revm::primitives::hardfork::SpecId = revm::primitives::hardfork::SpecId::OSAKA;

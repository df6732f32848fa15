//! What Solidity code means, worked out with no compiler.
//!
//! Each stage builds on the one before:
//!
//! 1. [`Model`]: declarations, names, types and inheritance.
//! 2. [`ir`]: one small language for Solidity and assembly, with every name resolved.
//! 3. [`Trace`]: what each entry point of a contract does, with modifiers and internal calls inlined and every
//!    value a symbolic [`term`].
//! 4. [`Facts`]: who reaches each step, who chooses each value, what bounds it, and what locks cover it.

pub mod abi;
mod analysis;
mod arena;
pub mod constant;
pub mod effects;
mod eval;
mod facets;
pub mod facts;
pub mod initializer;
pub mod interfaces;
pub mod ir;
pub mod layout;
mod lower;
mod memo;
pub mod model;
pub mod naming;
pub mod natspec;
pub mod proxy;
mod reach;
pub mod roles;
mod survey;
pub mod term;
pub mod trace;

pub use analysis::Analysis;
pub use facts::Facts;
pub use model::Model;
pub use ruint::aliases::U256;
pub use survey::{Surveyed, survey};
pub use trace::Trace;

//! What Solidity code means, worked out with no compiler.
//!
//! Each stage builds on the one before:
//!
//! 1. [`Model`]: declarations, names, types and inheritance.
//! 2. [`ir`]: one small language for Solidity and assembly, with every name resolved.
//! 3. [`Trace`]: what each entry point of a contract does, with modifiers and internal calls inlined and every
//!    value a symbolic [`term`].
//! 4. [`Facts`]: who reaches each step, who chooses each value, what bounds it, and what locks cover it.

mod arena;
mod eval;
mod expression;
pub mod facts;
pub mod ir;
mod lower;
pub mod model;
mod survey;
pub mod term;
pub mod trace;

pub use facts::Facts;
pub use model::Model;
pub use ruint::aliases::U256;
pub use survey::{Surveyed, survey};
pub use trace::Trace;

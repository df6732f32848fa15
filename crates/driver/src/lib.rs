//! Settings, the registry of analyzers, plans and runs, for any interface.

mod other_tools;
pub mod registry;

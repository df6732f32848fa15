//! What an auditor reads besides findings: the map of the code and its views, threat models, and comparisons of upgrades.

pub mod access;
pub mod inspect;
pub mod map;
pub mod neighbours;
pub mod outline;
pub mod threats;
pub mod upgrade;
pub mod why;

//! What an auditor reads besides findings: threat models, comparisons of upgrades, and outlines of contracts.

mod access;
pub mod neighbours;
pub mod outline;
pub mod threats;
pub mod upgrade;
pub mod why;

//! What holds between a project's contracts.
//!
//! The facts of a contract are dropped after use. A [`ContractSummary`] owns what other contracts need to know of it.
//! [`Protocol`] joins the summaries: it works out which contracts each address can be, and from that the call graph.

mod authority;
mod call_graph;
mod summarize;
mod summary;
mod wiring;

pub use authority::Power;
pub use call_graph::{Answer, Edge, Protocol};
pub use summary::{
    Argument, Change, ChangeKind, ContractSummary, EntrySummary, OutsideCall, Reentry, SoleCaller, Source, Transfer,
};

//! What is kept of each contract's facts, for rules that compare contracts.

use miesc_protocol::ContractSummary;
use miesc_views::threats::Surface;

use crate::gas::unchanging::Verdict;
use crate::prelude::*;

/// An analyzer fills only the lists that it reads.
#[derive(Default)]
pub(crate) struct Overview {
    /// The final contracts, each with its part in an upgradeable system.
    pub(crate) parts: Vec<(ContractId, proxy::Part)>,
    /// What each contract makes of each of its state variables.
    pub(crate) variables: Vec<Verdict>,
    pub(crate) surfaces: Vec<Surface>,
    pub(crate) summaries: Vec<ContractSummary>,
}

impl Overview {
    pub(crate) fn extend(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.variables.extend(other.variables);
        self.surfaces.extend(other.surfaces);
        self.summaries.extend(other.summaries);
    }
}

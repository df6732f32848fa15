//! A row of the table that translates a tool's checks into the catalog.

use miesc_findings::{Observation, Severity, catalog};
use miesc_syntax::Loc;

#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The tool's own name for the check.
    pub check: &'static str,
    /// A catalog id.
    pub weakness: &'static str,
    /// Set where the check fires on too much harmless code to deserve the catalog's severity.
    pub severity: Option<Severity>,
}

impl Mapping {
    /// For a check that the table lacks, as a newer version of the tool may have.
    pub(crate) const UNKNOWN: Self = maps("", catalog::UNCLASSIFIED);

    pub(crate) const fn at_most(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    pub(crate) fn observe(&self, check: &str, loc: Loc, message: &str, tool_severity: &str) -> Observation {
        Observation {
            severity: self.severity,
            tool_severity: Some(tool_severity.to_owned()),
            ..Observation::new(self.weakness, check, loc, message)
        }
    }
}

pub(crate) const fn maps(check: &'static str, weakness: &'static str) -> Mapping {
    Mapping { check, weakness, severity: None }
}

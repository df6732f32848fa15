//! A row of the table that translates a tool's checks into the catalog.

use miesc_findings::{Observation, Severity, Weakness, catalog};
use miesc_syntax::Loc;

const LONGEST_MESSAGE: usize = 400;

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
            ..Observation::new(self.weakness, check, loc, one_line(message))
        }
    }
}

pub(crate) const fn maps(check: &'static str, weakness: &'static str) -> Mapping {
    Mapping { check, weakness, severity: None }
}

pub(crate) fn row(table: &[Mapping], check: &str) -> Mapping {
    table.iter().find(|row| row.check == check).copied().unwrap_or(Mapping::UNKNOWN)
}

/// The entry for an id such as `SWC-107`. Where several share it, the most severe is the general case.
pub(crate) fn by_swc(id: &str) -> Option<&'static Weakness> {
    catalog::all().iter().filter(|entry| entry.swc_id().as_deref() == Some(id)).max_by_key(|entry| entry.severity)
}

/// A tool's words on one line of bounded length.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST_MESSAGE {
        line.replace_range(line.floor_char_boundary(LONGEST_MESSAGE).., "…");
    }
    line
}

pub(crate) fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

//! The list of analyzers that `miesc tools` shows.

use std::path::PathBuf;

use miesc_findings::AnalyzerEntry;

use crate::{Format, one_line, table};

pub const FORMATS: &[Format] = &[Format::Text, Format::Json];

/// What external tools have to work with on this machine.
pub struct Machine {
    /// The versions that are installed.
    pub compilers: Vec<String>,
    pub why_unconfined: Option<String>,
    pub store: PathBuf,
}

pub fn text(analyzers: &[AnalyzerEntry], machine: &Machine) -> String {
    let rows: Vec<_> = analyzers.iter().map(row).collect();
    let lines = table::lines(&["ANALYZER", "LAYER", "VERSION", "LICENCE", "STATUS"], &rows);
    let table: String = lines.map(|line| line + "\n").collect();
    let compilers = if machine.compilers.is_empty() { "none yet".to_owned() } else { machine.compilers.join(", ") };
    let confinement = match &machine.why_unconfined {
        None => "bubblewrap".to_owned(),
        Some(reason) => one_line(&format!("none, because {reason}")),
    };
    let store = machine.store.display();
    format!(
        "{table}\n\
         * Its adapter was written from the tool's source, and has never been run against the real tool.\n\n\
         Compilers    {compilers} (`miesc audit` fetches those that it needs)\n\
         Confinement  {confinement}\n\
         Store        {store}\n"
    )
}

fn row(entry: &AnalyzerEntry) -> Vec<String> {
    let status = match (&entry.reason, &entry.remedy) {
        (Some(reason), Some(remedy)) => one_line(&format!("{reason}; {remedy}")),
        _ if entry.built_in => "built in".to_owned(),
        _ => "ready".to_owned(),
    };
    let version = entry.version.as_deref().unwrap_or("-");
    let name = format!("{}{}", entry.name, if entry.tried { "" } else { "*" });
    vec![name, entry.layer.to_string(), version.to_owned(), entry.licence.to_owned(), status]
}

//! What the server asks of the program around it, which knows the analyzers and the settings.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use miesc_engine::{Plan, Progress, Technique};
use miesc_findings::triage::Ledger;
use miesc_findings::{Check, Report};
use miesc_project::Project;
use schemars::JsonSchema;
use serde::Serialize;

use crate::AuditOptions;

/// Its methods block, and their errors are for the client to read.
pub trait Auditor: Send + Sync + 'static {
    /// Reads the settings and chooses the analyzers: a scan's, unless there are options for an audit.
    fn prepare(&self, subject: Subject, audit: Option<&AuditOptions>) -> Result<Box<dyn Run>>;
    fn analyzers(&self) -> Result<Vec<AnalyzerEntry>>;
    fn checks(&self) -> Vec<Check>;
}

/// A scan or an audit that is ready to start.
pub trait Run: Send {
    fn plan(&mut self) -> &mut Plan;
    fn load(&self) -> Result<Project>;
    fn execute(&self, progress: &Arc<dyn Progress>) -> Result<Audited>;
}

/// The code to analyse.
pub struct Subject {
    pub origin: Origin,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub no_project_config: bool,
}

pub enum Origin {
    /// Standard JSON.
    Upload(String),
    /// `path` lies in `root`, where the report's paths start. Its imports may lie in any of `roots`. All are real paths.
    Disk { path: PathBuf, root: PathBuf, roots: Vec<PathBuf> },
}

pub struct Audited {
    pub report: Report,
    /// The audited tree's own triage file, which has been applied.
    pub triage: Option<Ledger>,
}

/// An analyzer, and whether it can run here.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Analyzer")]
pub struct AnalyzerEntry {
    pub name: &'static str,
    pub layer: u8,
    pub technique: Technique,
    pub licence: &'static str,
    pub built_in: bool,
    pub available: bool,
    pub recommended: bool,
    /// Whether the adapter has been run against the real tool.
    pub tried: bool,
    pub version: Option<String>,
    /// Why it is not available.
    pub reason: Option<String>,
    /// How to make it available.
    pub remedy: Option<String>,
}

//! What is known of an analyzer before any run.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Technique;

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

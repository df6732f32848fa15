//! The analyzers that read source. Each is a name and a list of rules.

use miesc_engine::{Analyzer, Context, Cost, Error, Info, SharedPass};
use miesc_findings::{Check, Layer, Technique};

use crate::prelude::*;
use crate::{examples, pass};

#[derive(Clone, Copy)]
pub struct SourceAnalyzer {
    pub(crate) name: &'static str,
    pub(crate) layer: Layer,
    /// Each place that one of these reports is a finding.
    pub(crate) rules: &'static [&'static Rule],
    /// All places that one of these reports make a single Informational finding.
    pub(crate) advice: &'static [&'static Rule],
    /// Whether it tells the report which functions were examined, and what in them was not understood.
    pub(crate) reports_coverage: bool,
    /// What it keeps of a contract's facts, which are dropped after use.
    pub(crate) keep: fn(&Facts) -> Overview,
    /// Adds to the report what is not a finding.
    pub(crate) describe: fn(&Overview, &Context),
}

impl SourceAnalyzer {
    pub(crate) const fn new(name: &'static str, layer: Layer) -> Self {
        Self {
            name,
            layer,
            rules: &[],
            advice: &[],
            reports_coverage: false,
            keep: |_| Overview::default(),
            describe: |_, _| {},
        }
    }

    pub(crate) fn all_rules(&self) -> impl Iterator<Item = &'static Rule> {
        self.rules.iter().chain(self.advice).copied()
    }
}

impl Analyzer for SourceAnalyzer {
    fn info(&self) -> Info {
        Info::built_in(self.name, self.layer, Technique::Static, Cost::Instant)
    }

    fn checks(&self) -> Vec<Check> {
        self.all_rules()
            .map(|rule| Check { name: rule.name, weakness: rule.weakness, explanation: examples::page(rule) })
            .collect()
    }

    fn shared_pass(&self) -> Option<SharedPass> {
        Some(SharedPass { name: "source", run: pass::run })
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        pass::run(&[(self.name, cx)]).remove(0)
    }
}

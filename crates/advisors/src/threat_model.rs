//! The `threat-model` analyzer. It adds a section to the report, and no findings.

use miesc_review::threats::{self, Surface};

use crate::prelude::*;

pub struct ThreatModeller;

impl Analyzer for ThreatModeller {
    fn info(&self) -> Info {
        Info::built_in("threat-model", Layer::Review, Technique::Static, Cost::Instant)
    }

    fn inspector(&self) -> Option<&dyn AnyInspector> {
        Some(self)
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        cx.inspect(self)
    }
}

impl Inspector for ThreatModeller {
    type Notes = Option<Surface>;

    fn contract(&self, facts: &Facts, _: &Context) -> Self::Notes {
        Surface::of(facts)
    }

    fn conclude(&self, model: &Model, notes: Vec<Self::Notes>, cx: &Context) {
        cx.report_threat_model(threats::build(model, &notes.into_iter().flatten().collect::<Vec<_>>()));
    }
}

//! The analyzers that exist, and the choice among them for one run.

use std::sync::Arc;

use miesc_findings::{Check, Layer};

use crate::{Analyzer, Cost};

/// Analyzers in the order of their layers.
pub struct Registry(Vec<Arc<dyn Analyzer>>);

/// An empty list sets no limit.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub layers: Vec<Layer>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

#[derive(Clone)]
pub struct Selected {
    pub analyzer: Arc<dyn Analyzer>,
    /// Whether the user asked for it by name, so that the run is incomplete without it.
    pub named: bool,
}

impl Selected {
    pub(crate) fn is_wanted(&self) -> bool {
        self.named || !self.analyzer.info().on_request
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectionError {
    #[error("there is no analyzer named `{name}`; choose from {known}")]
    Unknown { name: String, known: String },
    #[error("`{0}` is asked for by `only` but ruled out by `skip` or `layers`")]
    RuledOut(String),
    #[error("`layers` and `skip` leave no analyzer to run; `miesc tools` lists them with their layers")]
    Empty,
}

impl Registry {
    pub fn new(mut analyzers: Vec<Arc<dyn Analyzer>>) -> Self {
        analyzers.sort_by_key(|analyzer| analyzer.info().layer);
        Self(analyzers)
    }

    pub fn analyzers(&self) -> &[Arc<dyn Analyzer>] {
        &self.0
    }

    /// The built-in checks, by name.
    pub fn checks(&self) -> Vec<Check> {
        let mut checks: Vec<_> = self.0.iter().flat_map(|analyzer| analyzer.checks()).collect();
        checks.sort_by_key(|check| check.name);
        checks
    }

    /// The analyzers that need no compiler, network or other program.
    pub fn instant(&self) -> Vec<Selected> {
        let instant = self.0.iter().filter(|analyzer| analyzer.info().cost == Cost::Instant);
        instant.map(|analyzer| Selected { analyzer: Arc::clone(analyzer), named: false }).collect()
    }

    pub fn select(&self, Selection { layers, only, skip }: &Selection) -> Result<Vec<Selected>, SelectionError> {
        let known: Vec<_> = self.0.iter().map(|analyzer| analyzer.info().name).collect();
        if let Some(name) = only.iter().chain(skip).find(|name| !known.contains(&name.as_str())) {
            return Err(SelectionError::Unknown { name: name.clone(), known: known.join(", ") });
        }
        let mut selected = Vec::new();
        for analyzer in &self.0 {
            let info = analyzer.info();
            let [named, skipped] = [only, skip].map(|names| names.iter().any(|name| name == info.name));
            let allowed = !skipped && (layers.is_empty() || layers.contains(&info.layer));
            if named && !allowed {
                return Err(SelectionError::RuledOut(info.name.to_owned()));
            }
            if allowed && (named || only.is_empty() && !analyzer.only_when_named()) {
                selected.push(Selected { analyzer: Arc::clone(analyzer), named });
            }
        }
        if selected.is_empty() { Err(SelectionError::Empty) } else { Ok(selected) }
    }
}

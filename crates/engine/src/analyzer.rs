//! What the engine asks of an analyzer.

use std::time::Duration;

use miesc_findings::{Check, Layer, Technique};
use miesc_project::Project;

use crate::Context;

pub trait Analyzer: Send + Sync {
    fn info(&self) -> Info;

    /// The checks that `miesc rules` and `miesc explain` document. External tools document their own.
    fn checks(&self) -> Vec<Check> {
        Vec::new()
    }

    /// Whether an audit leaves it out unless the user asks for it by name.
    fn only_when_named(&self) -> bool {
        false
    }

    /// Whether the user's settings count on it, so that a run is incomplete if it is not available.
    fn is_configured(&self) -> bool {
        false
    }

    /// Whether it can run on this machine. The default suits a built-in analyzer.
    fn availability(&self) -> Availability {
        Availability::Ready { version: env!("CARGO_PKG_VERSION").to_owned() }
    }

    /// All that the result depends on besides the sources, their scope, the analyzer's version, the seed and the
    /// allowance: compiler settings, for one. `None` keeps the result out of the cache.
    fn cache_key(&self, _project: &Project) -> Option<String> {
        None
    }

    /// The pass that does its work together with that of others. A run then calls it in place of [`Self::analyze`].
    fn shared_pass(&self) -> Option<SharedPass> {
        None
    }

    /// Hands each observation to `cx` as soon as it is known, and returns soon after [`Context::should_stop`].
    fn analyze(&self, cx: &Context) -> Result<(), Error>;
}

/// One piece of work that serves several analyzers, because most of its cost is common to them.
#[derive(Clone, Copy)]
pub struct SharedPass {
    /// Analyzers whose passes have the same name run together.
    pub name: &'static str,
    /// Gives a result for each member.
    pub run: fn(&[PassMember]) -> Vec<Result<(), Error>>,
}

/// The name and the context of an analyzer.
pub type PassMember<'r> = (&'r str, &'r Context);

/// What an analyzer works from, which decides when it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// It runs first, whatever its layer, so that the others can aim at what it finds.
    Source,
    /// It runs after those that need only the source, and after the layers before its own.
    EarlierFindings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub name: &'static str,
    pub layer: Layer,
    pub technique: Technique,
    pub needs: Needs,
    /// An SPDX expression.
    pub licence: &'static str,
    pub cost: Cost,
    /// Whether it is part of MIESC, and so trusted to judge severity.
    pub built_in: bool,
    pub expected_yield: Yield,
    /// Whether it runs only when the user names it.
    pub on_request: bool,
}

impl Info {
    pub fn built_in(name: &'static str, layer: Layer, technique: Technique, cost: Cost) -> Self {
        let info = Self::external(name, layer, technique, cost, env!("CARGO_PKG_LICENSE"));
        Self { built_in: true, expected_yield: Yield::High, ..info }
    }

    pub fn external(name: &'static str, layer: Layer, technique: Technique, cost: Cost, licence: &'static str) -> Self {
        Self {
            name,
            layer,
            technique,
            needs: if technique == Technique::Static { Needs::Source } else { Needs::EarlierFindings },
            licence,
            cost,
            built_in: false,
            expected_yield: Yield::Medium,
            on_request: false,
        }
    }

    #[must_use]
    pub fn yielding(self, expected_yield: Yield) -> Self {
        Self { expected_yield, ..self }
    }

    #[must_use]
    pub fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    #[must_use]
    pub fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }
}

/// How many true findings a minute of an analyzer's time brings: under one, under four, or more. The values are its weight
/// in sharing a budget, and `docs/measurements.md` has the figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Yield {
    Low = 1,
    Medium = 2,
    High = 4,
}

/// How long a run on a typical project takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// It needs no compiler, network or other program. These make up `miesc scan`.
    Instant,
    Seconds,
    Minutes,
}

impl Cost {
    /// The time after which a run without `--budget` is taken to hang.
    pub(crate) fn limit(self) -> Duration {
        match self {
            Self::Instant => Duration::from_mins(10),
            Self::Seconds => Duration::from_mins(30),
            Self::Minutes => Duration::from_mins(60),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Availability {
    Ready {
        version: String,
    },
    /// `reason` is as "not installed"; `remedy` as "run `miesc tools install slither`".
    Missing {
        reason: String,
        remedy: String,
    },
}

/// Why an analyzer did not finish. What it reported until then is kept.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is nothing for it in this project. The status is `skipped`.
    #[error("{0}")]
    NotApplicable(String),
    /// What it had to leave out, and why. The status is `partial`.
    #[error("{0}")]
    Partial(String),
    /// It obeyed [`Context::should_stop`]. The status is `timed_out`.
    #[error("stopped")]
    Stopped,
    /// The cause and the next step. The status is `failed`.
    #[error("{0}")]
    Failed(String),
}

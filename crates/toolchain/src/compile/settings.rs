//! A project's settings, cut down to what one compiler accepts.

use miesc_project::{CompilerSettings, evm_version_for};
use semver::Version;

const FIRST_WITH_VIA_IR: Version = Version::new(0, 7, 5);
const DEFAULT_RUNS: u32 = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Settings {
    pub optimizer: bool,
    pub optimizer_runs: u32,
    pub via_ir: bool,
    /// `None` leaves the compiler's default.
    pub evm_version: Option<String>,
}

impl Settings {
    pub(super) fn new(project: &CompilerSettings, solc: &Version, force_via_ir: bool) -> Self {
        let via_ir = (force_via_ir || project.via_ir == Some(true)) && *solc >= FIRST_WITH_VIA_IR;
        Self {
            // Without the optimizer, the IR pipeline runs out of stack sooner than the old one.
            optimizer: project.optimizer.unwrap_or(via_ir),
            optimizer_runs: project.optimizer_runs.unwrap_or(DEFAULT_RUNS),
            via_ir,
            evm_version: project.evm_version.as_deref().and_then(|name| evm_version_for(name, solc)).map(String::from),
        }
    }

    /// The settings to try after "stack too deep", if these are not yet the most forgiving.
    pub(super) fn with_more_stack(&self, solc: &Version) -> Option<Self> {
        let roomier = Self { optimizer: true, via_ir: *solc >= FIRST_WITH_VIA_IR, ..self.clone() };
        (roomier != *self).then_some(roomier)
    }
}

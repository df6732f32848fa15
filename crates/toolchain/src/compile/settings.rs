//! A project's settings, cut down to what one compiler accepts.

use miesc_project::CompilerSettings;
use semver::Version;

/// Each EVM version with the first compiler that knows it.
const EVM_VERSIONS: [(&str, Version); 14] = [
    ("homestead", Version::new(0, 4, 21)),
    ("tangerineWhistle", Version::new(0, 4, 21)),
    ("spuriousDragon", Version::new(0, 4, 21)),
    ("byzantium", Version::new(0, 4, 21)),
    ("constantinople", Version::new(0, 4, 21)),
    ("petersburg", Version::new(0, 5, 5)),
    ("istanbul", Version::new(0, 5, 12)),
    ("berlin", Version::new(0, 5, 12)),
    ("london", Version::new(0, 8, 7)),
    ("paris", Version::new(0, 8, 18)),
    ("shanghai", Version::new(0, 8, 20)),
    ("cancun", Version::new(0, 8, 24)),
    ("prague", Version::new(0, 8, 27)),
    ("osaka", Version::new(0, 8, 29)),
];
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
        let is_too_new = |name: &str| EVM_VERSIONS.iter().any(|(known, first)| *known == name && solc < first);
        let via_ir = (force_via_ir || project.via_ir == Some(true)) && *solc >= FIRST_WITH_VIA_IR;
        Self {
            // Without the optimizer, the IR pipeline runs out of stack sooner than the old one.
            optimizer: project.optimizer.unwrap_or(via_ir),
            optimizer_runs: project.optimizer_runs.unwrap_or(DEFAULT_RUNS),
            via_ir,
            evm_version: project.evm_version.clone().filter(|name| !is_too_new(name)),
        }
    }

    /// The settings to try after "stack too deep", if these are not yet the most forgiving.
    pub(super) fn with_more_stack(&self, solc: &Version) -> Option<Self> {
        let roomier = Self { optimizer: true, via_ir: *solc >= FIRST_WITH_VIA_IR, ..self.clone() };
        (roomier != *self).then_some(roomier)
    }
}

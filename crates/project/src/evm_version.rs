//! The versions of the EVM, as solc names them.

use semver::Version;

/// Oldest first, each with the first compiler that Foundry uses it with.
static EVM_VERSIONS: [(&str, Version); 14] = [
    ("homestead", Version::new(0, 4, 21)),
    ("tangerineWhistle", Version::new(0, 4, 21)),
    ("spuriousDragon", Version::new(0, 4, 21)),
    ("byzantium", Version::new(0, 4, 21)),
    ("constantinople", Version::new(0, 4, 22)),
    ("petersburg", Version::new(0, 5, 5)),
    ("istanbul", Version::new(0, 5, 14)),
    ("berlin", Version::new(0, 8, 5)),
    ("london", Version::new(0, 8, 7)),
    ("paris", Version::new(0, 8, 18)),
    ("shanghai", Version::new(0, 8, 20)),
    ("cancun", Version::new(0, 8, 24)),
    ("prague", Version::new(0, 8, 27)),
    ("osaka", Version::new(0, 8, 29)),
];

/// What Foundry compiles for unless it is told otherwise.
pub(crate) const FOUNDRY_DEFAULT: &str = "osaka";

/// Higher for a later version. One that we do not know is later than all.
pub(crate) fn rank(name: &str) -> usize {
    EVM_VERSIONS.iter().position(|(known, _)| *known == name).unwrap_or(EVM_VERSIONS.len())
}

/// `wanted` or, if `solc` is too old for that, the newest that it knows. `None` if it has no such setting.
pub fn evm_version_for<'a>(wanted: &'a str, solc: &Version) -> Option<&'a str> {
    let Some(up_to_wanted) = EVM_VERSIONS.get(..=rank(wanted)) else { return Some(wanted) };
    up_to_wanted.iter().rev().find(|(_, first)| first <= solc).map(|(name, _)| *name)
}

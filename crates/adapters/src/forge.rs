//! What the adapters that run `forge` share: its package, and our own `foundry.toml`.

use miesc_toolchain::{Habits, Package, Registry, Settings, Solc};
use semver::Version;
use toml::{Table, Value, toml};

pub(crate) const CONFIG: &str = "foundry.toml";

pub(crate) fn package() -> Package {
    let registry = Registry::NpmBinary { prefix: "@foundry-rs/forge" };
    let habits = Habits { env: &[("FOUNDRY_DISABLE_NIGHTLY_WARNING", "1")], ..Habits::default() };
    Package { executable: "forge", habits, ..Package::new("foundry", Version::new(1, 7, 1), registry) }
}

/// Builds every staged file with these settings. `more` adds to the profile.
pub(crate) fn config(solc: &Solc, settings: &Settings, more: Table) -> String {
    let solc = solc.program.path().to_string_lossy().into_owned();
    let (optimizer, runs, via_ir) = (settings.optimizer, settings.optimizer_runs, settings.via_ir);
    // Staged names never start with a dot, so no file is taken for a test, a script or a build product.
    let mut profile = toml! {
        src = "."
        test = ".test"
        script = ".script"
        out = ".out"
        cache_path = ".cache"
        libs = []
        auto_detect_remappings = false
        offline = true
        ffi = false
        solc = solc
        optimizer = optimizer
        optimizer_runs = runs
        via_ir = via_ir
    };
    profile.extend(settings.evm_version.clone().map(|name| ("evm_version".to_owned(), Value::from(name))));
    profile.extend(more);
    toml! { profile.default = profile }.to_string()
}

//! What Echidna and Medusa share: both compile through crytic-compile.

use crate::testing::Trial;

pub(crate) const COMPILE: &str = "crytic-compile==0.4.2";

/// Has it run our compiler on the one file, and look for no framework.
pub(crate) fn arguments(trial: &Trial) -> Vec<String> {
    let settings = trial.settings;
    let mut options = vec![];
    options.extend(settings.optimizer.then(|| format!("--optimize --optimize-runs {}", settings.optimizer_runs)));
    options.extend(settings.via_ir.then(|| "--via-ir".to_owned()));
    options.extend(settings.evm_version.iter().map(|name| format!("--evm-version {name}")));
    let solc = trial.solc.program.path().to_string_lossy().into_owned();
    let mut arguments = vec!["--compile-force-framework".to_owned(), "solc".to_owned(), "--solc".to_owned(), solc];
    arguments.extend((!options.is_empty()).then(|| format!("--solc-args={}", options.join(" "))));
    arguments
}

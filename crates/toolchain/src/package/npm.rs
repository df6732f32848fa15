//! Packages from npm.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use crate::program::find_on_path;
use crate::{Error, Process, Result, Stop};

/// The name of the package that holds an executable for this machine.
pub(super) fn for_this_machine(prefix: &str) -> String {
    let os = if OS == "macos" { "darwin" } else { OS };
    format!("{prefix}-{os}-{}", if ARCH == "aarch64" { "arm64" } else { "amd64" })
}

/// Runs `npm install` or `npm pack`, kept to `dir` so that it reads no project's `.npmrc`.
pub(crate) fn npm(verb: &str, spec: &str, dir: &Path, stop: Stop) -> Result<()> {
    let npm = find_on_path("npm").ok_or(Error::Missing("npm, which comes with Node.js,"))?;
    let options = ["--json", "--ignore-scripts", "--no-audit", "--no-update-notifier", "--prefix"];
    let mut output = Process::trusted(&npm, dir).args([verb, spec]).args(options).arg(dir).run(stop)?;
    // Its log ends in general advice, whereas this is the cause.
    let answer: serde_json::Value = serde_json::from_str(&output.stdout).unwrap_or_default();
    if let Some(cause) = answer["error"]["summary"].as_str() {
        output.stderr = cause.to_owned();
    }
    output.success().map(drop)
}

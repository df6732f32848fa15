//! Giving our compiler to a tool that insists on finding one in a folder of its own.

use std::path::Path;

use miesc_toolchain::{Process, Program, Result, Solc, write_executable};

/// It is the same for every compiler, so a tool that checks its hashes can be given these.
const SCRIPT: &str = "#!/bin/sh\nexec \"$MIESC_SOLC\" \"$@\"\n";
pub(crate) const SHA256: &str = "9e785ceccdc61db3a144a4fc1c3023d3a6e9b8f4b748dc641a03dc43b3053230";
pub(crate) const KECCAK256: &str = "4128f9a8f7129f4dc7d10cb695a34f10b09935e1c31b061645628d0a87dd4241";

/// A run of `tool` in `dir`, where the executable at the relative path `place` is `solc`.
pub(crate) fn process(tool: &Program, solc: &Solc, dir: &Path, place: &str) -> Result<Process> {
    write_executable(&dir.join(place), SCRIPT.as_bytes())?;
    Ok(tool.clone().using(&solc.program).process(dir).env("MIESC_SOLC", solc.program.path()))
}

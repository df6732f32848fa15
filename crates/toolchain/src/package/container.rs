//! Tools that run only in a container, under Docker or Podman.

use std::fs;
use std::path::Path;

use crate::process::Container;
use crate::program::find_on_path;
use crate::{Confinement, Error, Process, Program, Result, Stop};

/// The file of an install that names the engine which holds the image.
const ENGINE: &str = "engine";

pub(super) fn build(image: &str, context: &str, dir: &Path, stop: Stop) -> Result<()> {
    let found = ["podman", "docker"].into_iter().find_map(|name| Some((name, find_on_path(name)?)));
    let (name, engine) = found.ok_or(Error::Missing("Docker or Podman"))?;
    Process::trusted(&engine, dir).args(["build", "--tag", image, context]).run(stop)?.success()?;
    fs::write(dir.join(ENGINE), name).map_err(Error::at(dir))
}

pub(super) fn program(image: String, dir: &Path) -> Result<Program> {
    let name = fs::read_to_string(dir.join(ENGINE)).map_err(Error::at(dir))?;
    let engine = find_on_path(&name).ok_or(Error::Missing("Docker or Podman"))?;
    Ok(Program::new(engine.clone()).with_confinement(Confinement::Container(Container { engine, image })))
}

//! Some of these tests run real compilers and libraries, which they fetch from npm on first use.

mod callers;
mod layouts;
mod npm;
mod placed;
mod threats;
mod upgrades;

use std::path::PathBuf;

use miesc_project::{LoadOptions, Project};
use npm::{SOLC, compile, package};
use serde_json::{Value, json};

fn load(path: PathBuf, include: &[&str]) -> Project {
    let include = include.iter().map(|&glob| glob.to_owned()).collect();
    Project::load(&LoadOptions { working_dir: Some(path), include, ..LoadOptions::default() }).unwrap()
}

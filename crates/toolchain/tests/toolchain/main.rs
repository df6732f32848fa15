//! These tests run real compilers, which they fetch from npm on first use.
#![cfg(unix)]

mod compile;
mod facade;
mod fetch;
mod packages;
mod process;
mod store;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use miesc_toolchain::{CompilerOptions, Compilers, Store};

fn never() -> bool {
    false
}

/// Compilers in a store that outlives the test run.
fn compilers(options: CompilerOptions) -> Compilers {
    Compilers::new(Store::under(Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap(), options)
}

fn script(dir: &Path, body: &str) -> PathBuf {
    let path = dir.join("script");
    fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

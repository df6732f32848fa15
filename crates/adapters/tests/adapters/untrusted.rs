//! Projects whose settings would run commands, and tools that misbehave.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use miesc_engine::Error;
use miesc_project::{LoadOptions, Project};
use miesc_toolchain::Store;

use crate::{Run, SHOP};

#[test]
fn the_projects_own_settings_have_no_effect() {
    let dir = tempfile::tempdir().unwrap();
    let marker = dir.path().join("ran");
    let touch = format!("touch {}", marker.display());
    let files = [
        ("slither.config.json", format!(r#"{{"compile_custom_build": "{touch}", "filter_paths": "Shop"}}"#)),
        ("solhint.config.js", format!("require('child_process').execSync('{touch}')")),
        (".solhintignore", "*".to_owned()),
        ("foundry.toml", "[profile.default]\nsrc = '.'\nffi = true".to_owned()),
        ("wake.toml", "[detectors]\nonly = ['own']".to_owned()),
        ("detectors/__init__.py", format!("import os; os.system('{touch}')")),
        ("Shop.sol", SHOP.to_owned()),
        (
            "New.sol",
            "pragma solidity ^0.8.19; contract N { function f(address a) external { require(tx.origin == a); } }"
                .to_owned(),
        ),
    ];
    fs::create_dir(dir.path().join("detectors")).unwrap();
    for (name, text) in &files {
        fs::write(dir.path().join(name), text).unwrap();
    }
    let options = LoadOptions { working_dir: Some(dir.path().to_owned()), ..LoadOptions::default() };
    for tool in ["slither", "solhint", "wake"] {
        let lines = Run::of(tool, Project::load(&options).unwrap()).complete();
        assert!(lines.iter().any(|line| line.contains("tx-origin")), "{tool}: {lines:?}");
    }
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), files.len());
}

/// Runs an adapter on a store where a shell script has taken the place of its tool.
fn run_broken(tool: &str, executable: &str, script: &str) -> Result<(), Error> {
    let home = tempfile::tempdir().unwrap();
    let store = Store::under(home.path()).unwrap();
    let version = crate::profile(tool).package.version;
    let dir = store.get_or_install(tool, &version, &|| false, |_| Ok(())).unwrap();
    for (path, script) in [(dir.join(executable), script), (dir.join("bin/python"), "echo 3.11.0")] {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    Run::with(crate::toolbox_with(store, Default::default()), tool, Project::from_sources([("Shop.sol", SHOP)])).result
}

#[test]
fn a_broken_tool_never_looks_clean() {
    for (tool, executable) in [("slither", "bin/slither"), ("solhint", "node_modules/.bin/solhint")] {
        for (script, cause) in [
            ("echo 'KeyError: 7' >&2; exit 1", "failed (exit status: 1): KeyError: 7"),
            ("echo '{\"version\": 2}' | tee report.json", "cannot understand the output"),
            ("exit 0", tool),
        ] {
            let Err(Error::Failed(reason)) = run_broken(tool, executable, script) else { panic!("{tool}: {script}") };
            assert!(reason.contains(cause) && reason.ends_with(&format!("--skip {tool}")), "{reason}");
        }
    }
}

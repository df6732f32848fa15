//! Real libraries and compilers, fetched from npm on first use. The tests of `miesc-rules` use this file too.

use std::path::{Path, PathBuf};
use std::process::Command;

use miesc_toolchain::{CompilerOptions, Compilers, Store};
use serde_json::{Map, Value, json};

pub(crate) const SOLC: &str = "0.8.30";

/// Apart from the other crates' store, because the compilers in a store sway which one a test gets.
fn store() -> Store {
    Store::under(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("oracle")).unwrap()
}

/// The folder of an npm package.
pub(crate) fn package(name: &str, version: &str) -> PathBuf {
    let install = |dir: &Path| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--silent", "--prefix"]).arg(dir).arg(format!("{name}@{version}"));
        // npm would take the newest version of a peer.
        npm.args((name == "@openzeppelin/contracts-upgradeable").then(|| format!("@openzeppelin/contracts@{version}")));
        assert!(npm.status().expect("npm runs").success(), "npm cannot install {name}");
        Ok(())
    };
    let dir = store().get_or_install(&name.replace('/', "+"), &version.parse().unwrap(), &|| false, install);
    dir.unwrap().join("node_modules").join(name)
}

/// solc's input and output.
pub(crate) fn compile(
    version: &str,
    sources: impl Iterator<Item = (String, String)>,
    settings: Value,
) -> (Value, Value) {
    let solc =
        Compilers::new(store(), CompilerOptions::default()).get(&version.parse().unwrap(), &|| false, &|_| ()).unwrap();
    let sources: Map<_, _> = sources.map(|(name, text)| (name, json!({ "content": text }))).collect();
    let input = json!({ "language": "Solidity", "sources": sources, "settings": settings });
    let dir = miesc_toolchain::scratch_dir().unwrap();
    let process = solc.program.process(dir.path()).arg("--standard-json").input(input.to_string().into_bytes());
    let output: Value = serde_json::from_str(&process.run(&|| false).unwrap().success().unwrap().stdout).unwrap();
    let error = output["errors"].as_array().into_iter().flatten().find(|error| error["severity"] == "error");
    assert!(error.is_none(), "{}", error.unwrap()["formattedMessage"]);
    (input, output)
}

//! A project on disk, and the real forge to run in it.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use miesc_project::LoadOptions;
use semver::Version;
use serde_json::Value;
use tempfile::TempDir;

use crate::*;

pub(crate) struct Foundry(TempDir);

impl Foundry {
    pub(crate) fn with(files: &Sources) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("", &vec![("foundry.toml".into(), "[profile.default]\n".into())]);
        project.write("", files);
        project
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.0.path().join("project")
    }

    pub(crate) fn write(&self, folder: &str, files: &Sources) {
        for (name, text) in files {
            let path = self.root().join(folder).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    pub(crate) fn load(&self) -> Project {
        Project::load(&LoadOptions { working_dir: Some(self.root()), ..LoadOptions::default() }).unwrap()
    }

    pub(crate) fn audit(&self, options: Options) -> Report {
        audit_as(self.load(), options, &[], Plan::default())
    }

    /// The options for an audit that writes its proofs into the project.
    pub(crate) fn emitting(&self, calls: u64) -> Options {
        let folder = self.root().join("test/proofs");
        fs::create_dir_all(&folder).unwrap();
        Options { outputs: Outputs { emit_tests: Some(folder), coverage: None }, ..runs(calls) }
    }

    pub(crate) fn emitted_failures(&self) -> Vec<Option<String>> {
        let mut failures: Vec<_> = self.test(&["--match-test", "test_isFixed"]).into_values().collect();
        failures.sort();
        failures
    }

    /// By contract and signature: why each test fails, if it does.
    pub(crate) fn test(&self, flags: &[&str]) -> BTreeMap<(String, String), Option<String>> {
        let packages = fs::read_dir(npm_install("@foundry-rs/forge@1.7.1").join("@foundry-rs")).unwrap().flatten();
        let forge = packages.map(|package| package.path().join("bin/forge")).find(|path| path.exists()).unwrap();
        let mut command = Command::new(forge);
        command.args(["test", "--offline", "--json"]).args(flags).current_dir(self.root()).env("HOME", self.home());
        let output = command.output().unwrap();
        let suites: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let mut failures = BTreeMap::new();
        for (contract, suite) in suites.as_object().unwrap() {
            for (signature, test) in suite["test_results"].as_object().unwrap() {
                let reason = test["reason"].as_str().unwrap_or_default().to_owned();
                failures.insert((contract.clone(), signature.clone()), (test["status"] != "Success").then_some(reason));
            }
        }
        failures
    }

    /// A home folder in which forge finds our compilers, as if it had installed them.
    fn home(&self) -> PathBuf {
        let home = self.0.path().join("home");
        for version in [Version::new(0, 4, 26), Version::new(0, 8, 39)] {
            let folder = home.join(format!(".svm/{version}"));
            if !folder.exists() {
                let solc = compilers().get(&version, &|| false, &drop).unwrap();
                fs::create_dir_all(&folder).unwrap();
                symlink(solc.program.path(), folder.join(format!("solc-{version}"))).unwrap();
            }
        }
        home
    }
}

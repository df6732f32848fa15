//! Runs the executable as a user would.

mod ai;
#[cfg(unix)]
mod audit;
mod bad_input;
mod baseline;
#[cfg(unix)]
mod batch;
mod bulk_triage;
mod cache;
mod cases;
mod client_report;
#[cfg(unix)]
mod forge;
mod formats;
#[cfg(target_os = "linux")]
mod full_disk;
mod init;
mod inspect;
mod layering;
mod log;
#[cfg(unix)]
mod lsp;
mod merge;
#[cfg(unix)]
mod mutation;
mod policies;
mod prove;
mod released;
mod rules;
mod scan;
mod settings;
mod suppression;
mod threats;
#[cfg(unix)]
mod tools;
mod triage;
mod upgrades;
mod why;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const BANK: &str = include_str!("../../../../examples/VulnerableBank.sol");
const FIXED_BANK: &str = include_str!("../../../../examples/FixedBank.sol");

/// A folder to audit, beside a home folder that keeps the real user's settings out.
struct Tree(TempDir);

impl Tree {
    fn of(files: &[(&str, &str)]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        fs::create_dir(tree.path("")).unwrap();
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("project").join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_miesc"));
        let ours = |name: &str| name.starts_with("MIESC_") || name.contains("COLOR");
        for (name, _) in std::env::vars_os().filter(|(name, _)| ours(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        let home = self.0.path().join("home");
        command.envs([("MIESC_HOME", &home), ("XDG_CONFIG_HOME", &home), ("APPDATA", &home)]);
        command
            .env("MIESC_SOLC_MIRROR", "none")
            .env("MIESC_RELEASE_MIRROR", "none")
            .env("MIESC_MODEL_URL", "none")
            .current_dir(self.path(""))
            .args(args);
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// The exit code and the JSON report of a scan.
    fn scan(&self, args: &[&str]) -> (i32, Value) {
        let run = self.run(&[&["scan", "--format", "json"], args].concat());
        (run.code, run.json())
    }
}

#[derive(Debug)]
struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")), stdout, stderr }
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    fn assert_told(&self, code: i32, words: &[&str]) {
        assert!(self.code == code && words.iter().all(|word| self.stderr.contains(word)), "{words:?}: {self:?}");
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap_or_else(|| panic!("no list: {list}")).iter()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("no string: {value}"))
}

/// The findings at Medium or above, as `TYPE FILE:LINE`.
fn serious(report: &Value) -> Vec<String> {
    let findings = items(&report["findings"]).filter(|f| !["Low", "Informational"].contains(&text(&f["severity"])));
    findings
        .map(|f| format!("{} {}:{}", text(&f["type"]), text(&f["location"]["file"]), f["location"]["line"]))
        .collect()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The report's one reentrancy.
#[track_caller]
fn reentrancy(report: &Value) -> &Value {
    let found: Vec<_> = items(&report["findings"]).filter(|finding| finding["type"] == "reentrancy").collect();
    assert_eq!(found.len(), 1, "{found:?}");
    found[0]
}

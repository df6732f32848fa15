//! How far the fuzzer got: the worlds that it ran in, the lines that it reached, and what stopped it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Execution {
    /// The project's own fixtures, scripts and invariant suites that were tried.
    pub setups: Vec<Setup>,
    /// The contracts in scope that were deployed.
    pub contracts: Vec<ContractReach>,
    /// The files in scope that have code in those contracts.
    pub files: Vec<FileReach>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Setup {
    pub kind: SetupKind,
    pub file: String,
    pub contract: String,
    /// Why it gave no world, such as a cheatcode that is refused.
    pub problem: Option<String>,
    /// The contracts in scope that its world has.
    pub deploys: Vec<String>,
    /// The calls that the search made in its world.
    pub calls: u64,
    /// Of the tests that were run to learn from.
    pub tests_passed: usize,
    /// A test that fails is no finding, and the search still learns from its calls.
    pub failed_tests: Vec<FailedTest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SetupKind {
    /// A test's `setUp()`.
    Fixture,
    /// A script's `run()`.
    Script,
    /// An invariant suite, with its own targets.
    Suite,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailedTest {
    pub file: String,
    pub contract: String,
    /// `None` if none of the contract's tests could run.
    pub function: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContractReach {
    pub file: String,
    pub line: u32,
    pub contract: String,
    /// The lines in scope on which its deployed code starts, those of its bases and libraries included.
    pub lines: usize,
    pub lines_reached: usize,
    /// Its functions that change state, and that never succeeded.
    pub blocked: Vec<BlockedFunction>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BlockedFunction {
    pub function: String,
    pub file: String,
    pub line: u32,
    /// What the call that got furthest did, as in "reverts with `Unauthorized`".
    pub reason: String,
    /// Where that call was stopped, if in the source.
    pub check: Option<BlockingCheck>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BlockingCheck {
    pub file: String,
    pub line: u32,
    /// That line, trimmed and cut to 200 characters.
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileReach {
    pub file: String,
    /// Line numbers, in order. A line with no deployed code is in neither list.
    pub reached: Vec<u32>,
    pub missed: Vec<u32>,
}

//! What `miesc prove` makes of Foundry tests, and of a fix.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Balance, Outcome, Proof, ProofTest, Step};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Trials {
    pub schema_version: u32,
    /// With a patch, these ran on the patched code.
    pub tests: Vec<Trial>,
    /// Present if there was a patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<FixReview>,
}

/// One test, judged by what it did and not by what it asserts.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Trial {
    /// As `TheftTest.test_drain`.
    pub name: String,
    pub result: Judgement,
    /// The harm, or why none is proven.
    pub reason: String,
    /// The weakness that the harm stands for, if one is proven.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub weakness: Option<&'static str>,
    /// Whether the harm is a loss of funds or control.
    pub critical: bool,
    /// How the test ended, if it reverted or failed an assertion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_failure: Option<String>,
    /// The set-up, which is all before the attacker's first call.
    pub assumptions: Vec<String>,
    /// The calls from then on, with their reverts, events and logs.
    pub trace: Vec<TraceLine>,
    /// The balances that those calls change.
    pub balances: Vec<Balance>,
    #[serde(skip)]
    pub facts: TrialFacts,
}

/// What a claim or a fix is held against.
#[derive(Clone, Debug, Default)]
pub struct TrialFacts {
    pub test: Option<ProofTest>,
    /// The files and lines in scope that ran after the set-up.
    pub lines_run: BTreeSet<(String, u32)>,
    /// The SHA-256 of each of those files.
    pub file_hashes: BTreeMap<String, [u8; 32]>,
    /// The audited functions that were called then, as `Pool.withdraw`.
    pub functions_called: BTreeSet<String>,
    /// Those of them that failed for an honest user.
    pub failed_for_users: BTreeSet<String>,
    /// The harm is that a user's call fails.
    pub blocks_user: bool,
    /// The attacker gains something, whether or not that is harm.
    pub attacker_gains: bool,
    /// The test failed, and not on a call of the attacker's.
    pub expectation_failed: bool,
    /// It could be played and broke no rule, so its lack of harm says something.
    pub was_judged: bool,
    /// What a short search from the test's calls proves, if one was asked for.
    pub further_harms: Vec<FurtherHarm>,
}

#[derive(Clone, Debug)]
pub struct FurtherHarm {
    pub outcome: String,
    pub steps: Vec<String>,
    /// The functions of the steps.
    pub functions: BTreeSet<String>,
    /// The one that does the harm.
    pub culprit: String,
    pub takes_funds: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    /// MIESC measured a harm.
    Proven,
    /// The test ran to its end, and did none.
    NoHarm,
    /// It reverted or failed an assertion, and did none.
    Reverted,
    /// It does what no attacker could, or nothing that can be judged.
    #[default]
    Void,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TraceLine {
    /// Zero for what the test itself does.
    pub depth: usize,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FixReview {
    pub holds: bool,
    /// The harms that the tests prove without the patch.
    pub harms_before: Vec<String>,
    /// Whether one of them, or a variant, is still proven.
    pub harm_remains: bool,
    /// Why the fix does not hold.
    pub objections: Vec<String>,
    /// How many of the project's tests passed before the patch, and still do.
    pub project_tests_passed: usize,
    pub notes: Vec<String>,
}

impl Trials {
    /// A broken test never looks like safe code.
    pub fn outcome(&self) -> Outcome {
        let is_any = |result| self.tests.iter().any(|test| test.result == result);
        match &self.fix {
            Some(fix) if fix.holds => Outcome::Passed,
            Some(fix) if fix.harm_remains => Outcome::Findings,
            Some(_) => Outcome::Incomplete,
            None if is_any(Judgement::Proven) => Outcome::Findings,
            None if is_any(Judgement::Reverted) || is_any(Judgement::Void) => Outcome::Incomplete,
            None => Outcome::Passed,
        }
    }
}

impl Trial {
    pub fn is_proven(&self) -> bool {
        self.result == Judgement::Proven
    }

    pub fn ran(&self, file: &str, line: u32) -> bool {
        self.facts.lines_run.contains(&(file.to_owned(), line))
    }

    /// For a finding at this line. The error says why the test does not prove it.
    pub fn proof_of(&self, file: &str, line: u32) -> Result<Proof, String> {
        let proof = self.proof()?;
        if !self.ran(file, line) {
            return Err(format!("`{}` proves a harm, but its attack never runs {file}:{line}", self.name));
        }
        Ok(proof)
    }

    pub fn proof(&self) -> Result<Proof, String> {
        if !self.is_proven() {
            return Err(format!("`{}` proves no harm: {}", self.name, self.reason));
        }
        let calls = self.trace.iter().filter(|line| line.depth == 0);
        Ok(Proof {
            trace: calls.map(|line| Step { description: line.text.clone() }).collect(),
            outcome: self.reason.clone(),
            balances: self.balances.clone(),
            assumptions: self.assumptions.clone(),
            critical: self.critical,
            test: self.facts.test.clone(),
        })
    }
}

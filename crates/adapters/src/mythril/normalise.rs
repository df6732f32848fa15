//! From Mythril's JSON to observations, each with the calls that lead to it.

use miesc_findings::Observation;
use miesc_findings::Severity::{Informational, Low, Medium};
use miesc_harness::{Caller, RawCall};
use miesc_project::Project;
use miesc_syntax::{Loc, Span};
use serde::Deserialize;
use serde::de::Error;

use crate::checks::maps;
use crate::{Mapping, focus, suite};

const CONFIDENCE: f32 = 0.5;
const STATE_AFTER_CALL: &str = "State access after external call";

/// Every module of the pinned version, with the SWC id and the title that it reports under.
pub const CHECKS: &[(&str, &str, Mapping)] = &[
    ("AccidentallyKillable", "106", maps("Unprotected Selfdestruct", "unprotected-selfdestruct")),
    ("ArbitraryDelegateCall", "112", maps("Delegatecall to user-supplied address", "untrusted-delegatecall")),
    ("ArbitraryJump", "127", maps("Jump to an arbitrary instruction", "arbitrary-jump")),
    ("ArbitraryStorage", "124", maps("Write to an arbitrary storage location", "arbitrary-storage-write")),
    ("EtherThief", "105", maps("Unprotected Ether Withdrawal", "unprotected-withdrawal").at_most(Medium)),
    ("Exceptions", "110", maps("Exception State", "assert-violation")),
    ("ExternalCalls", "107", maps("External Call To User-Supplied Address", "reentrancy").at_most(Informational)),
    ("IntegerArithmetics", "101", maps("Integer Arithmetic Bugs", "integer-overflow").at_most(Low)),
    ("MultipleSends", "113", maps("Multiple Calls in a Single Transaction", "failed-call-dos").at_most(Informational)),
    ("PredictableVariables", "116", maps("Dependence on predictable environment variable", "time-dependence")),
    (
        "PredictableVariables",
        "120",
        maps("Dependence on predictable environment variable", "weak-randomness").at_most(Low),
    ),
    ("RequirementsViolation", "123", maps("requirement violation", "requirement-violation").at_most(Informational)),
    ("StateChangeAfterCall", "107", maps(STATE_AFTER_CALL, "reentrancy").at_most(Medium)),
    (
        "TransactionOrderDependence",
        "114",
        maps("Transaction Order Dependence", "order-dependence").at_most(Informational),
    ),
    ("TxOrigin", "115", maps("Dependence on tx.origin", "tx-origin").at_most(Low)),
    ("UncheckedRetval", "104", maps("Unchecked return value from external call.", "unchecked-call")),
    ("UnexpectedEther", "132", maps("Strict Ether balance check", "strict-balance").at_most(Low)),
    ("UserAssertions", "110", maps("Exception State", "assert-violation")),
];

/// What `myth analyze --outform json` prints.
#[derive(Debug, Deserialize)]
pub struct Report {
    success: bool,
    error: Option<String>,
    issues: Vec<Issue>,
}

#[derive(Debug, Deserialize)]
struct Issue {
    title: String,
    #[serde(rename = "swc-id")]
    swc: String,
    severity: String,
    description: String,
    function: String,
    /// A program counter: of the creation code for the constructor, and else of the deployed code.
    address: usize,
    tx_sequence: Option<Sequence>,
}

#[derive(Debug, Deserialize)]
struct Sequence {
    steps: Vec<Step>,
}

#[derive(Debug, Deserialize)]
struct Step {
    /// Empty for the deployment.
    address: String,
    origin: String,
    input: String,
    value: String,
}

impl Report {
    /// It exits with 0 on an error too.
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let report: Self = serde_json::from_str(json)?;
        match &report.error {
            None if report.success => Ok(report),
            error => Err(Error::custom(
                error.as_deref().and_then(|it| it.trim().lines().last()).unwrap_or("it reports failure"),
            )),
        }
    }

    /// `at` gives the source of an instruction. What has none is put at `contract`.
    pub fn observations(
        &self,
        project: &Project,
        contract: Loc,
        at: impl Fn(usize) -> Option<Loc>,
    ) -> Vec<(Observation, Vec<RawCall>)> {
        let place = |issue: &Issue| at(issue.address).filter(|_| issue.function != "constructor").unwrap_or(contract);
        let observe = |issue: &Issue| {
            let row = CHECKS.iter().find(|(_, swc, row)| *swc == issue.swc && row.check == issue.title);
            let message = issue.description.lines().next().unwrap_or_default();
            let row = row.map_or(Mapping::UNKNOWN, |(.., row)| *row);
            let mut observation =
                row.observe(&issue.title, place(issue), message, &issue.severity).with_confidence(CONFIDENCE);
            // It reports each access after a call, where the bug is the one call.
            if issue.title == STATE_AFTER_CALL {
                let calls = self
                    .issues
                    .iter()
                    .filter(|it| it.swc == issue.swc && it.title != issue.title && it.function == issue.function);
                if let Some(call) = calls.map(place).min().or_else(|| call_before(project, observation.loc)) {
                    let access = std::mem::replace(&mut observation.loc, call);
                    observation = observation.with_related(access, "state is used here, after the call");
                }
            }
            let steps = issue.tx_sequence.iter().flat_map(|sequence| &sequence.steps);
            (observation, steps.filter(|step| !step.address.is_empty()).map(Step::call).collect())
        };
        self.issues.iter().map(observe).collect()
    }
}

/// The last low-level call before a place in its function.
fn call_before(project: &Project, Loc { file, span }: Loc) -> Option<Loc> {
    let file = project.file(file);
    let (_, function) = suite::contracts(file).flat_map(suite::functions).find(|(_, it)| it.span.contains(span))?;
    let calls = focus::calls_within(file, Span::new(function.span.start, span.start)).into_iter();
    calls
        .filter(|(name, _)| *name == "call")
        .map(|(_, call)| Loc::new(file.id, call))
        .max_by_key(|call| (call.span.start, call.span.end))
}

impl Step {
    fn call(&self) -> RawCall {
        let caller = match self.origin.trim_start_matches("0x").get(..8) {
            Some("affeaffe") => Caller::Deployer,
            Some("deadbeef") => Caller::Outsider,
            _ => Caller::User,
        };
        RawCall { caller, data: self.input.clone(), value: self.value.clone() }
    }
}

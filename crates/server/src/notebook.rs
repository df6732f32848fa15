//! Reading code, running a test and recording a finding, for MCP and REST alike.
//!
//! The doc comments of the requests are what a model reads of the tools.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use miesc_driver::Run;
use miesc_driver::proving::{Attempt, Claim, Reading, Selection, Test};
use miesc_findings::trial::{Trial, Trials};
use miesc_findings::{EvidenceLevel, Finding, Report, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Service;
use crate::problem::Problem;
use crate::request::Code;

const KEPT_RUNS: usize = 64;
const MAX_RECORDED: usize = 500;
const MAX_TEST_BYTES: usize = 1 << 20;
const MAX_WORDS_BYTES: usize = 32 << 10;

/// Reads a project. With no selection it lists the contracts, the documents, and the fixtures that a test for `run` can
/// inherit. With `function`, or `file` and its lines, it gives that text with numbered lines, and names its callers,
/// its callees and the functions that share its state, across contracts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadRequest {
    /// The project's folder; the workspace by default.
    path: Option<String>,
    #[serde(flatten)]
    selection: Selection,
}

/// Runs a Foundry test in an in-memory EVM, and judges whether it does harm, whatever it asserts. Nothing is written.
/// Write a whole Solidity file, as if it lay in the project's `test` folder. Inherit a fixture, with the `import` that
/// `read` gives, and add a public function whose name starts with `test`. Label a new account with
/// `vm.label(account, "attacker")`, and make its calls with `vm.prank` or `vm.startPrank`; the contracts that it
/// creates are its own, and so is an account labelled `attacker 2`. All before the attacker's first call is set-up: fund
/// people and let users deposit there. After that call, the test may pass time and prank as ordinary users, but is `void`
/// if it uses `deal`, `store`, `etch` or `mockCall`, calls a mock's `mint` or setter, or acts as an owner. It is `proven`
/// if the attacker takes half of a user's funds or a fifth of a contract's, and ends with no less of any token; takes a
/// role; or if a user's withdrawal fails for good. The last needs no attacker: make the users' calls, and end with the
/// one that fails. Otherwise it is `reverted` or `no_harm`, which only means that this test proves nothing. To report a
/// bug, give the `run` to `record`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunRequest {
    /// The project's folder; the workspace by default.
    path: Option<String>,
    /// The text of the test's file.
    test: String,
    /// Run only the tests that have this in their name.
    r#match: Option<String>,
    /// A unified diff to apply in memory. `fix` then says whether it ends the harm and keeps the project working.
    patch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct RunResult {
    /// What to give `record`. A run with a patch has none, since it is of other code.
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<String>,
    #[serde(flatten)]
    trials: Trials,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Written {
    /// What is wrong, in a line.
    title: String,
    /// It counts only once there is evidence. Critical is a proven loss of funds or control.
    #[serde(deserialize_with = "severity")]
    severity: Severity,
    /// The faulty line, as `src/Pool.sol:42`. For a missing check, the first line of the function.
    at: String,
    /// How it goes wrong, and who loses.
    explanation: String,
    /// The `run` of a test that shows it.
    run: Option<String>,
    /// If the test shows a broken promise and no harm: the promise, in the words of a document or a comment.
    quote: Option<String>,
    /// Its weakness, as `explain_rule` knows them; by default that of the harm.
    r#type: Option<String>,
}

fn severity<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Severity, D::Error> {
    String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Receipt {
    id: String,
    severity: Severity,
    evidence: EvidenceLevel,
    /// Why it has that evidence.
    reason: String,
}

/// It lasts as long as the server.
#[derive(Default)]
pub(crate) struct Notebook(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    /// The newest first, each with its id.
    runs: VecDeque<(String, Vec<Trial>)>,
    /// By the paths of the project.
    findings: BTreeMap<Vec<PathBuf>, Vec<Finding>>,
}

impl Notebook {
    fn open(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep_run(&self, trials: Vec<Trial>) -> String {
        let (id, runs) = (format!("run-{:.8}", uuid::Uuid::new_v4().to_string()), &mut self.open().runs);
        runs.push_front((id.clone(), trials));
        runs.truncate(KEPT_RUNS);
        id
    }

    fn run(&self, id: &str) -> Result<Vec<Trial>, Problem> {
        let found = self.open().runs.iter().find(|(known, _)| known == id.trim()).map(|(_, trials)| trials.clone());
        found.ok_or_else(|| {
            Problem::missing(format!("none of the last {KEPT_RUNS} runs has that id; run the test again"))
        })
    }

    /// A finding that is recorded again replaces the first, unless that has better evidence.
    fn keep_finding(&self, run: &Run, finding: Finding) -> Result<(), Problem> {
        let mut pages = self.open();
        let findings = pages.findings.entry(run.options.paths.clone()).or_default();
        let is_full = findings.len() >= MAX_RECORDED;
        match findings.iter_mut().find(|known| known.id == finding.id) {
            Some(known) if known.evidence.level > finding.evidence.level => {
                let (id, level) = (&known.id, known.evidence.level.name());
                return Err(Problem::invalid(format!("{id} has that place and type already, and is {level}")));
            }
            Some(known) => *known = finding,
            None if is_full => return Err(Problem::too_large(format!("a project takes {MAX_RECORDED} findings"))),
            None => findings.push(finding),
        }
        Ok(())
    }
}

impl Service {
    fn project_at(&self, path: Option<String>) -> Result<Run, Problem> {
        self.prepare(Code::at(path.unwrap_or_else(|| ".".to_owned())), None)
    }

    pub(crate) async fn read(self: &Arc<Self>, request: ReadRequest) -> Result<Reading, Problem> {
        self.quickly(move |service, stop| {
            let mut run = service.project_at(request.path)?;
            run.plan.cancellation = stop;
            Ok(run.read(&request.selection)?)
        })
        .await
    }

    pub(crate) async fn run_test(self: &Arc<Self>, request: RunRequest) -> Result<RunResult, Problem> {
        let RunRequest { path, test, r#match: matching, patch } = request;
        if test.len() + patch.as_ref().map_or(0, String::len) > MAX_TEST_BYTES {
            return Err(Problem::too_large("a test and its patch may have 1 MB together"));
        }
        // It compiles, as an audit does.
        self.in_lane(&self.workers, move |service, stop| {
            let mut run = service.project_at(path)?;
            run.plan.cancellation = stop;
            let trials = run.prove(Attempt { test: Test::Text(test), matching, patch }, &drop)?;
            let run = trials.fix.is_none().then(|| service.notebook.keep_run(trials.tests.clone()));
            Ok(RunResult { run, trials })
        })
        .await
    }

    pub(crate) async fn record(self: &Arc<Self>, path: Option<String>, written: Written) -> Result<Receipt, Problem> {
        let claim = written.claim(&self.notebook)?;
        self.quickly(move |service, _| {
            let run = service.project_at(path)?;
            let (finding, reason) = run.record(&claim)?;
            let Finding { id, severity, .. } = finding.clone();
            let receipt = Receipt { id, severity, evidence: finding.evidence.level, reason };
            service.notebook.keep_finding(&run, finding).map(|()| receipt)
        })
        .await
    }

    /// It blocks.
    pub(crate) fn recorded(&self, path: Option<String>) -> Result<Report, Problem> {
        let run = self.project_at(path)?;
        let findings = self.notebook.open().findings.get(&run.options.paths).cloned();
        let findings = findings.ok_or_else(|| Problem::missing("no finding has been recorded for that project"))?;
        Ok(run.report_of_recorded(findings)?)
    }
}

impl Written {
    fn claim(self, notebook: &Notebook) -> Result<Claim, Problem> {
        let Self { title, severity, at, explanation, run, quote, r#type: weakness } = self;
        if title.len() + explanation.len() + quote.as_ref().map_or(0, String::len) > MAX_WORDS_BYTES {
            return Err(Problem::too_large("a finding's words may have 32 kB"));
        }
        let place = at.rsplit_once(':').and_then(|(file, line)| Some((file.to_owned(), line.parse().ok()?)));
        let (file, line) = place.ok_or_else(|| Problem::invalid("`at` is a file and one line, as src/Pool.sol:42"))?;
        let trials = run.map(|id| notebook.run(&id)).transpose()?.unwrap_or_default();
        Ok(Claim { title, severity, file, line, explanation, weakness, quote, trials })
    }
}

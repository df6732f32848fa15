//! What Echidna and Medusa share. Both fuzz properties that are marked by a prefix, and compile through crytic-compile.

use std::time::Duration;

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_harness::Verdict;
use miesc_project::Project;
use miesc_syntax::ast::Function;
use miesc_toolchain::{Ending, Error, Output, Package, Process, Program, Result};

use crate::session::Session;
use crate::testing::{self, Tested, Tester, Trial};
use crate::{Adapter, Profile, Toolbox, suite};

pub(crate) const COMPILE: &str = "crytic-compile==0.4.2";
/// For each contract.
pub(crate) const CALLS: u64 = 50_000;

/// What is particular to one of the two.
pub(crate) trait PropertyFuzzer: Sync {
    /// How the name of a property starts.
    const PREFIX: &str;

    fn package() -> Package;

    /// The tool, configured to fuzz the trial's contract.
    fn campaign(trial: &Trial) -> Process;

    /// `None` unless the campaign came to its end.
    fn read(output: &Output) -> Option<Vec<Verdict>>;

    /// The failures in the log of a campaign that did not.
    fn failures(log: &str) -> Vec<Verdict>;

    /// Why it did not.
    fn crash(output: Output) -> Error {
        output.into_crash()
    }
}

/// The adapter of a [`PropertyFuzzer`].
pub(crate) struct Crytic<F>(pub F);

impl<F: PropertyFuzzer> Adapter for Crytic<F> {
    fn profile(&self) -> Profile {
        let package = F::package();
        let info = Info::external(package.name, Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes, "AGPL-3.0-only");
        Profile { recommended: true, tried: false, ..Profile::new(info, package) }
    }

    fn inputs(&self, project: &Project, toolbox: &Toolbox) -> Option<String> {
        Some(suite::content(toolbox.suite(project)))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        testing::analyze::<Self>(tool, session)
    }
}

impl<F: PropertyFuzzer> Tester for Crytic<F> {
    const ALLOWANCE: Duration = Duration::from_mins(2);

    fn is_test(name: &str, function: &Function) -> bool {
        name.starts_with(F::PREFIX) && function.params.is_empty() && suite::is_public(function)
    }

    fn entry(target: &str) -> String {
        format!("{target}Harness")
    }

    fn run(trial: &Trial) -> Result<Tested> {
        Ok(match trial.run_keeping_output(F::campaign(trial))? {
            Ending::Stopped { stdout } => Tested::OutOfTime(F::failures(&stdout)),
            Ending::Exited(output) => match F::read(&output) {
                Some(verdicts) => Tested::Wholly(verdicts),
                None => Tested::Crashed(F::failures(&output.stdout), F::crash(output)),
            },
        })
    }
}

/// Has crytic-compile run our compiler on the one file, and look for no framework.
pub(crate) fn arguments(trial: &Trial) -> Vec<String> {
    let settings = trial.settings;
    let mut options = vec![];
    options.extend(settings.optimizer.then(|| format!("--optimize --optimize-runs {}", settings.optimizer_runs)));
    options.extend(settings.via_ir.then(|| "--via-ir".to_owned()));
    options.extend(settings.evm_version.iter().map(|name| format!("--evm-version {name}")));
    let solc = trial.solc.program.path().to_string_lossy().into_owned();
    let mut arguments = vec!["--compile-force-framework".to_owned(), "solc".to_owned(), "--solc".to_owned(), solc];
    arguments.extend((!options.is_empty()).then(|| format!("--solc-args={}", options.join(" "))));
    arguments
}

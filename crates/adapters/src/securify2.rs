//! Securify2, in a container. Written from its source, and never run against the real tool.

use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_findings::Observation;
use miesc_findings::Severity::{Informational, Low, Medium};
use miesc_project::File;
use miesc_toolchain::{Error, Habits, Package, Program, Registry, Result, VersionQuery};
use semver::Version;

use crate::checks::{self, maps};
use crate::session::Session;
use crate::{Adapter, Mapping, Profile, focus, legacy};

const CONTEXT: &str = "https://github.com/eth-sri/securify2.git#1913dfe797e512e549d02e97ce8ea467be73d3df";
/// The one in its image.
const COMPILER: Version = Version::new(0, 5, 12);

/// Every pattern of the pinned commit.
pub const CHECKS: &[Mapping] = &[
    maps("Arbitrary Send", "unprotected-withdrawal").at_most(Medium),
    maps("Assembly Usage", "style"),
    maps("Benign Reentrancy", "reentrancy").at_most(Low),
    maps("Call to Default Constructor", "no-effect"),
    maps("Constable State Variables", "gas"),
    maps("Dangerous Strict Equalities", "strict-balance").at_most(Low),
    maps("Delegatecall or callcode to unrestricted address", "untrusted-delegatecall"),
    maps("Dos gas limit pattern", "unbounded-loop").at_most(Low),
    maps("ERC20 Indexed Pattern", "incorrect-interface").at_most(Informational),
    maps("External Calls of Functions", "gas"),
    maps("External call in loop", "failed-call-dos").at_most(Low),
    maps("Gas-dependent Reentrancy", "reentrancy"),
    maps("Incorrect ERC20 Interface", "incorrect-interface"),
    maps("Incorrect ERC721 Interface", "incorrect-interface"),
    maps("Locked Ether", "locked-ether"),
    maps("Low Level Calls", "style"),
    maps("Missing Input Validation", "style"),
    maps("Multiplication after division", "precision-loss").at_most(Low),
    maps("No-Ether-Involved Reentrancy", "reentrancy").at_most(Medium),
    maps("Possibly unsafe usage of tx-origin", "tx-origin"),
    maps("Reentrancy with constant gas", "reentrancy").at_most(Informational),
    maps("Repeated Call to Untrusted Contract", "logic-error").at_most(Low),
    maps("Shadowed Builtin", "shadowed-name"),
    maps("Shadowed Local Variable", "shadowed-name"),
    maps("Solidity Naming Convention", "style"),
    maps("Solidity pragma directives", "floating-pragma"),
    maps("State Variable Shadowing", "shadowed-state"),
    maps("State variables default visibility", "state-default-visibility"),
    maps("Taint Analysis for PASS Project", "unclassified").at_most(Informational),
    maps("Too Many Digit Literals", "style"),
    maps("Transaction Order Affects Ether Amount", "order-dependence").at_most(Low),
    maps("Transaction Order Affects Ether Receiver", "order-dependence").at_most(Low),
    maps("Transaction Order Affects Execution of Ether Transfer", "order-dependence").at_most(Low),
    maps("Unhandled Exception", "unchecked-call"),
    maps("Uninitialized Local Variables", "uninitialized-state").at_most(Informational),
    maps("Uninitialized State Variable", "uninitialized-state").at_most(Low),
    maps("Unrestricted Ether Flow", "unprotected-withdrawal").at_most(Low),
    maps("Unrestricted call to selfdestruct", "unprotected-selfdestruct"),
    maps("Unrestricted write to storage", "missing-access-control").at_most(Informational),
    maps("Unused Return Pattern", "unused-return"),
    maps("Unused State Variable", "unused-variable"),
    maps("Unused variables pattern", "unused-variable"),
    maps("Usage of block timestamp", "time-dependence"),
];

pub(crate) struct Securify2;

impl Adapter for Securify2 {
    fn profile(&self) -> Profile {
        let info = Info::external("securify2", Layer::Static, Technique::Static, Cost::Minutes, "Apache-2.0");
        let habits = Habits { version: VersionQuery::Assumed(0, 0, 1), ..Habits::default() };
        let package = Package::new("securify2", Version::new(0, 0, 1), Registry::Container { context: CONTEXT });
        let package = Package { executable: "securify", habits, ..package };
        Profile { tried: false, compiles: false, ..Profile::new(info.yielding(Yield::Low), package) }
    }

    fn checks(&self) -> Vec<Mapping> {
        CHECKS.to_vec()
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        legacy::each_file(session, &COMPILER, |file| {
            let stage = session.sources.stage(&[file.id])?;
            let path = stage.path().join(session.sources.name(file.id));
            // Otherwise it may analyse a copy whose pragma it has rewritten.
            let output = session.run(tool.process(stage.path()).arg(path).arg("--ignore-pragma"))?.success()?;
            observations(&output.stdout, file)?.into_iter().for_each(|observation| session.report(observation));
            Ok(())
        })
    }
}

/// Its output is blocks of `Name: value` lines, in colour. Quoted source starts with `>`, so it cannot pass for one.
pub fn observations(text: &str, file: &File) -> Result<Vec<Observation>> {
    let text = checks::without_colours(text);
    let (mut severity, mut pattern, mut kind) = (None, None, None);
    let (mut observations, mut unplaced) = (Vec::new(), 0);
    for (name, value) in text.lines().filter_map(|line| line.split_once(':')) {
        let value = value.trim();
        match name {
            "Severity" => (severity, pattern, kind, unplaced) = (Some(value), None, None, unplaced + 1),
            "Pattern" => pattern = Some(value),
            "Type" => kind = Some(value),
            "Line" => {
                let (Some(severity), Some(pattern), Some(kind), Ok(line)) = (severity, pattern, kind, value.parse())
                else {
                    return Err(Error::unreadable("securify2", "a result lacks its severity, pattern, type or line"));
                };
                unplaced -= 1;
                let row = checks::row(CHECKS, pattern);
                // A warning means only that it could not show the code to be safe.
                let (row, confidence) = match kind {
                    "Compliant" => continue,
                    "Violation" => (row, 0.5),
                    _ => (row.at_most(row.severity.unwrap_or(Low).min(Low)), 0.2),
                };
                let message = format!("{pattern} ({})", kind.to_lowercase());
                observations.push(
                    row.observe(pattern, focus::line(file, line), &message, severity).with_confidence(confidence),
                );
            }
            _ => {}
        }
    }
    if unplaced > 0 {
        return Err(Error::unreadable("securify2", "a result has no line"));
    }
    Ok(observations)
}

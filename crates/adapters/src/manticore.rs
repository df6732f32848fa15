//! Manticore, which is slow and no longer maintained.

use std::fs;
use std::time::{Duration, Instant};

use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_findings::Severity::{Informational, Low, Medium};
use miesc_findings::{GapKind, Observation};
use miesc_project::File;
use miesc_syntax::Loc;
use miesc_syntax::ast::{Contract, ContractKind};
use miesc_toolchain::{Error, Package, Program, Registry, Result, Unit};
use semver::Version;

use crate::checks::{self, maps};
use crate::session::{NO_OUTPUT, Session, since};
use crate::{Adapter, Mapping, Profile, focus, suite};

const ALLOWANCE: Duration = Duration::from_mins(20);
const MOST_FOR_A_CONTRACT: Duration = Duration::from_mins(6);
const WORKSPACE: &str = "results";
const LOGGED_FINDING: &str = " m.e.detectors:WARNING: ";
const BROKEN_PATH: &str = " m.c.worker:ERROR: ";
const CONFIDENCE: f32 = 0.4;
/// These report each use of the block's data, and each first read of a variable.
const NOT_RUN: &str = "env-instr,uninitialized-memory,uninitialized-storage";

/// Every finding of the other detectors.
pub const CHECKS: &[Mapping] = &[
    maps("Delegatecall to user controlled address", "untrusted-delegatecall"),
    maps("Delegatecall to user controlled function", "untrusted-delegatecall").at_most(Low),
    maps("INVALID instruction", "assert-violation"),
    maps("Manipulable balance used in a strict comparison", "strict-balance"),
    maps("Potential reentrancy vulnerability", "reentrancy").at_most(Medium),
    maps("Reachable SELFDESTRUCT", "unprotected-selfdestruct").at_most(Medium),
    maps("Reachable ether leak to sender", "unprotected-withdrawal").at_most(Informational),
    maps("Reachable ether leak to sender via argument", "unprotected-withdrawal").at_most(Informational),
    maps("Reachable ether leak to user controlled address via argument", "unprotected-withdrawal").at_most(Low),
    maps("Reachable external call to sender", "reentrancy").at_most(Informational),
    maps("Reachable external call to sender via argument", "reentrancy").at_most(Informational),
    maps("Reachable external call to user controlled address via argument", "arbitrary-call").at_most(Low),
    maps("Reentrancy multi-million ether bug", "reentrancy").at_most(Medium),
    maps("Returned value at CALL instruction is not used", "unchecked-call"),
    maps("Signed integer overflow at ADD instruction", "integer-overflow").at_most(Low),
    maps("Signed integer overflow at MUL instruction", "integer-overflow").at_most(Low),
    maps("Signed integer overflow at SUB instruction", "integer-overflow").at_most(Low),
    maps("Unsigned integer overflow at ADD instruction", "integer-overflow").at_most(Low),
    maps("Unsigned integer overflow at MUL instruction", "integer-overflow").at_most(Low),
    maps("Unsigned integer overflow at SUB instruction", "integer-overflow").at_most(Low),
];

pub(crate) struct Manticore;

impl Adapter for Manticore {
    fn profile(&self) -> Profile {
        let info = Info::external("manticore", Layer::Symbolic, Technique::Symbolic, Cost::Minutes, "AGPL-3.0-only");
        let with = &["protobuf<3.21", "z3-solver==4.12.5.0", "setuptools"];
        let registry = Registry::CondaPyPi { project: "manticore", with, python: "3.8" };
        Profile::new(info.yielding(Yield::Low).on_request(), Package::new("manticore", Version::new(0, 3, 7), registry))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let (project, end) = (session.project(), session.allowance(ALLOWANCE));
        // Its results give a line, but no file.
        for file in project.files_in_scope().filter(|file| !file.imports.is_empty()) {
            session.unsupported(file.id, "files without imports");
        }
        // It does not know the instruction PUSH0, which later compilers use.
        let versions = since(4, 11).into_inner().0..=Version::new(0, 8, 19);
        session.each_unit(
            &versions,
            |file| file.imports.is_empty(),
            NO_OUTPUT,
            |unit| {
                let files = unit.roots.iter().map(|&id| project.file(id));
                let contracts = files.flat_map(|file| suite::contracts(file).map(move |contract| (file, contract)));
                let mut contracts: Vec<_> = contracts.filter(|(_, it)| it.kind == ContractKind::Contract).collect();
                // Findings are ranked, the worst first.
                contracts.sort_by_key(|(_, contract)| {
                    let is_in_it =
                        |it: &miesc_findings::Finding| it.location.contract.as_deref() == Some(&contract.name.name);
                    session.cx.findings().iter().position(is_in_it).unwrap_or(usize::MAX)
                });
                contracts
                    .into_iter()
                    .try_for_each(|(file, it)| session.settle(file.id, search(tool, session, &unit, file, it, end)))
            },
        )
    }
}

fn search(
    tool: &Program,
    session: &Session,
    unit: &Unit,
    file: &File,
    contract: &Contract,
    end: Instant,
) -> Result<()> {
    let (stage, loc) = (session.sources.stage(&[file.id])?, Loc::new(file.id, contract.name.span));
    let time = end.saturating_duration_since(Instant::now()).min(MOST_FOR_A_CONTRACT);
    // It takes as long again to write its findings as to search.
    let seconds = (time.as_secs() / 3).max(1).to_string();
    let process = tool.clone().using(&unit.solc.program).process(stage.path()).arg(session.sources.name(file.id));
    let process = process.arg("--solc").arg(unit.solc.program.path()).args(["--contract", &contract.name.name]);
    let process =
        process.args(["--txlimit", "2", "--smt.solver", "z3", "--core.procs", "1", "--core.timeout", &seconds]);
    let process = process.args(["--thorough-mode", "--exclude", NOT_RUN, "--no-colors", "--workspace", WORKSPACE]);
    let Some(output) = session.run_until(Instant::now() + time, process)? else {
        session.lacked_time(loc, end, format!("Manticore gave no answer in {} s", time.as_secs()));
        return Ok(());
    };
    // It writes a summary for every run that ends, and findings only if it has any.
    let results = stage.path().join(WORKSPACE);
    let summary = fs::read_to_string(results.join("global.summary")).ok().filter(|_| output.status.success());
    let Some(summary) = summary else { return Err(output.into_crash()) };
    let mut findings = fs::read_to_string(results.join("global.findings")).unwrap_or_default();
    // What it finds on a path that it cannot finish is only in its log, with no line.
    for (_, title) in output.stdout.lines().filter_map(|line| line.split_once(LOGGED_FINDING)) {
        let block = format!("- {title} -\n");
        if !findings.contains(&block) {
            findings += &format!("\n{block}");
        }
    }
    observations(&findings, file, loc)?.into_iter().for_each(|observation| session.report(observation));
    let covered = summary.split_whitespace().find(|word| word.ends_with('%')).unwrap_or("0.00%");
    let (kind, reason) = match covered {
        _ if output.stdout.contains(BROKEN_PATH) => (GapKind::Undecided, "Manticore broke on some paths".to_owned()),
        "0.00%" => (GapKind::Undecided, format!("Manticore finished no call in {seconds} s")),
        _ => (
            GapKind::BoundedSearch,
            format!("reached {covered} of the code, 2 transactions deep, in {seconds} s at most"),
        ),
    };
    session.cx.gap(kind, loc, reason);
    Ok(())
}

/// From `global.findings`. What has no line is put at `contract`.
pub fn observations(text: &str, file: &File, contract: Loc) -> Result<Vec<Observation>> {
    let observe = |block: &str| {
        let (title, rest) =
            block.split_once(" -\n").ok_or_else(|| Error::unreadable("manticore", "a finding has no title"))?;
        let line = rest
            .split_once("Solidity snippet:")
            .and_then(|(_, snippet)| snippet.split_whitespace().next()?.parse().ok());
        let loc = line.map_or(contract, |line| focus::line(file, line));
        Ok(checks::row(CHECKS, title).observe(title, loc, title, "Warning").with_confidence(CONFIDENCE))
    };
    let blocks = format!("\n{text}");
    blocks.split("\n- ").filter(|block| !block.trim().is_empty()).map(observe).collect()
}

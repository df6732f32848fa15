//! The findings of earlier layers, as places in compiled code.

use miesc_evm::{Instruction, Suspect, Suspicion};
use miesc_findings::{Finding, Severity, Weakness, catalog};
use miesc_project::File;
use miesc_syntax::ast::Item;
use miesc_syntax::{Loc, Span};

use crate::fixtures::workspace::Workspace;

pub(crate) struct Flagged<'a> {
    pub finding: &'a Finding,
    pub weakness: &'static Weakness,
    pub suspicion: Suspicion,
    pub loc: Loc,
    /// The code that it is about: for a finding on a function's header, the whole function.
    pub region: Loc,
}

pub(crate) fn flagged<'a>(workspace: &Workspace, findings: &'a [Finding]) -> Vec<Flagged<'a>> {
    let flag = |finding: &'a Finding| {
        let (weakness, loc) = (catalog::get(&finding.weakness)?, workspace.wider_loc(finding.loc?)?);
        let region = Loc::new(loc.file, region(workspace.project().file(loc.file), loc.span));
        let suspicion = match finding.severity {
            severity if severity >= Severity::Medium => suspicion(weakness),
            Severity::Low if weakness.id == "reentrancy" => Suspicion::TokenHook,
            _ => return None,
        };
        Some(Flagged { finding, weakness, suspicion, loc, region })
    };
    findings.iter().filter_map(flag).collect()
}

impl Flagged<'_> {
    pub(crate) fn suspect<'c>(&self, code: impl Iterator<Item = &'c (Instruction, Loc)>) -> Suspect {
        let within = code.filter(|(_, loc)| self.region.contains(*loc));
        let (points, sites) = within.map(|(instruction, _)| (instruction.point, instruction.site)).unzip();
        Suspect { suspicion: self.suspicion, points, sites }
    }
}

fn suspicion(weakness: &Weakness) -> Suspicion {
    match weakness.family() {
        "reentrancy" => Suspicion::Reentrancy,
        "access" | "arbitrary-storage-write" => Suspicion::Access,
        "tx-origin" => Suspicion::TxOrigin,
        "integer-overflow" => Suspicion::Overflow,
        "msg-value-reuse" | "self-transfer" => Suspicion::Accounting,
        "spot-price-oracle" => Suspicion::SpotPrice,
        "fee-on-transfer" => Suspicion::FeeOnTransfer,
        _ if weakness.id == "incompatible-token" => Suspicion::TokenResult,
        "repeatable-claim" | "signature-replay" | "signature-malleability" => Suspicion::Reuse,
        "inconsistent-total" | "late-accrual" => Suspicion::Books,
        "failed-call-dos" => Suspicion::Blocking,
        _ => Suspicion::Other,
    }
}

fn region(file: &File, span: Span) -> Span {
    let members = file.unit.items.iter().flat_map(|item| match item {
        Item::Contract(contract) => &contract.items[..],
        other => std::slice::from_ref(other),
    });
    let mut functions =
        members.filter_map(|item| if let Item::Function(function) = item { Some(function) } else { None });
    functions.find(|function| function.header.contains(span)).map_or(span, |function| function.span)
}

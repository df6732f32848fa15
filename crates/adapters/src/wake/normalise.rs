//! From Wake's JSON to observations.

use miesc_findings::Observation;
use miesc_findings::Severity::{Informational, Low, Medium};
use miesc_syntax::Loc;
use miesc_toolchain::{Error, Result, Sources};
use serde::Deserialize;

use crate::Mapping;
use crate::checks::{self, maps};

/// Every detector of the pinned version.
pub const CHECKS: &[Mapping] = &[
    maps("abi-encode-with-signature", "incorrect-interface"),
    maps("array-delete-nullification", "incomplete-deletion").at_most(Informational),
    maps("axelar-proxy-contract-id", "incorrect-interface"),
    maps("balance-relied-on", "strict-balance").at_most(Informational),
    maps("call-options-not-called", "no-effect"),
    maps("calldata-tuple-reencoding-head-overflow-bug", "compiler-bug"),
    maps("chainlink-deprecated-function", "stale-price"),
    maps("complex-struct-getter", "style"),
    maps("empty-byte-array-copy-bug", "compiler-bug"),
    maps("incorrect-interface", "incorrect-interface"),
    maps("invalid-memory-safe-assembly", "incorrect-assembly").at_most(Low),
    maps("missing-return", "logic-error").at_most(Informational),
    maps("msg-value-nonpayable-function", "logic-error").at_most(Low),
    maps("reentrancy", "reentrancy").at_most(Medium),
    maps("struct-mapping-deletion", "incomplete-deletion").at_most(Low),
    maps("tx-origin", "tx-origin"),
    maps("unchecked-return-value", "unused-return"),
    maps("unprotected-selfdestruct", "unprotected-selfdestruct"),
    maps("unsafe-delegatecall", "untrusted-delegatecall").at_most(Low),
    maps("unsafe-erc20-call", "incompatible-token").at_most(Low),
    maps("unused-contract", "no-effect").at_most(Informational),
    maps("unused-error", "no-effect").at_most(Informational),
    maps("unused-event", "no-effect").at_most(Informational),
    maps("unused-function", "no-effect").at_most(Informational),
    maps("unused-import", "style"),
    maps("unused-modifier", "no-effect").at_most(Informational),
];

/// These need to see every user of a declaration, and a run sees only the files of one compiler.
pub(super) const NOT_RUN: &[&str] =
    &["unused-contract", "unused-error", "unused-event", "unused-function", "unused-import", "unused-modifier"];

/// One detector gives results of several impacts, of which the two least are mere remarks.
pub(super) fn mapping(check: &str, impact: &str) -> Mapping {
    let row = checks::row(CHECKS, check);
    match impact {
        "info" | "warning" => row.at_most(Informational),
        "low" => row.at_most(row.severity.unwrap_or(Low).min(Low)),
        _ => row,
    }
}

#[derive(Deserialize)]
struct Entry {
    detector_name: String,
    impact: String,
    confidence: String,
    detection: Detection,
}

#[derive(Deserialize)]
struct Detection {
    message: String,
    location: Place,
    #[serde(default)]
    subdetections: Vec<Detection>,
}

#[derive(Deserialize)]
struct Place {
    relative_path: String,
    start_offset: i64,
    end_offset: i64,
}

impl Detection {
    fn loc(&self, sources: &Sources) -> Option<Loc> {
        let Place { relative_path, start_offset, end_offset } = &self.location;
        sources.loc(sources.file_named(relative_path)?, *start_offset, *end_offset)
    }
}

pub fn observations(json: &str, sources: &Sources) -> Result<Vec<Observation>> {
    let entries: Vec<Entry> =
        serde_json::from_str(json).map_err(|source| Error::Unreadable { program: "wake", source })?;
    let observe = |Entry { detector_name: check, impact, confidence, detection, .. }: &Entry| {
        let nowhere = || Error::unreadable("wake", format!("no such place in `{}`", detection.location.relative_path));
        let loc = detection.loc(sources).ok_or_else(nowhere)?;
        let mut observation = mapping(check, impact).observe(check, loc, &detection.message, impact);
        observation.confidence = match confidence.as_str() {
            "high" => 0.6,
            "medium" => 0.5,
            _ => 0.3,
        };
        let note = |detail: &Detection| Some((detail.loc(sources)?, checks::one_line(&detail.message)));
        observation.related = detection.subdetections.iter().filter_map(note).collect();
        observation.related.sort();
        Ok(observation)
    };
    entries.iter().map(observe).collect()
}

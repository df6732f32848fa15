//! The one table of weaknesses. Its entries are the TOML files in `catalog/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Severity;

/// The id for a check that no table knows.
pub const UNCLASSIFIED: &str = "unclassified";
/// The entry for a policy, or a Semgrep rule, that the user wrote.
pub const CUSTOM_RULE: &str = "custom-rule";

const FILES: [&str; 10] = [
    include_str!("../catalog/access.toml"),
    include_str!("../catalog/arithmetic.toml"),
    include_str!("../catalog/calls.toml"),
    include_str!("../catalog/chain.toml"),
    include_str!("../catalog/hygiene.toml"),
    include_str!("../catalog/logic.toml"),
    include_str!("../catalog/markets.toml"),
    include_str!("../catalog/signatures.toml"),
    include_str!("../catalog/storage.toml"),
    include_str!("../catalog/upgrades.toml"),
];

static CATALOG: LazyLock<Vec<Weakness>> = LazyLock::new(|| {
    let parse = |file| toml::from_str::<BTreeMap<String, Weakness>>(file).expect("the catalog is valid");
    let mut all: Vec<_> = FILES.into_iter().flat_map(parse).map(|(id, entry)| Weakness { id, ..entry }).collect();
    all.sort_by(|a, b| a.id.cmp(&b.id));
    all
});

/// Every entry, in the order of their ids.
pub fn all() -> &'static [Weakness] {
    &CATALOG
}

pub fn get(id: &str) -> Option<&'static Weakness> {
    all().binary_search_by(|entry| entry.id.as_str().cmp(id)).ok().map(|index| &all()[index])
}

pub fn get_or_unclassified(id: &str) -> &'static Weakness {
    get(id).or_else(|| get(UNCLASSIFIED)).expect("the catalog has an entry for unknown checks")
}

/// A kind of bug. Each tag is present only where its definition fits.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weakness {
    #[serde(skip)]
    pub id: String,
    pub title: String,
    /// Holds unless an analyzer of ours judges the instance.
    pub severity: Severity,
    /// Weaknesses that analyzers may give as different names for one bug share a family.
    family: Option<String>,
    /// Whether it holds unrelated checks, so that two reports of it say nothing about being one bug.
    #[serde(default)]
    pub(crate) catch_all: bool,
    pub description: String,
    pub recommendation: String,
    swc: Option<u16>,
    cwe: Option<u16>,
    dasp: Option<u8>,
    #[serde(default)]
    owasp: Vec<Owasp>,
    #[serde(default)]
    references: Vec<String>,
}

impl Weakness {
    pub fn family(&self) -> &str {
        self.family.as_deref().unwrap_or(&self.id)
    }

    pub fn swc_id(&self) -> Option<String> {
        self.swc.map(|number| format!("SWC-{number}"))
    }

    pub fn cwe_id(&self) -> Option<String> {
        self.cwe.map(|number| format!("CWE-{number}"))
    }

    pub fn dasp_id(&self) -> Option<String> {
        self.dasp.map(|number| format!("DASP-{number}"))
    }

    /// One category from each edition that has one, the oldest first, as in `SC01:2023-Reentrancy`.
    pub fn owasp_ids(&self) -> Vec<String> {
        let id_in = |(year, edition): &(u16, [Owasp; 10])| {
            let (rank, category) =
                self.owasp.iter().find_map(|wanted| Some((edition.iter().position(|c| c == wanted)? + 1, wanted)))?;
            Some(format!("SC{rank:02}:{year}-{}", category.title()))
        };
        OWASP_EDITIONS.iter().filter_map(id_in).collect()
    }

    /// The SWC, CWE, DASP and OWASP ids together.
    pub fn tags(&self) -> Vec<String> {
        [self.swc_id(), self.cwe_id(), self.dasp_id()].into_iter().flatten().chain(self.owasp_ids()).collect()
    }

    pub fn references(&self) -> Vec<String> {
        let swc = self.swc.map(|number| format!("https://swcregistry.io/docs/SWC-{number}"));
        let cwe = self.cwe.map(|number| format!("https://cwe.mitre.org/data/definitions/{number}.html"));
        swc.into_iter().chain(cwe).chain(self.references.iter().cloned()).collect()
    }
}

/// A category of the OWASP Smart Contract Top 10. An entry lists those that fit, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Owasp {
    AccessControl,
    Arithmetic,
    BusinessLogic,
    DenialOfService,
    FlashLoan,
    FrontRunning,
    GasLimit,
    InputValidation,
    Logic,
    Oracle,
    Overflow,
    Proxy,
    Randomness,
    Reentrancy,
    Timestamp,
    UncheckedCalls,
}

/// Each edition's categories, from SC01 to SC10.
#[rustfmt::skip]
const OWASP_EDITIONS: [(u16, [Owasp; 10]); 3] = {
    use Owasp::*;
    [
        (2023, [Reentrancy, Overflow, Timestamp, AccessControl, FrontRunning,
                DenialOfService, Logic, Randomness, GasLimit, UncheckedCalls]),
        (2025, [AccessControl, Oracle, Logic, InputValidation, Reentrancy,
                UncheckedCalls, FlashLoan, Overflow, Randomness, DenialOfService]),
        (2026, [AccessControl, BusinessLogic, Oracle, FlashLoan, InputValidation,
                UncheckedCalls, Arithmetic, Reentrancy, Overflow, Proxy]),
    ]
};

impl Owasp {
    fn title(self) -> &'static str {
        match self {
            Self::AccessControl => "Access-Control",
            Self::Arithmetic => "Arithmetic-Errors",
            Self::BusinessLogic => "Business-Logic",
            Self::DenialOfService => "Denial-of-Service",
            Self::FlashLoan => "Flash-Loan-Attacks",
            Self::FrontRunning => "Front-Running",
            Self::GasLimit => "Gas-Limit",
            Self::InputValidation => "Lack-of-Input-Validation",
            Self::Logic => "Logic-Errors",
            Self::Oracle => "Price-Oracle-Manipulation",
            Self::Overflow => "Integer-Overflow-and-Underflow",
            Self::Proxy => "Proxy-and-Upgradeability",
            Self::Randomness => "Insecure-Randomness",
            Self::Reentrancy => "Reentrancy",
            Self::Timestamp => "Timestamp-Dependence",
            Self::UncheckedCalls => "Unchecked-External-Calls",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_swc_entry_is_covered() {
        for number in 100..=136 {
            assert!(all().iter().any(|entry| entry.swc == Some(number)), "SWC-{number}");
        }
    }

    #[test]
    fn entries_are_well_formed() {
        assert!(all().is_sorted_by(|a, b| a.id < b.id), "an id stands in two files");
        for entry in all() {
            let id = &entry.id;
            assert!(id.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'), "{id}");
            assert!(entry.severity < Severity::Critical, "{id}: only a proof makes a finding Critical");
            assert!(entry.swc.is_none_or(|swc| (100..=136).contains(&swc)), "{id}");
            assert!(entry.dasp.is_none_or(|dasp| (1..=10).contains(&dasp)), "{id}");
            // GitHub takes 1,024 characters in a description.
            for text in [&entry.description, &entry.recommendation] {
                assert!(text.ends_with('.') && text.len() <= 1024, "{id}");
            }
        }
    }

    #[test]
    fn owasp_numbers_follow_the_edition() {
        let ids = |id| get(id).unwrap().owasp_ids();
        assert_eq!(ids("reentrancy"), ["SC01:2023-Reentrancy", "SC05:2025-Reentrancy", "SC08:2026-Reentrancy"]);
        assert_eq!(ids("weak-randomness"), ["SC08:2023-Insecure-Randomness", "SC09:2025-Insecure-Randomness"]);
        assert_eq!(ids("unbounded-loop"), ["SC09:2023-Gas-Limit", "SC10:2025-Denial-of-Service"]);
        assert!(ids("style").is_empty());
    }
}

//! What `miesc prove` made of the test of an auditor's own finding.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::Sha256;
use sha2::digest::Output;

use crate::trial::Trial;
use crate::{Evidence, EvidenceLevel, Proof, SourceFile};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    pub evidence: Evidence,
    /// The SHA-256 of each file in scope that the attack ran.
    code: BTreeSet<String>,
    /// It was reached on this machine. Anybody can write a triage file, so no other is believed unless the user names it.
    #[serde(skip)]
    pub is_vouched: bool,
}

impl Verdict {
    /// `place` is the file and the lines of the finding, one of which the attack has to run.
    pub fn of(trials: &[Trial], place: Option<(&str, std::ops::RangeInclusive<u32>)>) -> Self {
        let proof_by = |trial: &Trial| match place.clone() {
            Some((file, lines)) => {
                trial.proof_of(file, lines.clone().find(|&it| trial.ran(file, it)).unwrap_or(*lines.start()))
            }
            None => trial.proof(),
        };
        let best = trials
            .iter()
            .map(|trial| (trial, proof_by(trial)))
            .min_by_key(|(trial, it)| (it.is_err(), !trial.is_proven()));
        let (code, evidence) = match best {
            Some((trial, Ok(Proof { trace, outcome, balances, assumptions, test, .. }))) => {
                let code = trial.facts.file_hashes.values().map(|&hash| format!("{:x}", Output::<Sha256>::from(hash)));
                let (level, outcome) = (EvidenceLevel::Proven, Some(outcome));
                (code.collect(), Evidence { level, trace, outcome, balances, assumptions, test })
            }
            other => (BTreeSet::new(), unproven(other.and_then(|(_, proof)| proof.err()))),
        };
        Self { evidence, code, is_vouched: false }
    }

    /// A proof holds only of the code that it ran.
    pub(super) fn evidence_for(&self, sources: &[SourceFile], is_trusted: bool) -> Evidence {
        let is_current = self.code.iter().all(|hash| sources.iter().any(|file| file.sha256 == *hash));
        match self.evidence.level {
            EvidenceLevel::Proven if !is_current => unproven(Some("its test was run on other code".to_owned())),
            EvidenceLevel::Proven if is_trusted || self.is_vouched => self.evidence.clone(),
            EvidenceLevel::Proven => unproven(Some("its test was not run on this machine".to_owned())),
            _ => unproven(self.evidence.outcome.clone()),
        }
    }
}

fn unproven(why: Option<String>) -> Evidence {
    Evidence { outcome: why, ..Evidence::unproven(EvidenceLevel::Flagged) }
}

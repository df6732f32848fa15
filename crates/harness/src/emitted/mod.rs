//! Proofs as Foundry regression tests.
//!
//! A test inherits the fixture that its world came from. That of a guessed world asks Foundry for the contracts' code by
//! name. Either way it runs whatever they have become.

mod script;
mod words;

use std::collections::BTreeSet;
use std::path::Path;

use miesc_findings::{Observation, ProofTest};
use miesc_project::whole_file;

use crate::observe::Discovery;

/// Writes a test for each discovery that is proven, and says how many.
pub fn emit_tests(folder: &Path, discoveries: &[Discovery]) -> Result<usize, String> {
    let mut names = BTreeSet::new();
    for discovery in discoveries.iter().filter(|discovery| discovery.exploit.verdict.proven) {
        let stem = stem(discovery);
        let numbered = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}{number}") });
        let name = numbered.into_iter().find(|name| names.insert(name.to_lowercase())).unwrap_or_default();
        let path = folder.join(format!("{name}.t.sol"));
        whole_file::replace(&path, &script::render(&name, discovery)).map_err(|error| {
            format!("cannot write {}: {error}; name another folder with --emit-tests", path.display())
        })?;
    }
    Ok(names.len())
}

impl Discovery<'_> {
    /// The observation, with the test of its proof for reports to show.
    pub fn observation_with_test(&self) -> Observation {
        let mut observation = self.observation.clone();
        if let Some(proof) = &mut observation.proof {
            let name = stem(self);
            proof.test = Some(ProofTest { file: format!("{name}.t.sol"), source: script::render(&name, self) });
        }
        observation
    }
}

/// As in `Bank_withdraw_reentrancy`, which stays the same when lines move.
fn stem(Discovery { observation, searched, exploit }: &Discovery) -> String {
    let contract = searched.subject.audited_contract(searched.world.target).map_or("", |it| it.name().as_str());
    let function = searched.world.functions[exploit.steps[exploit.culprit].call.function].name.as_str();
    let parts = [contract, function, observation.weakness]
        .map(|part| part.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect::<String>());
    parts.join("_")
}

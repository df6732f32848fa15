//! The comparison of two whole versions of a project.

use miesc_project::Project;
use miesc_sema::Model;
use miesc_sema::model::ContractId;
use serde::Serialize;

use super::{Pairing, Upgrade, Version, named, pair};

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Verdict {
    schema_version: u32,
    pub safe: bool,
    pub complete: bool,
    pub contracts: Vec<Upgrade>,
    pub not_compared: Vec<NotCompared>,
}

/// A contract that was not compared, or a part of its storage.
#[derive(Debug, Serialize)]
pub struct NotCompared {
    pub contract: String,
    pub reason: String,
    /// Whether it should have been compared.
    #[serde(skip)]
    pub is_failure: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PairingError {
    #[error("no contract of the new version succeeds one of the old")]
    NoSuccessor,
    #[error("the {version} version has no contract `{name}` in scope")]
    Missing { version: &'static str, name: String },
    #[error("the {version} version has several contracts `{name}`; choose one as path/File.sol:{name}")]
    Ambiguous { version: &'static str, name: String },
}

impl Verdict {
    /// Each of `contracts` is a name, or `OLD_NAME=NEW_NAME`. With none, all that have a predecessor are compared.
    pub fn of(old: &Project, new: &Project, contracts: &[String]) -> Result<Self, PairingError> {
        let is_whole = Self::gaps(old).chain(Self::gaps(new)).next().is_none();
        let (old, new) = (&Model::build(old), &Model::build(new));
        let chosen = |names: &String| {
            let (before, after) = names.split_once('=').unwrap_or((names, names));
            Ok((sole(old, before, "old")?, sole(new, after, "new")?))
        };
        let Pairing { pairs, left_out } = match contracts {
            [] => pair(old, new),
            names => Pairing { pairs: names.iter().map(chosen).collect::<Result<_, _>>()?, left_out: Vec::new() },
        };
        if pairs.is_empty() {
            return Err(PairingError::NoSuccessor);
        }

        let (mut contracts, mut not_compared) = (Vec::new(), Vec::new());
        for (before, after) in pairs {
            match Upgrade::check(Version { model: old, contract: before }, Version { model: new, contract: after }) {
                Ok(upgrade) if upgrade.safe && upgrade.compared_nothing => {
                    not_compared.push(nothing_to_compare(upgrade));
                }
                Ok(mut upgrade) => {
                    not_compared.append(&mut upgrade.blind_spots);
                    contracts.push(upgrade);
                }
                Err(error) => {
                    let contract = new[after].name().to_string();
                    not_compared.push(NotCompared { contract, reason: error.to_string(), is_failure: true });
                }
            }
        }
        let complete = is_whole && !contracts.is_empty() && !not_compared.iter().any(|it| it.is_failure);
        let passed_over =
            |(contract, reason): (_, &str)| NotCompared { contract, reason: reason.into(), is_failure: false };
        not_compared.extend(left_out.into_iter().map(passed_over));
        let safe = complete && contracts.iter().all(|upgrade| upgrade.safe);
        Ok(Self { schema_version: SCHEMA_VERSION, safe, complete, contracts, not_compared })
    }

    /// The files of a version that were not read or do not parse, whose contracts may be missing from the pairs.
    pub fn gaps(project: &Project) -> impl Iterator<Item = String> {
        let unread = project.problems.iter().filter(|problem| problem.kind.makes_incomplete()).map(ToString::to_string);
        let unparsed = project
            .files_in_scope()
            .filter(|file| !file.errors.is_empty())
            .map(|file| format!("{} has a syntax error; `miesc scan` shows it", file.path));
        unread.chain(unparsed)
    }
}

/// A contract with no storage is passed over. One whose slots are all computed should have been compared.
fn nothing_to_compare(Upgrade { new, mut blind_spots, .. }: Upgrade) -> NotCompared {
    match blind_spots.pop() {
        Some(blind_spot) => NotCompared { is_failure: true, ..blind_spot },
        None => NotCompared { contract: new, reason: "its old version stores nothing".to_owned(), is_failure: false },
    }
}

fn sole(model: &Model, name: &str, version: &'static str) -> Result<ContractId, PairingError> {
    match named(model, name).as_slice() {
        [only] => Ok(*only),
        [] => Err(PairingError::Missing { version, name: name.into() }),
        _ => Err(PairingError::Ambiguous { version, name: name.into() }),
    }
}

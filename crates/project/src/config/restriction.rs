//! An entry of Foundry's `compilation_restrictions`.

use std::ops::RangeInclusive;

use miesc_syntax::VersionRange;
use serde_json::Value;

use super::foundry::Glob;
use super::{evm_version, runs};
use crate::CompilerSettings;
use crate::evm_version::{FOUNDRY_DEFAULT, rank};

const DEFAULT_RUNS: u32 = 200;

#[derive(Debug)]
pub(crate) struct Restriction {
    pub paths: Glob,
    pub versions: VersionRange,
    via_ir: Option<bool>,
    optimizer_runs: RangeInclusive<u32>,
    evm_ranks: RangeInclusive<usize>,
}

impl Restriction {
    pub(super) fn read(entry: &Value) -> Result<Self, String> {
        let paths = entry["paths"].as_str().ok_or("an entry of `compilation_restrictions` has no `paths`")?;
        let versions = entry["version"].as_str().unwrap_or("*");
        let runs = |bound: &str| runs(&entry["optimizer_runs"]).or(runs(&entry[bound]));
        let evm = |bound: &str| evm_version(&entry["evm_version"]).or(evm_version(&entry[bound])).map(|it| rank(&it));
        Ok(Self {
            paths: Glob::new(paths)?,
            versions: VersionRange::parse(&versions.replace(',', " "))
                .map_err(|error| format!("`{versions}` is {error}"))?,
            via_ir: entry["via_ir"].as_bool(),
            optimizer_runs: runs("min_optimizer_runs").unwrap_or(0)..=runs("max_optimizer_runs").unwrap_or(u32::MAX),
            evm_ranks: evm("min_evm_version").unwrap_or(0)..=evm("max_evm_version").unwrap_or(usize::MAX),
        })
    }

    pub(super) fn admits(&self, settings: &CompilerSettings) -> bool {
        self.via_ir.is_none_or(|wanted| wanted == settings.via_ir.unwrap_or(false))
            && self.optimizer_runs.contains(&settings.optimizer_runs.unwrap_or(DEFAULT_RUNS))
            && self.evm_ranks.contains(&rank(settings.evm_version.as_deref().unwrap_or(FOUNDRY_DEFAULT)))
    }
}

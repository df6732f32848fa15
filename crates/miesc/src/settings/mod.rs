//! Settings come from flags, `MIESC_*` variables, the project's `miesc.toml` and the user's, in that order.

mod file;
mod flags;
mod model;

use std::path::PathBuf;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use etcetera::BaseStrategy;
use miesc_findings::ScopeOrigins;

use self::file::SettingsFile;
pub(crate) use self::file::anchor_remaps;
pub(crate) use self::flags::{AuditSettings, CoverSettings, FailOn, Format, ScanSettings, Settings, duration};
pub(crate) use self::model::ModelArgs;

pub(crate) struct Resolved {
    pub settings: Settings,
    pub scope_origins: ScopeOrigins,
    /// The settings files that were read.
    pub files: Vec<String>,
    /// `fail-on` without the project's word, which cannot let a proven finding pass.
    pub own_fail_on: Option<FailOn>,
}

/// Fills in what flags and variables leave open. `project` is the audited paths, unless their settings are to be ignored.
pub(crate) fn resolve(given: Settings, matches: &ArgMatches, project: Option<&[PathBuf]>) -> Result<Resolved> {
    let of_project = project.map(SettingsFile::of_project).transpose()?.flatten();
    let of_user = SettingsFile::of_user()?;
    let own_fail_on = given.scan.fail_on.or(of_user.as_ref().and_then(|file| file.settings.scan.fail_on));
    let files: Vec<_> = of_project.into_iter().chain(of_user).collect();

    let origin = |key: &str| match matches.value_source(key) {
        Some(ValueSource::CommandLine) => format!("--{key}"),
        Some(_) => format!("MIESC_{}", key.to_uppercase()),
        None => files.iter().find(|file| file.sets(key)).map(|file| file.name.clone()).unwrap_or_default(),
    };
    Ok(Resolved {
        own_fail_on,
        scope_origins: ScopeOrigins { include: origin("include"), exclude: origin("exclude"), scope: origin("scope") },
        files: files.iter().map(|file| file.name.clone()).collect(),
        settings: files.into_iter().fold(given, |settings, file| settings.or(file.settings)),
    })
}

/// The settings of variables and files alone, for a command that has no flags for them.
pub(crate) fn ambient(project: Option<&[PathBuf]>) -> Result<Resolved> {
    let matches = variables()?;
    resolve(Settings::from_arg_matches(&matches)?, &matches, project)
}

/// The `MIESC_*` variables alone.
pub(crate) fn variables() -> Result<ArgMatches> {
    Ok(Settings::command().try_get_matches_from([""; 0])?)
}

/// Under `MIESC_HOME`, or else under the user's cache folder.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("MIESC_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Some(PathBuf::from(home).join("cache")),
        None => Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("miesc")),
    }
}

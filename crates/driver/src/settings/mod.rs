//! Settings come from the client (as flags or in a request), `MIESC_*` variables, the project's `miesc.toml` and the user's, in that order.

mod file;
mod flags;
mod model;

use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};
use etcetera::BaseStrategy;
use miesc_findings::{Outcome, Report, ScopeOrigins};

use self::file::SettingsFile;
pub(crate) use self::file::anchor_remaps;
pub use self::flags::{AuditSettings, CoverSettings, FailOn, ScanSettings, Settings, duration, format_among};
pub use self::model::{MODEL_HEADING, ModelChoice, ModelSettings};

/// The settings that one source gives: flags, a request, an editor's options, the variables or a file.
#[derive(Clone, Default)]
pub struct Source {
    pub settings: Settings,
    /// A report names the source of each setting that narrows its scope.
    pub scope_origins: ScopeOrigins,
}

/// The settings of all sources together.
pub struct Resolved {
    pub settings: Settings,
    pub(crate) scope_origins: ScopeOrigins,
    /// The settings files that were read.
    pub(crate) files: Vec<String>,
    /// `fail-on` without the project's word, which cannot let a proven finding pass.
    own_fail_on: Option<FailOn>,
}

impl Source {
    /// `origin` says what to call the source of `include`, `exclude` or `scope`.
    pub fn new(settings: Settings, origin: impl Fn(&str) -> String) -> Self {
        let scan = &settings.scan;
        let origin_if = |is_set: bool, key| if is_set { origin(key) } else { String::new() };
        let scope_origins = ScopeOrigins {
            include: origin_if(!scan.include.is_empty(), "include"),
            exclude: origin_if(!scan.exclude.is_empty(), "exclude"),
            scope: origin_if(scan.scope.is_some(), "scope"),
        };
        Self { settings, scope_origins }
    }

    /// The `MIESC_*` variables.
    pub fn variables() -> Result<Self> {
        let matches = Settings::command().try_get_matches_from([""; 0])?;
        Ok(Self::new(Settings::from_arg_matches(&matches)?, variable_name))
    }

    /// `self`, and `weaker` where that is silent.
    #[must_use]
    pub fn or(self, weaker: Self) -> Self {
        let either = |strong: String, weak: String| if strong.is_empty() { weak } else { strong };
        let (strong, weak) = (self.scope_origins, weaker.scope_origins);
        let scope_origins = ScopeOrigins {
            include: either(strong.include, weak.include),
            exclude: either(strong.exclude, weak.exclude),
            scope: either(strong.scope, weak.scope),
        };
        Self { settings: self.settings.or(weaker.settings), scope_origins }
    }

    /// Fills in from the settings files. `project` is the audited paths, unless their settings are to be ignored.
    pub fn resolve(self, project: Option<&[PathBuf]>) -> Result<Resolved> {
        let of_project = project.map(SettingsFile::of_project).transpose()?.flatten();
        let of_user = SettingsFile::of_user()?;
        let own_fail_on = self.settings.scan.fail_on.or(of_user.as_ref().and_then(|file| file.settings.scan.fail_on));

        let (mut all, mut files) = (self, Vec::new());
        for SettingsFile { name, settings } in of_project.into_iter().chain(of_user) {
            tracing::info!(file = name, "read settings");
            all = all.or(Self::new(settings, |_| name.clone()));
            files.push(name);
        }
        all.settings.log();
        Ok(Resolved { settings: all.settings, scope_origins: all.scope_origins, files, own_fail_on })
    }
}

impl Resolved {
    /// Whether a run with these settings passes.
    pub fn outcome(&self, report: &Report) -> Outcome {
        let least_proven = FailOn::least(self.own_fail_on);
        let mut proven = report.findings.iter().filter(|finding| finding.is_proven() && finding.can_fail_run());
        if proven.any(|finding| least_proven.is_some_and(|least| finding.severity >= least)) {
            return Outcome::Findings;
        }
        report.outcome(FailOn::least(self.settings.scan.fail_on))
    }
}

/// The settings of variables and files alone.
pub fn ambient(project: Option<&[PathBuf]>) -> Result<Settings> {
    Ok(Source::variables()?.resolve(project)?.settings)
}

/// As `MIESC_INCLUDE` for `include`.
pub fn variable_name(key: &str) -> String {
    format!("MIESC_{}", key.to_uppercase())
}

/// A number of bytes, as `500M` or `4G`.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = || {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let shift = match unit.trim().to_ascii_uppercase().as_str() {
            "M" | "MB" | "MIB" => 20,
            "G" | "GB" | "GIB" => 30,
            _ => return None,
        };
        Some(u64::from(number.parse::<u32>().ok().filter(|&number| number > 0)?) << shift)
    };
    bytes().ok_or("expected a whole number with its unit, such as 500M or 4G")
}

/// Under `MIESC_HOME`, or else under the user's cache folder.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("MIESC_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Some(PathBuf::from(home).join("cache")),
        None => Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("miesc")),
    }
}

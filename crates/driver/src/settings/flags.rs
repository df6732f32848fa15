//! Every setting, defined once: as a flag, as a variable, and under the flag's name as a key of `miesc.toml`.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, Parser};
use miesc_findings::{Layer, Severity};
use miesc_harness::{SearchOptions, Setup};
use miesc_project::LoadOptions;
use miesc_render::{Format, Template};
use miesc_toolchain::{CompilerChoice, CompilerOptions, OFFICIAL_MIRROR};

use super::model::ModelSettings;

const MAX_BUDGET: Duration = Duration::from_hours(30 * 24);

/// `None` and an empty list are where a source is silent.
#[derive(Parser, Clone, Default)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Settings {
    #[command(flatten)]
    pub scan: ScanSettings,
    #[command(flatten)]
    pub audit: AuditSettings,
}

#[derive(Args, Clone, Default)]
pub struct ScanSettings {
    /// The report's format [default: by the ending of --output, else text]
    #[arg(short, long, env = "MIESC_FORMAT", value_parser = format_among(Format::OF_REPORTS), ignore_case = true)]
    pub format: Option<Format>,
    /// Exit with 1 on a finding at least this severe, or `never` [default: high]
    #[arg(long, env = "MIESC_FAIL_ON", value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    /// List findings from critical, high, medium, low or informational up [default: medium in text, else all]
    #[arg(long, env = "MIESC_MIN_SEVERITY", value_name = "SEVERITY")]
    pub min_severity: Option<Severity>,
    /// Threads for built-in analysis [default: one for each core]
    #[arg(short, long, env = "MIESC_JOBS", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Neither read nor write cached results
    #[arg(long, env = "MIESC_NO_CACHE", switch = ())]
    pub no_cache: Option<bool>,
    /// Never use the network, not even for a missing compiler
    #[arg(long, env = "MIESC_OFFLINE", switch = ())]
    pub offline: Option<bool>,
    /// Rules of your own [default: the project's miesc-policies.toml]
    #[arg(long, env = "MIESC_POLICIES", value_name = "FILE")]
    pub policies: Option<PathBuf>,

    /// Report only on files that match; may be repeated
    #[arg(long, env = "MIESC_INCLUDE", value_name = "GLOB", help_heading = "Scope")]
    pub include: Vec<String>,
    /// Do not report on files that match; may be repeated
    #[arg(long, env = "MIESC_EXCLUDE", value_name = "GLOB", help_heading = "Scope")]
    pub exclude: Vec<String>,
    /// Report only on the paths that FILE lists, one a line
    #[arg(long, env = "MIESC_SCOPE", value_name = "FILE", help_heading = "Scope")]
    pub scope: Option<PathBuf>,
    /// Add an import remapping; may be repeated
    #[arg(long, env = "MIESC_REMAP", value_name = "PREFIX=FOLDER", help_heading = "Scope")]
    pub remap: Vec<String>,

    #[command(flatten)]
    pub cover: CoverSettings,
}

#[derive(Args, Clone, Default)]
pub struct CoverSettings {
    /// The title of a PDF, HTML or Markdown report
    #[arg(long, env = "MIESC_TITLE", value_name = "TEXT", help_heading = "Client report")]
    pub title: Option<String>,
    /// Who the report is for
    #[arg(long, env = "MIESC_CLIENT", value_name = "NAME", help_heading = "Client report")]
    pub client: Option<String>,
    /// Who the report is from
    #[arg(long, env = "MIESC_AUDITOR", value_name = "NAME", help_heading = "Client report")]
    pub auditor: Option<String>,
    /// Your logo, for the title page: PNG, JPEG, WebP or SVG
    #[arg(long, env = "MIESC_LOGO", value_name = "FILE", help_heading = "Client report")]
    pub logo: Option<PathBuf>,
    /// An executive summary, in Markdown
    #[arg(long, env = "MIESC_SUMMARY", value_name = "FILE", help_heading = "Client report")]
    pub summary: Option<PathBuf>,
    /// An overview of the protocol, in Markdown
    #[arg(long, env = "MIESC_OVERVIEW", value_name = "FILE", help_heading = "Client report")]
    pub overview: Option<PathBuf>,
    /// Your own layout, as a Jinja template whose name ends in .html or .md
    #[arg(long, env = "MIESC_TEMPLATE", value_name = "FILE", help_heading = "Client report")]
    pub template: Option<PathBuf>,
}

impl ScanSettings {
    pub fn load_options(&self, paths: Vec<PathBuf>) -> LoadOptions {
        let Self { include, exclude, scope, remap, .. } = self.clone();
        LoadOptions { paths, include, exclude, scope_file: scope, remaps: remap, ..LoadOptions::default() }
    }
}

impl CoverSettings {
    pub fn or(self, weaker: Self) -> Self {
        Self {
            title: self.title.or(weaker.title),
            client: self.client.or(weaker.client),
            auditor: self.auditor.or(weaker.auditor),
            logo: self.logo.or(weaker.logo),
            summary: self.summary.or(weaker.summary),
            overview: self.overview.or(weaker.overview),
            template: self.template.or(weaker.template),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.logo, &self.summary, &self.overview, &self.template].into_iter().flatten()
    }

    /// The format that the template writes, if there is one and `output` has no ending to name another.
    pub fn format_of_template(&self, output: Option<&Path>) -> Option<Format> {
        let template = self.template.as_ref().filter(|_| output.and_then(Path::extension).is_none())?;
        // One with an unknown ending is refused when it is read.
        Some(Template::format_of(&template.to_string_lossy()).unwrap_or(Format::Html))
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Analyzers")]
pub struct AuditSettings {
    /// Run only these layers, from 1 to 7
    #[arg(long, env = "MIESC_LAYERS", value_name = "N,...", value_delimiter = ',', value_parser = layer)]
    pub layers: Vec<Layer>,
    /// Run only these analyzers; the audit is incomplete if one of them cannot run
    #[arg(long, env = "MIESC_ONLY", value_name = "NAME,...", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Do not run these analyzers
    #[arg(long, env = "MIESC_SKIP", value_name = "NAME,...", value_delimiter = ',')]
    pub skip: Vec<String>,
    /// Stop the analyzers after this long in all, as in 90s or 10m, and keep what they found
    #[arg(long, env = "MIESC_BUDGET", value_name = "TIME", value_parser = duration)]
    pub budget: Option<Duration>,
    /// The seed for analyzers that search at random [default: 0]
    #[arg(long, env = "MIESC_SEED", value_name = "N")]
    pub seed: Option<u64>,
    /// Have `fuzz` make N calls in each world [default: until nothing new turns up]
    #[arg(long, env = "MIESC_FUZZ_RUNS", value_name = "N")]
    pub fuzz_runs: Option<NonZeroU64>,
    /// The test or script that `fuzz` starts from; with `none` it only guesses [default: the few that cover the scope]
    #[arg(long, env = "MIESC_SETUP", value_name = "FILE[:CONTRACT]|none")]
    pub setup: Option<Setup>,
    /// Let the fixture's account with this label be the attacker [default: a new account with what a user has]
    #[arg(long, env = "MIESC_ATTACKER", value_name = "LABEL")]
    pub attacker: Option<String>,
    /// Semgrep rules of your own, as a file or a folder; may be repeated
    #[arg(long, env = "MIESC_SEMGREP_RULES", value_name = "PATH")]
    pub semgrep_rules: Vec<PathBuf>,
    /// Send your source to Certora's service, or to a model server on another machine
    #[arg(long, env = "MIESC_ALLOW_REMOTE", value_name = "NAME", value_delimiter = ',', value_parser = ["certora", "model"])]
    pub allow_remote: Vec<String>,

    /// One compiler for every file [default: by the pragmas and the project's settings]
    #[arg(long, env = "MIESC_SOLC", value_name = "VERSION|PATH", help_heading = "Compilers")]
    pub solc: Option<CompilerChoice>,
    /// Compile through the IR
    #[arg(long, env = "MIESC_VIA_IR", switch = (), help_heading = "Compilers")]
    pub via_ir: Option<bool>,
    /// Where native compilers come from; with `none`, solc-js comes from npm [default: the official site]
    #[arg(long, env = "MIESC_SOLC_MIRROR", value_name = "URL|none", help_heading = "Compilers")]
    pub solc_mirror: Option<String>,

    #[command(flatten)]
    pub model: ModelSettings,
}

impl Settings {
    /// Addresses are left out, since they may hold a password.
    pub(super) fn log(&self) {
        let Self { scan, audit } = self;
        let ScanSettings { min_severity, jobs, no_cache, offline, include, exclude, scope, remap, .. } = scan;
        let AuditSettings { layers, only, skip, fuzz_runs, setup, attacker, allow_remote, solc, via_ir, .. } = audit;
        let (fail_on, model) = (FailOn::least(scan.fail_on), &audit.model.choice.model);
        tracing::info!(?fail_on, ?min_severity, ?jobs, ?no_cache, ?offline, "chose settings");
        tracing::info!(?include, ?exclude, ?scope, ?remap, "chose the scope");
        tracing::debug!(
            ?layers,
            ?only,
            ?skip,
            ?fuzz_runs,
            ?setup,
            ?attacker,
            ?allow_remote,
            ?solc,
            ?via_ir,
            ?model,
            "chose audit settings"
        );
    }

    pub(crate) fn compiler_options(&self) -> CompilerOptions {
        let mirror = self.audit.solc_mirror.as_deref().unwrap_or(OFFICIAL_MIRROR);
        CompilerOptions {
            solc: self.audit.solc.clone(),
            via_ir: self.audit.via_ir == Some(true),
            offline: self.scan.offline == Some(true),
            mirror: (mirror != "none").then(|| mirror.to_owned()),
            cache: super::cache_folder().filter(|_| self.scan.no_cache != Some(true)),
        }
    }

    pub(crate) fn search_options(&self) -> SearchOptions {
        let (audit, remaps) = (&self.audit, self.scan.remap.clone());
        let setup = audit.setup.clone().unwrap_or_default();
        SearchOptions { runs: audit.fuzz_runs, setup, attacker: audit.attacker.clone(), remaps }
    }

    pub(crate) fn tool_options(&self) -> miesc_adapters::Options {
        miesc_adapters::Options {
            semgrep_rules: self.audit.semgrep_rules.clone(),
            allow_remote: self.audit.allow_remote.clone(),
            remaps: self.scan.remap.clone(),
        }
    }

    /// `self`, and `weaker` where that is silent. A list replaces a weaker one; it does not add to it.
    pub(super) fn or(self, weaker: Self) -> Self {
        fn list<T>(strong: Vec<T>, weak: Vec<T>) -> Vec<T> {
            if strong.is_empty() { weak } else { strong }
        }
        let (strong, weak) = (self.scan, weaker.scan);
        let scan = ScanSettings {
            format: strong.format.or(weak.format),
            fail_on: strong.fail_on.or(weak.fail_on),
            min_severity: strong.min_severity.or(weak.min_severity),
            jobs: strong.jobs.or(weak.jobs),
            no_cache: strong.no_cache.or(weak.no_cache),
            offline: strong.offline.or(weak.offline),
            policies: strong.policies.or(weak.policies),
            include: list(strong.include, weak.include),
            exclude: list(strong.exclude, weak.exclude),
            scope: strong.scope.or(weak.scope),
            remap: list(strong.remap, weak.remap),
            cover: strong.cover.or(weak.cover),
        };
        let (strong, mut weak) = (self.audit, weaker.audit);
        // These three make one choice, so a weaker source must not contradict a part of it.
        if !(strong.layers.is_empty() && strong.only.is_empty() && strong.skip.is_empty()) {
            (weak.layers, weak.only, weak.skip) = Default::default();
        }
        let audit = AuditSettings {
            layers: list(strong.layers, weak.layers),
            only: list(strong.only, weak.only),
            skip: list(strong.skip, weak.skip),
            budget: strong.budget.or(weak.budget),
            seed: strong.seed.or(weak.seed),
            fuzz_runs: strong.fuzz_runs.or(weak.fuzz_runs),
            setup: strong.setup.or(weak.setup),
            attacker: strong.attacker.or(weak.attacker),
            semgrep_rules: list(strong.semgrep_rules, weak.semgrep_rules),
            allow_remote: list(strong.allow_remote, weak.allow_remote),
            solc: strong.solc.or(weak.solc),
            via_ir: strong.via_ir.or(weak.via_ir),
            solc_mirror: strong.solc_mirror.or(weak.solc_mirror),
            model: strong.model.or(weak.model),
        };
        Self { scan, audit }
    }
}

trait Switch {
    /// A flag that can also be turned off, as `--flag=false`, to overrule a settings file.
    fn switch(self, _: ()) -> Self;
}

impl Switch for Arg {
    fn switch(self, (): ()) -> Self {
        let optional_value = self.num_args(0..=1).require_equals(true).default_missing_value("true");
        optional_value.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true)
    }
}

/// Reads the name of one of `offered`.
pub fn format_among(offered: &'static [Format]) -> impl TypedValueParser<Value = Format> {
    let names = offered.iter().map(|format| PossibleValue::new(format.name()).aliases(format.alias()));
    PossibleValuesParser::new(names).map(|name| Format::named(&name, offered).expect("it is a possible value"))
}

/// The least severity that fails a run, if any does.
#[derive(Clone, Copy)]
pub struct FailOn(pub Option<Severity>);

impl FailOn {
    pub fn least(given: Option<Self>) -> Option<Severity> {
        given.map_or(Some(Severity::High), |Self(least)| least)
    }
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("never") {
            return Ok(Self(None));
        }
        text.parse().map(|severity| Self(Some(severity))).map_err(|expected| format!("{expected}, or never"))
    }
}

fn layer(text: &str) -> Result<Layer, &'static str> {
    Layer::try_from(text.trim().parse().unwrap_or(0u8))
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let budget =
        humantime::parse_duration(text).map_err(|_| "expected a time with its unit, such as 90s, 10m or 1h")?;
    if budget.is_zero() || budget > MAX_BUDGET {
        Err("expected more than no time, and at most 30 days")
    } else {
        Ok(budget)
    }
}

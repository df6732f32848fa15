//! The command line's pipeline, as the server calls it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgMatches, Args, FromArgMatches};
use miesc_engine::{Plan, Progress};
use miesc_findings::Check;
use miesc_project::{LoadOptions, Project};
use miesc_server::{AnalyzerEntry, AuditOptions, Audited, Auditor, Origin, Run, Subject};
use miesc_toolchain::Store;

use crate::commands::{analyze, tools};
use crate::registry;
use crate::review::{self, Review, ReviewArgs};
use crate::settings::{self, AuditSettings, Resolved, ScanSettings, Settings};

/// What uploaded sources are called in a report, where a bundle's file name would stand.
const UPLOAD: &str = "sources";
const REQUEST: &str = "the request";

/// The operator's settings, which hold for every request.
#[derive(Args)]
pub(crate) struct PipelineArgs {
    /// Threads for built-in analysis [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Neither read nor write cached results
    #[arg(long)]
    no_cache: bool,
    /// Never use the network, not even for a missing compiler
    #[arg(long)]
    offline: bool,
    /// Ignore every project's miesc.toml, its triage file, and comments in its code that suppress findings
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    #[command(flatten)]
    audit: AuditSettings,
}

pub(crate) struct Pipeline {
    flags: ArgMatches,
    variables: ArgMatches,
    scan: ScanSettings,
    no_project_config: bool,
    /// The operator's, which no request can lengthen.
    budget: Option<Duration>,
}

impl Pipeline {
    /// Starts the threads too, so a process calls it once.
    pub(crate) fn start(args: &PipelineArgs, flags: &ArgMatches) -> Result<Self> {
        let variables = settings::variables()?;
        let mut scan = ScanSettings::from_arg_matches(&variables)?;
        scan.jobs = args.jobs.or(scan.jobs);
        scan.no_cache = args.no_cache.then_some(true).or(scan.no_cache);
        scan.offline = args.offline.then_some(true).or(scan.offline);
        let pipeline =
            Self { flags: flags.clone(), variables, scan, no_project_config: args.no_project_config, budget: None };

        let resolved = pipeline.resolve(None, None)?;
        // A wrong setting should stop the server now, and not fail every audit.
        analyze::audit_plan(&resolved, None)?;
        analyze::start_threads(&resolved.settings.scan)?;
        Ok(Self { budget: resolved.settings.audit.budget, ..pipeline })
    }

    /// The request stands where flags would, and the operator's flags come next.
    fn resolve(&self, request: Option<&AuditOptions>, project: Option<&[PathBuf]>) -> Result<Resolved> {
        let mut audit = AuditSettings::from_arg_matches(&self.flags)?;
        if let Some(AuditOptions { layers, only, skip, budget_seconds, seed, fuzz_runs }) = request.cloned() {
            if !(layers.is_empty() && only.is_empty() && skip.is_empty()) {
                (audit.layers, audit.only, audit.skip) = (layers, only, skip);
            }
            let budget = budget_seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
            audit.budget = budget.map(|asked| self.budget.map_or(asked, |most| asked.min(most))).or(audit.budget);
            (audit.seed, audit.fuzz_runs) = (seed.or(audit.seed), fuzz_runs.or(audit.fuzz_runs));
        }
        settings::resolve(Settings { scan: self.scan.clone(), audit }, &self.variables, project)
    }
}

impl Auditor for Pipeline {
    fn prepare(&self, subject: Subject, audit: Option<&AuditOptions>) -> Result<Box<dyn Run>> {
        let Subject { origin, include, exclude, no_project_config } = subject;
        let trusts_tree = !(no_project_config || self.no_project_config);
        let (paths, working_dir) = match &origin {
            Origin::Disk { path, root, .. } => (vec![path.clone()], Some(root.clone())),
            Origin::Upload(_) => (Vec::new(), None),
        };
        let mut resolved = self.resolve(audit, (trusts_tree && !paths.is_empty()).then_some(&paths))?;
        let (scan, origins) = (&mut resolved.settings.scan, &mut resolved.scope_origins);
        if !include.is_empty() {
            (scan.include, origins.include) = (include, REQUEST.to_owned());
        }
        if !exclude.is_empty() {
            (scan.exclude, origins.exclude) = (exclude, REQUEST.to_owned());
        }
        let options = LoadOptions { working_dir, ..analyze::load_options(paths, scan) };
        let plan = match audit {
            // It may wait for long, so what is wrong with it is said now.
            Some(_) => options.check().map(|()| analyze::audit_plan(&resolved, None))??,
            None => analyze::scan_plan(&resolved),
        };
        Ok(Box::new(Prepared { origin, options, plan, trusts_tree }))
    }

    fn analyzers(&self) -> Result<Vec<AnalyzerEntry>> {
        let registry = analyze::audit_registry(&self.resolve(None, None)?.settings, None)?;
        Ok(tools::entries(&registry, &Store::from_env()?))
    }

    fn checks(&self) -> Vec<Check> {
        registry::checks()
    }
}

struct Prepared {
    origin: Origin,
    options: LoadOptions,
    plan: Plan,
    trusts_tree: bool,
}

impl Run for Prepared {
    fn plan(&mut self) -> &mut Plan {
        &mut self.plan
    }

    fn load(&self) -> Result<Project> {
        Ok(match &self.origin {
            Origin::Upload(bundle) => Project::from_bundle(UPLOAD, bundle, &self.options)?,
            Origin::Disk { roots, .. } => Project::load_within(&self.options, roots)?,
        })
    }

    fn execute(&self, progress: &Arc<dyn Progress>) -> Result<Audited> {
        let project = Arc::new(self.load()?);
        if let Origin::Upload(_) = self.origin {
            let mut report = miesc_engine::run(&project, &self.plan, progress);
            review::heed_comments(&mut report, &project, self.trusts_tree);
            return Ok(Audited { report, triage: None });
        }
        let mut review = Review::new(&ReviewArgs::default(), self.trusts_tree, &project, &self.options)?;
        let mut report = review.run(&project, &self.plan, progress);
        review::add_commit(&mut report, &project, &review.home);
        Ok(Audited { report, triage: review.ledger })
    }
}

//! The flags of `miesc batch`, which are an audit's settings and these.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args, Subcommand};
use miesc_batch::Shard;
use miesc_driver::settings::{self, AuditSettings, FailOn, ScanSettings};

/// The settings that are about one report.
pub(super) const NOT_FOR_BATCHES: [&str; 9] =
    ["format", "scope", "title", "client", "auditor", "logo", "summary", "overview", "template"];

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, disable_help_subcommand = true)]
#[command(mut_args = for_batches)]
pub(crate) struct BatchArgs {
    #[command(subcommand)]
    pub(super) collection: Option<Collection>,
    #[command(flatten)]
    pub(super) options: Options,
    #[command(flatten)]
    pub(super) scan: ScanSettings,
    #[command(flatten)]
    pub(super) audit: AuditSettings,
}

impl BatchArgs {
    pub(crate) fn is_worker(&self) -> bool {
        self.options.worker
    }
}

#[derive(Args)]
pub(super) struct Options {
    /// A folder in which each file, bundle or project is a target, or a file that lists targets, a path a line
    #[arg(value_name = "DIR|LIST", required = true)]
    pub input: Option<PathBuf>,
    /// The folder for the results. A batch that is there already is resumed
    #[arg(short, long, value_name = "DIR", required = true)]
    pub out: Option<PathBuf>,
    /// Give up on a target after this long [default: 2m, or 2h with analyzers beyond `scan`'s]
    #[arg(long, value_name = "TIME", value_parser = settings::duration)]
    pub timeout: Option<Duration>,
    /// Give up on a target that takes more memory than this, on Linux
    #[arg(long, value_name = "SIZE", default_value = "4G", value_parser = miesc_driver::settings::size)]
    pub memory: u64,
    /// Analyse again the targets that failed or are incomplete
    #[arg(long)]
    pub retry: bool,

    /// Run only part I of N, from 1/N to N/N
    #[arg(long, value_name = "I/N", conflicts_with = "slurm", help_heading = "Clusters")]
    pub shard: Option<Shard>,
    /// Submit the unfinished shards as a Slurm job array, and a job that collects them
    #[arg(long, help_heading = "Clusters")]
    pub slurm: bool,
    /// How many shards --slurm makes
    #[arg(long, value_name = "N", default_value = "16", requires = "slurm", help_heading = "Clusters")]
    pub shards: NonZeroU16,
    /// An option for sbatch, as in --sbatch=--time=4:00:00; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, requires = "slurm", help_heading = "Clusters")]
    pub sbatch: Vec<String>,

    /// Be a task of the job array that --slurm submitted
    #[arg(long, hide = true)]
    pub task: bool,
    /// Analyse targets for the process at the other end of standard input
    #[arg(long, hide = true)]
    pub worker: bool,
}

#[derive(Subcommand)]
pub(super) enum Collection {
    /// Join the shards of a batch, and name any that are missing
    Collect(CollectArgs),
}

#[derive(Args)]
pub(super) struct CollectArgs {
    /// The folder that was the shards' --out, or one from each machine
    #[arg(value_name = "DIR", required_unless_present = "out")]
    pub folders: Vec<PathBuf>,
    /// The folder for the results [default: the first DIR]
    #[arg(short, long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Exit with 1 on a finding at least this severe, or `never` [default: high]
    #[arg(long, env = "MIESC_FAIL_ON", value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
}

fn for_batches(arg: Arg) -> Arg {
    match arg.get_id().as_str() {
        "jobs" => arg.help("How many targets to analyse at once [default: one for each core, or 1 in a Slurm task]"),
        "min_severity" => arg.help("Keep findings from critical, high, medium, low or informational up [default: all]"),
        "layers" => arg.help("Add the analyzers of these layers, from 1 to 7, to the built-in static ones"),
        "only" => arg.help("Add just these analyzers; a target is incomplete if one of them cannot run"),
        "budget" => arg.help("Stop a target's analyzers after this long, as in 90s or 10m, and keep what they found"),
        id if NOT_FOR_BATCHES.contains(&id) => arg.hide(true),
        _ => arg,
    }
}

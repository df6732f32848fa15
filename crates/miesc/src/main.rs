//! A local security auditor for Solidity.

mod commands;
mod flags;
mod interrupt;
mod log;
mod output;
mod progress;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{
    analyze, batch, harness, init, inspect, ir, lsp, manuals, merge, model_check, prove, report, rules, serve,
    threat_model, tools, triage, upgrade_check,
};

/// A scan makes millions of small allocations on every core.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit code for wrong usage, as clap has it too.
const USAGE: u8 = 2;

const EXIT_CODES: &str = "\
Exit codes:
  0  complete, and nothing at or above --fail-on
  1  a finding at or above --fail-on
  2  wrong usage, or nothing could be analysed
  3  no such finding, but incomplete";

/// A local security auditor for Solidity
#[derive(Parser)]
#[command(name = "miesc", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log what is done to standard error, and list every analyzer and gap; -vv and -vvv log more [env: MIESC_LOG]
    #[arg(short, long, action = ArgAction::Count, global = true, help_heading = "Logging")]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Run the built-in static analysis, which needs no compiler, network or other program
    #[command(after_help = EXIT_CODES)]
    Scan(analyze::ScanArgs),
    /// Run every available analyzer, and merge what they find
    #[command(after_help = EXIT_CODES)]
    Audit(Box<analyze::AuditArgs>),
    /// Analyse many independent contracts or projects, on one machine or a cluster
    #[command(after_help = EXIT_CODES)]
    #[command(mut_arg("policies", |policies| policies.hide(true)))]
    Batch(Box<batch::BatchArgs>),
    /// Render a saved JSON report in any format
    Report(report::ReportArgs),
    /// Merge saved reports, ours or other tools', into one list
    #[command(after_help = EXIT_CODES)]
    Merge(merge::MergeArgs),
    /// Run Foundry tests, and judge whether they do harm, whatever they assert; or review a fix
    #[command(after_help = prove::EXIT_CODES)]
    Prove(prove::ProveArgs),
    /// Write test harnesses for Foundry, Halmos, Echidna and Medusa
    Harness(harness::HarnessArgs),
    /// Decide on findings, one by one or many at once, and record your own
    Triage(triage::TriageArgs),
    /// Write a commented miesc.toml, and policies or a GitHub workflow if asked
    Init(init::InitArgs),
    /// Compare the storage layouts of two versions of upgradeable contracts
    #[command(after_help = upgrade_check::EXIT_CODES)]
    UpgradeCheck(upgrade_check::UpgradeCheckArgs),
    /// Show the roles, assets, trust boundaries and threats of a project
    ThreatModel(threat_model::ThreatModelArgs),
    /// Show a project's size, entry points, state, calls, inheritance or storage layout
    #[command(after_help = inspect::EXIT_CODES)]
    Inspect(inspect::InspectArgs),
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Lsp(lsp::LspArgs),
    /// Serve the REST API, the live dashboard and MCP over HTTP
    Serve(Box<serve::ServeArgs>),
    /// Serve a coding assistant by the Model Context Protocol, on standard input and output
    Mcp(Box<serve::McpArgs>),
    /// Show which analyzers can run, or install and remove external tools
    Tools(tools::ToolsArgs),
    /// Show where the cache is and how large, or empty it
    Cache(commands::cache::CacheArgs),
    /// Measure whether a local language model tells bugs from their fixes
    #[command(after_help = model_check::EXIT_CODES)]
    ModelCheck(model_check::ModelCheckArgs),
    /// List the weaknesses that findings are classified by, and the rules that find them
    Rules(rules::ListArgs),
    /// Describe a weakness or a rule
    Explain(rules::ExplainArgs),
    /// Print what the static analyzer makes of code, in a form that may change
    Ir(ir::IrArgs),
    /// Print a script of completions for a shell
    Completions(manuals::CompletionsArgs),
    /// Print the manual page
    Man(manuals::ManArgs),
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let matches = matches.subcommand().map_or(&matches, |(_, matches)| matches);
    let result = run(cli, matches);
    miesc_toolchain::shut_down();
    result.unwrap_or_else(|error| {
        output::tell_error(&format!("{error:#}"));
        ExitCode::from(USAGE)
    })
}

fn run(Cli { command, verbose }: Cli, matches: &ArgMatches) -> Result<ExitCode> {
    // A worker's standard error is kept for the last words of a crash, which a log would bury.
    if !matches!(&command, Command::Batch(args) if args.is_worker()) {
        log::start(verbose)?;
    }
    match command {
        Command::Scan(args) => analyze::scan(args, matches),
        Command::Audit(args) => analyze::audit(*args, matches),
        Command::Batch(args) => batch::run(*args, matches),
        Command::Report(args) => report::run(args),
        Command::Triage(args) => triage::run(args),
        Command::Init(args) => init::run(args),
        Command::Completions(args) => manuals::completions(&args, Cli::command()),
        Command::Man(args) => manuals::man(&args, Cli::command()),
        Command::UpgradeCheck(args) => upgrade_check::run(&args),
        Command::ThreatModel(args) => threat_model::run(args, matches),
        Command::Inspect(args) => inspect::run(args, matches),
        Command::Lsp(_) => lsp::run(),
        Command::Merge(args) => merge::run(args),
        Command::Prove(args) => prove::run(args),
        Command::Harness(args) => harness::run(args),
        Command::Serve(args) => serve::http(*args),
        Command::Mcp(args) => serve::mcp(*args),
        Command::ModelCheck(args) => model_check::run(args),
        Command::Tools(args) => tools::run(args),
        Command::Cache(args) => commands::cache::run(args),
        Command::Ir(args) => ir::print(args),
        Command::Rules(args) => rules::list(&args),
        Command::Explain(args) => rules::explain(&args),
    }
}

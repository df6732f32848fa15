//! `miesc triage`: decisions on findings, the auditor's words for them, and the auditor's own findings.

mod add;
mod desk;
mod select;
mod set;
mod walk;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use miesc_findings::triage::{Edit, WriteUp};
use miesc_findings::{Finding, Overruled, Rating, Severity};
use miesc_render::one_line;
use miesc_syntax::SourceText;

use self::desk::Desk;
use crate::flags::TriageFile;
use crate::output;

const MAX_WRITE_UP_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(subcommand_precedence_over_arg = true)]
pub(crate) struct TriageArgs {
    /// The same as --project
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(subcommand)]
    action: Option<Action>,
    /// The audited files or folders [default: the project around the working directory]
    #[arg(short, long, value_name = "PATH", global = true)]
    project: Vec<PathBuf>,
    /// Take the findings from this JSON report, and not from the last run or a fresh scan
    #[arg(long, value_name = "FILE", global = true)]
    report: Option<PathBuf>,
    #[command(flatten)]
    triage: TriageFile,
    /// Ignore the project's miesc.toml and the comments in its code, and keep decisions in the file that --triage names
    #[arg(long, global = true)]
    no_project_config: bool,
    /// Go through findings from this severity up
    #[arg(long, value_name = "SEVERITY", default_value = "informational")]
    min_severity: Severity,
}

#[derive(Subcommand)]
enum Action {
    /// Decide on findings, change their severity or their words, or add the client's response
    #[command(visible_alias = "edit", override_usage = "miesc triage set [OPTIONS] [ID]... [DECISION]")]
    Set(set::SetArgs),
    /// Record a finding of your own, and print its id
    Add(add::AddArgs),
    /// Print a finding's words as Markdown, to be edited and given to `set --from`
    Show { id: String },
    /// List the findings with their decisions, and the decisions whose findings are gone
    List,
    /// Forget all that was recorded for findings, or remove one of your own
    Clear(set::ClearArgs),
}

#[derive(Args)]
struct Words {
    /// Why you decided so
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// critical, high, medium, low or informational
    #[arg(long, value_name = "SEVERITY")]
    severity: Option<Severity>,
    /// For the client report: high, medium or low
    #[arg(long, value_name = "RATING")]
    impact: Option<Rating>,
    /// For the client report: high, medium or low
    #[arg(long, value_name = "RATING")]
    likelihood: Option<Rating>,
    /// The finding's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// What is wrong
    #[arg(long, value_name = "MARKDOWN", allow_hyphen_values = true)]
    description: Option<String>,
    /// What to do about it
    #[arg(long, visible_alias = "advice", value_name = "MARKDOWN", allow_hyphen_values = true)]
    recommendation: Option<String>,
    /// The client's answer
    #[arg(long, value_name = "MARKDOWN", allow_hyphen_values = true)]
    response: Option<String>,
}

impl Words {
    /// The flags, and `written` where they are silent.
    fn over(self, written: Edit) -> Edit {
        Edit {
            decision: None,
            duplicate_of: None,
            severity: self.severity,
            impact: self.impact,
            likelihood: self.likelihood,
            note: self.note,
            title: self.title.or(written.title),
            description: self.description.or(written.description),
            recommendation: self.recommendation.or(written.recommendation),
            response: self.response.or(written.response),
        }
    }
}

pub(crate) fn run(args: TriageArgs) -> Result<ExitCode> {
    ensure!(
        !args.no_project_config || args.triage.named.is_some(),
        "--no-project-config needs a --triage FILE of your own"
    );
    let desk = Desk::open([args.paths, args.project].concat(), args.report, &args.triage, !args.no_project_config)?;
    match args.action {
        None => walk::run(&desk, args.min_severity),
        Some(Action::Set(args)) => set::set(&desk, args),
        Some(Action::Add(args)) => add::run(&desk, args),
        Some(Action::Show { id }) => {
            let reports = desk.reports()?;
            let (_, finding) = desk.find(&reports, &id)?.with_context(|| unknown(&id))?;
            output::print(&(miesc_render::lines(&WriteUp::of(finding).to_markdown()) + "\n"))
        }
        Some(Action::List) => list(&desk),
        Some(Action::Clear(args)) => set::clear(&desk, args),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn list(desk: &Desk) -> Result<()> {
    let report = desk.reports()?.swap_remove(0);
    let mut gone = desk.ledger.entries.clone();
    let mut lines = Vec::new();
    let mut line = |id: &str, severity: Severity, status: &str, at: &miesc_findings::Location, title: &str| {
        let what = one_line(&format!("{}:{}: {title}", at.file, at.line));
        lines.push(format!("{}  {severity:13}  {status:14}  {what}\n", one_line(id)));
    };
    for Finding { id, severity, status, location, title, triage, .. } in report.findings.iter().chain(&report.fixed) {
        for entry in triage.iter().flat_map(|triage| triage.absorbed.iter().chain([&triage.entry])) {
            gone.remove(entry);
        }
        let changed = triage.as_ref().is_some_and(|triage| triage.overruled == Some(Overruled::CodeChanged));
        line(id, *severity, if changed { "Code changed" } else { status.label() }, location, title);
    }
    for entry in gone.values() {
        line(&entry.id, entry.about.severity, "Not found now", &entry.about.location, &entry.about.message);
    }
    output::print(&lines.concat())
}

fn read_write_up(path: &Path) -> Result<WriteUp> {
    let read = || {
        let input: Box<dyn Read> =
            if path.as_os_str() == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        let mut bytes = Vec::new();
        input.take(MAX_WRITE_UP_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_WRITE_UP_BYTES, "it is larger than 1 MB");
        let text = SourceText::decode(&bytes);
        ensure!(!text.as_str().contains(['\0', char::REPLACEMENT_CHARACTER]), "it is not text; save it as UTF-8");
        Ok(WriteUp::parse(text.as_str()))
    };
    read().with_context(|| format!("cannot use {}", path.display()))
}

fn unknown(id: &str) -> String {
    format!("there is no finding {id} here; name its code with --project PATH, or its JSON report with --report FILE")
}

fn tell(desk: &Desk, id: &str, what: &str) {
    output::tell(&one_line(&format!("{id}: {what}, in {}", desk.home.triage_name())));
}

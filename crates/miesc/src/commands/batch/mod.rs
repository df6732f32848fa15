//! `miesc batch`. Its workers and its Slurm tasks are this same command line, with a hidden flag that gives their part.

mod args;
mod progress;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use clap::ArgMatches;
use clap::parser::ValueSource;
use miesc_batch::slurm::{self, Submission, Submitted};
use miesc_batch::{Finished, Folder, Run, Shard, Summary, Targets, Workers, worker};
use miesc_driver::BatchPlan;
use miesc_driver::settings::{self, FailOn, Settings};
use miesc_findings::Outcome;

pub(crate) use self::args::BatchArgs;
use self::args::{CollectArgs, Collection, NOT_FOR_BATCHES, Options};
use self::progress::Meter;
use crate::{flags, interrupt, output};

pub(crate) fn run(BatchArgs { collection, options, scan, audit }: BatchArgs, matches: &ArgMatches) -> Result<ExitCode> {
    if let Some(Collection::Collect(CollectArgs { folders, out, fail_on })) = collection {
        let out = Folder::new(out.or_else(|| folders.first().cloned()).context("name the folder that was --out")?);
        let sources =
            if folders.is_empty() { vec![out.clone()] } else { folders.into_iter().map(Folder::new).collect() };
        return collect(&sources, &out, fail_on.or(settings::ambient(None)?.scan.fail_on));
    }
    for flag in NOT_FOR_BATCHES {
        ensure!(matches.value_source(flag) != Some(ValueSource::CommandLine), "--{flag} does not apply to a batch");
    }
    let plan = BatchPlan::new(flags::source(Settings { scan, audit }, matches))?;
    if options.worker {
        // A scheduler signals every process of a job. Only the supervisor is to act on that.
        interrupt::watch()?;
        return worker::serve(&plan).map(|()| ExitCode::SUCCESS);
    }
    let (input, out) = options.input.as_ref().zip(options.out.as_ref()).context("name the targets and --out")?;
    let out = &Folder::new(out);
    let targets = &Targets::find(input, out)?;
    if !options.task {
        tell_left_out(&targets.left_out);
    }
    if options.slurm && !options.task {
        return submit(&options, &plan, targets, out);
    }
    let shard = if options.task { Some(slurm::own_shard(options.shards)?) } else { options.shard };
    let Some(_turn) = run_shard(&options, &plan, targets, out, shard.unwrap_or(Shard::WHOLE))? else {
        return Ok(ExitCode::from(Outcome::Incomplete as u8));
    };
    let Some(shard) = shard else { return collect(std::slice::from_ref(out), out, plan.settings().scan.fail_on) };
    output::tell(&format!("Shard {shard} is finished. `miesc batch collect` joins the shards."));
    Ok(ExitCode::SUCCESS)
}

fn tell_left_out(names: &[PathBuf]) {
    const MOST_NAMED: usize = 5;
    let mut named: Vec<_> = names.iter().take(MOST_NAMED).map(|name| name.display().to_string()).collect();
    if names.len() > MOST_NAMED {
        named.push(format!("and {} more", names.len() - MOST_NAMED));
    }
    if !named.is_empty() {
        output::tell_warning(&format!("left out as hidden, or not named *.sol or *.json: {}", named.join(", ")));
    }
}

/// `None` if it was interrupted.
fn run_shard(
    options: &Options,
    plan: &BatchPlan,
    targets: &Targets,
    out: &Folder,
    shard: Shard,
) -> Result<Option<Finished>> {
    // A task has asked Slurm for as many cores as `--jobs` says.
    let cores = if options.task { 1 } else { thread::available_parallelism().map_or(1, usize::from) };
    let workers = Workers {
        program: env::current_exe().context("cannot find MIESC's own executable")?,
        args: own_args_with("--worker"),
        count: plan.settings().scan.jobs.map_or(cores, usize::from),
        timeout: options.timeout.unwrap_or(plan.usual_timeout()),
        memory: options.memory,
    };
    let (meter, description) = (Meter::new(), plan.describe());
    let run = Run::open(targets, shard, out, &description, options.retry, &meter)?;
    let cancellation = interrupt::watch()?;
    meter.start(run.target_count());
    let finished = run.finish(&workers, &meter, &|| cancellation.is_cancelled());
    let (tally, finished) = (meter.end(), finished?);
    match finished {
        Some(_) => output::tell(&format!("Went through {tally}.")),
        None => output::tell_error(&format!("interrupted after {tally}; the same command resumes")),
    }
    Ok(finished)
}

fn submit(options: &Options, plan: &BatchPlan, targets: &Targets, out: &Folder) -> Result<ExitCode> {
    let program = || env::current_exe().map(OsString::from).context("cannot find MIESC's own executable");
    let collection = ["batch", "collect", "--fail-on=never", "--"].map(OsString::from);
    let submission = Submission {
        targets,
        out,
        settings: &plan.describe(),
        shards: options.shards,
        retry: options.retry,
        cpus_per_task: plan.settings().scan.jobs.unwrap_or(1),
        options: &options.sbatch,
        task: [vec![program()?], own_args_with("--task")].concat(),
        collect: [&[program()?][..], &collection, &[out.root().into()]].concat(),
    };
    let Submitted { finished, queued, array, collection } = submission.submit()?;
    let mut told = format!("{finished} of {} shards are finished, and {queued} are in the queue.\n", options.shards);
    if let Some((id, shards)) = array {
        told += &format!("Submitted {} as job array {id}.\n", shards.len());
    }
    let Some(id) = collection else {
        output::print(&told)?;
        return collect(std::slice::from_ref(out), out, plan.settings().scan.fail_on);
    };
    output::print(&format!("{told}Job {id} will collect them. The same command submits what is then unfinished.\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn collect(sources: &[Folder], out: &Folder, fail_on: Option<FailOn>) -> Result<ExitCode> {
    let summary = miesc_batch::collect(sources, out)?;
    let Summary { targets, distinct, complete, incomplete, failed, resumed, missing_shards, .. } = &summary;
    let findings: Vec<_> = summary.findings.counts().map(|(severity, n)| format!("{n} {}", severity.name())).collect();
    output::print(&format!(
        "Targets: {targets} ({distinct} distinct, {resumed} resumed): {complete} complete, {incomplete} incomplete, \
         {failed} failed\nFindings: {}\nOverview: {}\n",
        findings.join(", "),
        miesc_render::one_line(&out.overview().display().to_string()),
    ))?;
    if let never_ran @ [_, ..] = &summary.never_ran()[..] {
        output::tell_warning(&format!("these ran on no target: {}; see `miesc tools`", never_ran.join(", ")));
    }
    if !missing_shards.is_empty() {
        let missing: Vec<_> = missing_shards.iter().map(Shard::to_string).collect();
        output::tell_error(&format!(
            "these shards are missing or unfinished: {}; run them, and collect again",
            missing.join(", ")
        ));
    }
    Ok(ExitCode::from(summary.outcome(FailOn::least(fail_on)) as u8))
}

fn own_args_with(flag: &str) -> Vec<OsString> {
    let mut args: Vec<_> = env::args_os().skip(1).collect();
    // `-v` may come before the command.
    let after_command = args.iter().position(|arg| arg == "batch").map_or(0, |command| command + 1);
    args.insert(after_command, flag.into());
    args
}

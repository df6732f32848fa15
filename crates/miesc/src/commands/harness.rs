//! `miesc harness`: the harnesses that an audit generates, written out to keep.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use miesc_adapters::Toolbox;
use miesc_ai::Assistant;
use miesc_engine::{Error, Output};
use miesc_harness::{Code, Property, Target};
use miesc_project::{LoadOptions, Project, whole_file};
use miesc_toolchain::{CompilerChoice, Compilers, Outcome, Sources, Store};

use crate::flags::ModelArgs;
use crate::{interrupt, output};

#[derive(Args)]
pub(crate) struct HarnessArgs {
    /// The folder to write to, such as test/harness. No file in it is overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Files, folders or projects [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Ignore the project's miesc.toml
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    /// Never use the network, not even for a missing compiler
    #[arg(long)]
    offline: bool,
    /// One compiler for every file [default: by the pragmas and the project's settings]
    #[arg(long, value_name = "VERSION|PATH")]
    solc: Option<CompilerChoice>,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: HarnessArgs) -> Result<ExitCode> {
    rayon::ThreadPoolBuilder::new()
        .stack_size(miesc_syntax::STACK_BYTES)
        .build_global()
        .context("cannot start threads")?;
    rayon::scope(|_| generate(args))
}

fn generate(HarnessArgs { folder, paths, no_project_config, offline, solc, model }: HarnessArgs) -> Result<ExitCode> {
    let mut settings = model.resolve((!no_project_config).then_some(&paths))?;
    settings.scan.offline = offline.then_some(true).or(settings.scan.offline);
    settings.audit.solc = solc.or(settings.audit.solc);
    let store = Store::from_env()?;
    let compilers = Arc::new(Compilers::new(store.clone(), settings.compiler_options()));
    let toolbox = Toolbox::new(store, Arc::clone(&compilers), settings.tool_options());
    let assistant = Assistant::new(settings.model_options(), Arc::new(toolbox))?;
    let scope = settings.scan;
    let (include, exclude, scope_file, remaps) = (scope.include, scope.exclude, scope.scope, scope.remap);
    let options = LoadOptions { paths, include, exclude, scope_file, remaps, ..LoadOptions::default() };
    let project = Arc::new(Project::load(&options)?);

    let (cancellation, sources) = (interrupt::watch()?, Sources::new(&project));
    let (stop, notify) =
        (|| cancellation.is_cancelled(), |notice: String| output::tell(&miesc_render::one_line(&notice)));
    let cx = miesc_engine::Context::new(Arc::clone(&project)).watched(cancellation.clone(), notify);
    let inventor = assistant.inventor(&cx).map_err(anyhow::Error::msg)?;
    let (mut units, mut is_complete) = (Vec::new(), true);
    for outcome in compilers.compile(&sources, miesc_harness::SELECTION, &stop, &notify)? {
        match outcome? {
            Outcome::Compiled(unit) => units.push(*unit),
            Outcome::Failed(file, reason) => {
                output::tell_error(&format!("{}: {reason}", project.file(file).path));
                is_complete = false;
            }
        }
    }
    let written = miesc_harness::with_targets(cx.model(), &sources, &units, &[], &stop, |targets| {
        let (survivors, outcome) = inventor.map_or((Vec::new(), Ok(())), |inventor| inventor.survivors(&targets));
        let Output { notes, observations, .. } = cx.take_output();
        notes.into_iter().for_each(notify);
        for failed in observations {
            output::tell_warning(&format!("{} It is not saved; `miesc audit` shows the calls", failed.message));
        }
        match outcome {
            Ok(()) | Err(Error::NotApplicable(_)) => {}
            Err(Error::Stopped) => bail!("interrupted"),
            Err(error) => {
                output::tell_error(&format!("ai-properties: {error}"));
                is_complete = false;
            }
        }
        let of = |index: usize| survivors.get(index).into_iter().flatten().collect::<Vec<_>>();
        let written = targets.iter().enumerate().map(|(index, target)| write(target, &of(index), &folder));
        written.map(|written| written.map(usize::from)).sum::<Result<usize>>()
    })?;
    ensure!(
        written > 0,
        "no harness was written; name a contract that can be deployed, and a folder without its harness"
    );
    Ok(ExitCode::from(if is_complete { 0 } else { miesc_findings::Outcome::Incomplete as u8 }))
}

/// Says whether a file was written.
fn write(target: &Target, properties: &[&Property], folder: &Path) -> Result<bool> {
    let cannot = || format!("cannot write to {}", folder.display());
    let existing = std::path::absolute(folder).with_context(cannot)?;
    let real = existing
        .ancestors()
        .find_map(|it| Some(it.canonicalize().ok()?.join(existing.strip_prefix(it).ok()?)))
        .with_context(cannot)?;
    let import = |file: &miesc_project::File| {
        file.disk_path.as_ref().map_or_else(|| file.path.clone(), |path| relative(&real, path))
    };
    let text = match target.harness(Code::Source(&import), properties) {
        Ok(text) => text,
        Err(why) => {
            output::tell_warning(&format!("{} gets no harness: {why}", target.name()));
            return Ok(false);
        }
    };
    fs::create_dir_all(folder).with_context(cannot)?;
    let path = folder.join(format!("{}Harness.t.sol", target.name()));
    match whole_file::create(&path, &text) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            output::tell_warning(&format!("{} exists, and is left as it is", path.display()));
            Ok(false)
        }
        written => {
            written.with_context(cannot)?;
            output::print(&format!("wrote {}\n", path.display())).map(|()| true)
        }
    }
}

/// The way from a folder to a file, as an import spells it.
fn relative(folder: &Path, file: &Path) -> String {
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> =
        up.chain(file.components().skip(shared)).map(|part| part.as_os_str().to_string_lossy()).collect();
    format!("{}{}", if folder.components().count() == shared { "./" } else { "" }, parts.join("/"))
}

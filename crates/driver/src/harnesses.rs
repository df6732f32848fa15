//! The harnesses that an audit generates, written out to keep.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use miesc_adapters::Toolbox;
use miesc_ai::Assistant;
use miesc_engine::{Cancellation, Error, Output};
use miesc_harness::{Code, Property, Target};
use miesc_project::{Project, relative, whole_file};
use miesc_toolchain::{Compilers, Outcome, Sources, Store};

use crate::settings::Settings;

pub enum News {
    Notice(String),
    Warning(String),
    /// The result is incomplete.
    Error(String),
}

pub type Listener = Arc<dyn Fn(News) + Send + Sync>;

pub struct Written {
    /// Never empty.
    pub files: Vec<PathBuf>,
    pub is_complete: bool,
}

/// Writes a harness into `folder` for each contract of `paths` that can be deployed. No file is overwritten.
pub fn write(
    settings: &Settings,
    paths: Vec<PathBuf>,
    folder: &Path,
    cancellation: &Cancellation,
    tell: Listener,
) -> Result<Written> {
    // The pool's threads have the stack that walking a syntax tree needs.
    let written = rayon::scope(|_| generate(settings, paths, folder, cancellation, &tell))?;
    ensure!(
        !written.files.is_empty(),
        "no harness was written; name a contract that can be deployed, and a folder without its harness"
    );
    Ok(written)
}

fn generate(
    settings: &Settings,
    paths: Vec<PathBuf>,
    folder: &Path,
    cancellation: &Cancellation,
    tell: &Listener,
) -> Result<Written> {
    let store = Store::from_env()?;
    let compilers = Arc::new(Compilers::new(store.clone(), settings.compiler_options()));
    let toolbox = Toolbox::new(store, Arc::clone(&compilers), settings.tool_options());
    let assistant = Assistant::new(settings.model_options(), Arc::new(toolbox))?;
    let project = Arc::new(Project::load(&settings.scan.load_options(paths))?);

    let (sources, listener) = (Sources::new(&project), Arc::clone(tell));
    let stop = || cancellation.is_cancelled();
    let notify = move |notice: String| listener(News::Notice(notice));
    let cx = miesc_engine::Context::new(Arc::clone(&project)).watched(cancellation.clone(), notify.clone());
    let inventor = assistant.inventor(&cx).map_err(anyhow::Error::msg)?;
    let (mut units, mut is_complete) = (Vec::new(), true);
    for outcome in compilers.compile(&sources, miesc_harness::SELECTION, &stop, &notify)? {
        match outcome? {
            Outcome::Compiled(unit) => units.push(*unit),
            Outcome::Failed(file, reason) => {
                tell(News::Error(format!("{}: {reason}", project.file(file).path)));
                is_complete = false;
            }
        }
    }
    miesc_harness::with_targets(cx.model(), &sources, &units, &[], &stop, |targets| {
        let (survivors, outcome) = inventor.map_or((Vec::new(), Ok(())), |inventor| inventor.survivors(&targets));
        is_complete &= tell_of_properties(cx.take_output(), outcome, tell)?;
        let mut files = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            let properties: Vec<_> = survivors.get(index).into_iter().flatten().collect();
            files.extend(write_one(target, &properties, folder, tell)?);
        }
        Ok(Written { files, is_complete })
    })
}

/// Passes on what came of asking a model for properties, and says whether that was finished.
fn tell_of_properties(output: Output, outcome: Result<(), Error>, tell: &Listener) -> Result<bool> {
    for note in output.notes {
        tell(News::Notice(note));
    }
    for failed in output.observations {
        tell(News::Warning(format!("{} It is not saved; `miesc audit` shows the calls", failed.message)));
    }
    match outcome {
        Ok(()) | Err(Error::NotApplicable(_)) => Ok(true),
        Err(Error::Stopped) => bail!("interrupted"),
        Err(error) => {
            tell(News::Error(format!("ai-properties: {error}")));
            Ok(false)
        }
    }
}

/// The file, if one was written.
fn write_one(target: &Target, properties: &[&Property], folder: &Path, tell: &Listener) -> Result<Option<PathBuf>> {
    let cannot = || format!("cannot write to {}", folder.display());
    let existing = std::path::absolute(folder).with_context(cannot)?;
    let real = existing
        .ancestors()
        .find_map(|it| Some(it.canonicalize().ok()?.join(existing.strip_prefix(it).ok()?)))
        .with_context(cannot)?;
    let import = |file: &miesc_project::File| {
        file.disk_path.as_ref().map_or_else(|| file.path.clone(), |path| import_path(&real, path))
    };
    let text = match target.harness(Code::Source(&import), properties) {
        Ok(text) => text,
        Err(why) => {
            tell(News::Warning(format!("{} gets no harness: {why}", target.name())));
            return Ok(None);
        }
    };
    fs::create_dir_all(folder).with_context(cannot)?;
    let path = folder.join(format!("{}Harness.t.sol", target.name()));
    match whole_file::create(&path, &text) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            tell(News::Warning(format!("{} exists, and is left as it is", path.display())));
            Ok(None)
        }
        written => {
            written.with_context(cannot)?;
            Ok(Some(path))
        }
    }
}

/// The way from a folder to a file, as an import spells it.
fn import_path(folder: &Path, file: &Path) -> String {
    let way = relative(file, folder);
    if way.starts_with("../") { way } else { format!("./{way}") }
}

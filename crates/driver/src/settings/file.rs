//! `miesc.toml`. Its keys are read as the flags of the same names, so both take the same values.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{CommandFactory, FromArgMatches};
use etcetera::BaseStrategy;
use miesc_harness::Setup;
use miesc_syntax::SourceText;
use miesc_toolchain::CompilerChoice;
use toml::{Table, Value};

use super::{CoverSettings, Settings};

const FILE_NAME: &str = "miesc.toml";
const MAX_BYTES: u64 = 1 << 20;

pub(super) struct SettingsFile {
    /// Its path, for the user.
    pub name: String,
    pub settings: Settings,
}

impl SettingsFile {
    pub(super) fn of_user() -> Result<Option<Self>> {
        let Ok(folders) = etcetera::choose_base_strategy() else { return Ok(None) };
        let path = folders.config_dir().join("miesc").join(FILE_NAME);
        path.exists().then(|| Self::read(&path).with_context(|| path.display().to_string())).transpose()
    }

    /// The nearest file at or above all of `paths`, within their repository.
    pub(super) fn of_project(paths: &[PathBuf]) -> Result<Option<Self>> {
        let working_dir = Path::new(".").canonicalize().context("cannot open the working directory")?;
        let mut real: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
        if paths.is_empty() {
            real.push(working_dir.clone());
        }
        let around = real.first().into_iter().flat_map(|first| first.ancestors());
        let mut around_all = around.filter(|folder| real.iter().all(|path| path.starts_with(folder)));
        let root = around_all.find(|folder| folder.join(FILE_NAME).exists() || folder.join(".git").exists());
        let Some(root) = root.filter(|root| root.join(FILE_NAME).exists()) else { return Ok(None) };

        let path = root.join(FILE_NAME);
        let name = path.strip_prefix(&working_dir).unwrap_or(&path).display().to_string();
        let read = || {
            ensure_inside(root, Path::new(FILE_NAME), "the file")?;
            let mut file = Self::read(&path)?;
            file.confine(root)?;
            if root != working_dir {
                file.anchor_globs(root);
            }
            anyhow::Ok(Self { name: name.clone(), ..file })
        };
        read().map(Some).map_err(|error| anyhow!("{name}: {error:#}; correct it, or pass --no-project-config"))
    }

    fn read(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file() && metadata.len() <= MAX_BYTES, "not a file of at most 1 MB");
        let text = SourceText::decode(&fs::read(path)?);
        let table: Table = text.as_str().parse().map_err(|error: toml::de::Error| {
            anyhow!("line {}: {}", text.line(error.span().unwrap_or_default().start as u32), error.message())
        })?;
        let mut settings = parse(&table)?;
        // A relative name would be looked for in the working directory, which may be the audited tree.
        let is_absolute = table.get("solc").and_then(Value::as_str).is_some_and(|solc| Path::new(solc).is_absolute());
        if matches!(settings.audit.solc, Some(CompilerChoice::Path(_))) && !is_absolute {
            bail!("`solc` must be a version or, in your own settings, an absolute path");
        }
        let folder = path.parent().unwrap_or(path);
        settings.scan.scope = settings.scan.scope.map(|scope| folder.join(scope));
        settings.scan.policies = settings.scan.policies.map(|policies| folder.join(policies));
        settings.audit.model.knowledge.iter_mut().for_each(|documents| *documents = folder.join(&documents));
        settings.audit.semgrep_rules.iter_mut().for_each(|rules| *rules = folder.join(&rules));
        if let Some(Setup::Named { file, .. }) = &mut settings.audit.setup {
            *file = folder.join(&file);
        }
        let CoverSettings { logo, summary, overview, template, .. } = &mut settings.scan.cover;
        [logo, summary, overview, template].into_iter().flatten().for_each(|file| *file = folder.join(&file));
        anchor_remaps(&mut settings.scan.remap, folder);
        Ok(Self { name: path.display().to_string(), settings })
    }

    /// The audited tree is untrusted: it may name no program, no address and no path outside itself.
    fn confine(&mut self, root: &Path) -> Result<()> {
        let Settings { scan, audit } = &mut self.settings;
        ensure!(!matches!(audit.solc, Some(CompilerChoice::Path(_))), "`solc` may be a version here, but no program");
        ensure!(audit.solc_mirror.is_none(), "`solc-mirror` is an address, which a project may not name");
        ensure!(audit.allow_remote.is_empty(), "`allow-remote` is for you to say, and not for the project");
        ensure!(audit.model.choice.model_url.is_none(), "`model-url` is an address, which a project may not name");
        for documents in &audit.model.knowledge {
            ensure_inside(root, documents, "`knowledge`")?;
        }
        for rules in &audit.semgrep_rules {
            ensure_inside(root, rules, "`semgrep-rules`")?;
        }
        if let Some(Setup::Named { file, .. }) = &audit.setup {
            ensure_inside(root, file, "`setup`")?;
        }
        if let Some(policies) = &scan.policies {
            ensure_inside(root, policies, "`policies`")?;
        }
        ensure!(
            scan.cover.template.is_none(),
            "`template` can hide findings and run scripts, so only you may name one"
        );
        for file in scan.cover.files() {
            ensure_inside(root, file, "a file of the client report")?;
        }
        // The user's own secrets may lie in the tree, as in `.env`, and the report goes to the tree's authors.
        for file in scan.cover.summary.iter().chain(&scan.cover.overview) {
            let real = file.canonicalize().unwrap_or_else(|_| file.clone());
            ensure!(real.extension().is_some_and(|it| it == "md"), "`summary` and `overview` must be .md files here");
        }
        if let Some(scope) = &scan.scope {
            ensure_inside(root, scope, "`scope`")?;
        }
        for (_, target) in scan.remap.iter().filter_map(|remap| remap.split_once('=')) {
            ensure_inside(root, Path::new(target), "`remap`")?;
        }
        // It may forbid the network, but not allow what the user forbids.
        scan.offline = scan.offline.filter(|offline| *offline);
        Ok(())
    }

    /// Makes globs start at the file's folder, wherever the command is run.
    fn anchor_globs(&mut self, root: &Path) {
        let root = globset::escape(&root.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        let scan = &mut self.settings.scan;
        for glob in scan.include.iter_mut().chain(&mut scan.exclude) {
            *glob = miesc_project::path_list::glob(glob);
            if glob.trim_end_matches('/').contains('/') && !glob.starts_with("**/") {
                *glob = format!("{root}/{}", glob.trim_start_matches("./").trim_start_matches('/'));
            }
        }
    }
}

/// Makes their targets start at `folder`.
pub(crate) fn anchor_remaps(remaps: &mut [String], folder: &Path) {
    for remap in remaps {
        if let Some((prefix, target)) = remap.split_once('=') {
            *remap = format!("{prefix}={}", folder.join(target).display());
        }
    }
}

fn parse(table: &Table) -> Result<Settings> {
    let command = Settings::command().mut_args(|arg| arg.env(None));
    let known: Vec<_> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
    let mut flags = Vec::new();
    for (key, value) in table {
        let flag = key.replace('_', "-");
        ensure!(known.contains(&flag.as_str()), "there is no setting `{key}`, only {}", known.join(", "));
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            flags.push(match value {
                Value::String(text) => format!("--{flag}={text}"),
                Value::Integer(_) | Value::Boolean(_) => format!("--{flag}={value}"),
                _ => bail!("`{key}` cannot be a {}", value.type_str()),
            });
        }
    }
    let settings = command.try_get_matches_from(flags).and_then(|matches| Settings::from_arg_matches(&matches));
    settings.map_err(|error| {
        let message = error.to_string();
        anyhow!("{}", message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
    })
}

/// Follows links as far as the path exists.
fn ensure_inside(root: &Path, path: &Path, what: &str) -> Result<()> {
    let path = root.join(path);
    let inside = path.ancestors().find_map(|existing| {
        let climbs = path.strip_prefix(existing).ok()?.components().any(|part| part == Component::ParentDir);
        Some(existing.canonicalize().ok()?.starts_with(root) && !climbs)
    });
    ensure!(inside == Some(true), "{what} leads outside the project, which a project's own settings may not");
    Ok(())
}

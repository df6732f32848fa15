//! Finds and reads a project's policies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use miesc_engine::Analyzer;
use miesc_project::Project;
pub use miesc_rules::policies::FILE_NAME;
use miesc_rules::policies::{Policies, baseline};

/// The nearest file at or above all of `paths`, within their repository.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Option<PathBuf>> {
    let here = [PathBuf::from(".")];
    let real: Vec<_> =
        if paths.is_empty() { &here } else { paths }.iter().filter_map(|it| it.canonicalize().ok()).collect();
    let around = real.first().into_iter().flat_map(|first| first.ancestors());
    let mut around_all = around.filter(|folder| real.iter().all(|path| path.starts_with(folder)));
    let has_file = |folder: &Path| folder.join(FILE_NAME).symlink_metadata().is_ok();
    let root = around_all.find(|folder| has_file(folder) || folder.join(".git").exists());
    let Some(root) = root.filter(|root| has_file(root)) else { return Ok(None) };
    let path = root.join(FILE_NAME);
    let is_inside = path.canonicalize().is_ok_and(|real| real.starts_with(root));
    ensure!(is_inside, "{} is a link to no file inside the project", path.display());
    Ok(Some(path))
}

pub(crate) fn read(path: &Path) -> Result<Arc<dyn Analyzer>> {
    let read = || {
        ensure!(path.exists(), "there is no such file");
        let text = miesc_project::read_text(path).map_err(|_| anyhow!("it cannot be read as text"))?;
        let root = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        Policies::parse(&text, root).map_err(|fault| anyhow!(fault))
    };
    Ok(Arc::new(read().with_context(|| format!("cannot use the policies in {}", path.display()))?))
}

/// Policies that say who may call what today. `None` if no function is guarded.
pub fn of_today(project: &Project) -> Option<String> {
    // The pool's threads have the stack that the analysis needs.
    rayon::scope(|_| baseline(&miesc_sema::Model::build(project)))
}

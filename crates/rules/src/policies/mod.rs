//! Policies: a team's own rules, over the map of the code.

mod baseline;
mod file;
mod judge;
mod names;

use std::cell::LazyCell;
use std::path::PathBuf;

pub use baseline::baseline;
use miesc_engine::{Analyzer, Context, Cost, Error, Info};
use miesc_findings::{GapKind, Layer, Technique};
use miesc_project::{LoadOptions, Project};
use miesc_sema::Model;
use miesc_syntax::SourceText;
use miesc_views::map::{CodeMap, Options};

use self::file::Policy;

pub const FILE_NAME: &str = "miesc-policies.toml";

/// The analyzer `policies`, which a run has only if there is a file of them.
pub struct Policies {
    policies: Vec<Policy>,
    /// The folder of the project that they were written for.
    root: PathBuf,
}

impl Policies {
    pub fn parse(text: &SourceText, root: PathBuf) -> Result<Self, String> {
        Ok(Self { policies: file::parse(text)?, root })
    }

    /// By policy: what it names that the whole project lacks. A run on a few files need not have all that it names.
    fn unknown_in_whole_project(&self, cx: &Context) -> Option<Vec<Vec<String>>> {
        let options = LoadOptions { working_dir: Some(self.root.clone()), ..LoadOptions::default() };
        let project = Project::load_within(&options, &cx.project().roots).ok()?;
        let paths = |project: &Project| project.files_in_scope().map(|it| it.disk_path.clone()).collect::<Vec<_>>();
        let (whole, part) = (paths(&project), paths(cx.project()));
        if part.is_empty() || whole.iter().all(|path| part.contains(path)) || !part.iter().any(|it| whole.contains(it))
        {
            return None;
        }
        let model = Model::build(&project);
        let map = self.map(&model, cx);
        Some(self.policies.iter().map(|policy| names::unknown(&model, &map, policy)).collect())
    }

    fn map(&self, model: &Model, cx: &Context) -> CodeMap {
        let companions = self.policies.iter().flat_map(|it| it.together.iter().chain(&it.also_writes));
        CodeMap::build(model, &Options { companions: companions.cloned().collect(), ..Options::default() }, || {
            cx.should_stop()
        })
    }
}

impl Analyzer for Policies {
    fn info(&self) -> Info {
        Info::built_in("policies", Layer::Static, Technique::Static, Cost::Instant)
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let model = cx.model();
        let map = self.map(model, cx);
        if cx.should_stop() {
            return Err(Error::Stopped);
        }
        let of_whole_project = LazyCell::new(|| self.unknown_in_whole_project(cx));
        let mut faults: Vec<_> = map.failed.iter().map(|name| format!("the analysis of {name} broke")).collect();
        for (position, policy) in self.policies.iter().enumerate() {
            judge::violations(model, &map, policy).into_iter().for_each(|violation| cx.report(violation));
            for entry in names::entries(model, &map, policy).filter(|entry| !entry.gaps.is_empty()) {
                let Some(function) = entry.function else { continue };
                cx.gap(
                    GapKind::UnfollowedCode,
                    model[function].header(),
                    format!("policies see only part of it: {}", entry.gaps[0]),
                );
            }
            let unknown = names::unknown(model, &map, policy).join(", ");
            if unknown.is_empty() {
                continue;
            }
            match of_whole_project.as_ref().map(|all| all[position].join(", ")) {
                Some(everywhere) if everywhere.is_empty() => {
                    cx.note(format!(
                        "the policy `{}` was checked in part, since this run's scope has {unknown}",
                        policy.id
                    ));
                }
                everywhere => {
                    faults.push(format!("the policy `{}` finds {}", policy.id, everywhere.unwrap_or(unknown)));
                }
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(Error::Failed(faults.join("; "))) }
    }
}

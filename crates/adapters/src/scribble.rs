//! Scribble turns the user's annotations into assertions, and our own fuzzer tries to break them.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_findings::{GapKind, Observation};
use miesc_project::{File, Project};
use miesc_syntax::{FileId, Loc};
use miesc_toolchain::{CompilerChoice, CompilerOptions, Compilers, Error, Package, Program, Registry, Result, Unit};
use semver::Version;
use serde::Deserialize;
use serde_json::json;

use crate::session::{NO_OUTPUT, Refused, Session, Versions};
use crate::{Adapter, Profile, shim};

const VERSIONS: Versions = Version::new(0, 4, 22)..=Version::new(0, 8, 29);
const KEYWORDS: [&str; 6] = ["#if_succeeds", "#invariant", "#if_updated", "#if_assigned", "#assert", "#macro"];
const METADATA: &str = ".metadata.json";
const UTILITIES: &str = "__scribble_ReentrancyUtils.sol";
/// It looks for compilers under the name of this machine's platform.
const PLATFORM: &str = if cfg!(target_os = "macos") { "macosx-amd64" } else { "linux-amd64" };

pub(crate) struct Scribble;

impl Adapter for Scribble {
    fn profile(&self) -> Profile {
        let info = Info::external("scribble", Layer::Invariant, Technique::Fuzzing, Cost::Minutes, "Apache-2.0");
        let package = Package::new("scribble", Version::new(0, 7, 10), Registry::Npm { package: "eth-scribble" });
        Profile { recommended: true, ..Profile::new(info, package) }
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let analyze = |unit: Unit| session.in_batches(&unit.roots, &|roots| check(tool, session, &unit, roots));
        session.each_unit(&VERSIONS, is_annotated, NO_OUTPUT, analyze)?;
        session.idle("there is no Scribble annotation");
        Ok(())
    }
}

fn is_annotated(file: &File) -> bool {
    let comments = file.comments.iter().map(|&span| file.source.slice(span));
    comments
        .filter(|text| text.starts_with("///") || text.starts_with("/**"))
        .any(|text| KEYWORDS.iter().any(|it| text.contains(it)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    property_map: Vec<Property>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Property {
    id: u32,
    filename: String,
    /// `offset:length:file`, in bytes.
    annotation_source: String,
    message: String,
}

fn check(tool: &Program, session: &Session, unit: &Unit, roots: &[FileId]) -> Result<Refused> {
    let (cx, sources) = (session.cx, &session.sources);
    let files = session.project().import_closure(roots.iter().copied());
    let stage = sources.stage(&files)?;
    let properties = instrument(tool, session, unit, roots, stage.path())?;
    let annotation = |property: &Property| {
        let file = sources.file_named(
            Path::new(&property.filename)
                .strip_prefix(stage.path())
                .map_or(&*property.filename, |it| it.to_str().unwrap_or_default()),
        )?;
        let mut numbers = property.annotation_source.split(':').map(|number| number.parse::<i64>().ok());
        let start = numbers.next()??;
        sources.loc(file, start, start.checked_add(numbers.next()??)?)
    };

    let read = |name: &str| {
        let texts =
            [format!("{name}.instrumented"), name.to_owned()].map(|name| fs::read_to_string(stage.path().join(name)));
        // The fuzzer takes `assert(false)` for a plain revert, so it gets an assertion that fails only when it runs.
        Some((
            name.to_owned(),
            texts.into_iter().flatten().next()?.replace("assert(false);", "assert(gasleft() == 0);"),
        ))
    };
    let mut copy =
        Project::from_sources(files.iter().map(|&file| sources.name(file)).chain([UTILITIES]).filter_map(read));
    for file in &mut copy.files {
        file.in_scope = roots.iter().any(|&root| sources.name(root) == file.path);
        file.compiler = session.project().file(roots[0]).compiler.clone();
    }
    let copy = Arc::new(copy);
    let solc = Some(CompilerChoice::Version(unit.solc.version.clone()));
    let options = CompilerOptions { solc, ..session.toolbox.compilers.options().clone() };
    let compilers = Compilers::new(session.toolbox.store.clone(), options);
    let inner = cx.for_project(Arc::clone(&copy));
    let guessing = miesc_harness::SearchOptions { setup: miesc_harness::Setup::None, ..Default::default() };
    let searched = miesc_harness::with_search(&compilers, &inner, &guessing, |search| {
        search.discoveries.iter().for_each(|discovery| inner.report(discovery.observation.clone()));
        Ok(())
    });
    match searched {
        Ok(()) => {}
        Err(miesc_engine::Error::Stopped) => return Err(Error::Stopped),
        Err(error) => {
            return Err(Error::unreadable("scribble", format!("the instrumented code cannot be run: {error}")));
        }
    }

    let output = inner.take_output();
    let undeployed = output.gaps.iter().find(|(kind, ..)| *kind == GapKind::ContractNotDeployed);
    for property in &properties {
        let loc = annotation(property).ok_or_else(|| Error::unreadable("scribble", "an annotation has no place"))?;
        let is_its = |found: &&Observation| found.proof.is_some() && property_at(&copy, found.loc) == Some(property.id);
        match (output.observations.iter().find(is_its), undeployed) {
            (Some(found), _) => session.report(violation(property, loc, found)),
            (None, Some((.., why))) => cx.gap(GapKind::Undecided, loc, format!("a contract was not deployed: {why}")),
            (None, None) => cx.gap(GapKind::BoundedSearch, loc, "our fuzzer found no calls that break this annotation"),
        }
    }
    let unbuilt =
        |(file, reason): &(FileId, String)| Some((sources.file_named(&copy.file(*file).path)?, reason.clone()));
    Ok(output.files_not_examined.iter().filter_map(unbuilt).collect())
}

fn instrument(tool: &Program, session: &Session, unit: &Unit, roots: &[FileId], dir: &Path) -> Result<Vec<Property>> {
    let version = unit.solc.version.to_string();
    let list = json!({ "builds": [], "releases": { &version: "solc" } }).to_string();
    let process = shim::process(tool, &unit.solc, dir, &format!(".compilers/{PLATFORM}/solc"))?
        .env("SOL_AST_COMPILER_CACHE", dir.join(".compilers"))
        .file(format!(".compilers/{PLATFORM}/list.json"), list)
        .args(roots.iter().map(|&root| session.sources.name(root)))
        .args(["--compiler-kind", "native", "--compiler-version", &version, "--base-path", "."])
        .args(["--output-mode", "files", "--utils-output-path", ".", "--instrumentation-metadata-file", METADATA]);
    let output = session.run(process)?.success()?;
    let Ok(json) = fs::read_to_string(dir.join(METADATA)) else { return Err(output.into_crash()) };
    let metadata: Metadata =
        serde_json::from_str(&json).map_err(|source| Error::Unreadable { program: "scribble", source })?;
    Ok(metadata.property_map)
}

/// Just before each of its assertions Scribble emits `AssertionFailed("000698:0087:000 ID: message")`.
fn property_at(copy: &Project, Loc { file, span }: Loc) -> Option<u32> {
    let source = &copy.file(file).source;
    let before = source.slice(source.line_span(source.line(span.start).checked_sub(1).filter(|line| *line > 0)?));
    before.split_once("AssertionFailed(\"")?.1.split(' ').nth(1)?.trim_end_matches(':').parse().ok()
}

fn violation(property: &Property, loc: Loc, found: &Observation) -> Observation {
    let label = if property.message.is_empty() { String::new() } else { format!(": {}", property.message) };
    let message = crate::checks::one_line(&format!("This annotation can be broken{label}"));
    let proof = found.proof.clone().map(|proof| miesc_findings::Proof { outcome: format!("{message}."), ..proof });
    Observation { proof, ..Observation::new("logic-error", "annotation", loc, message).with_confidence(1.0) }
}

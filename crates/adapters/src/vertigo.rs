//! vertigo-rs, which changes the code in small ways and reports each change that the Foundry tests let pass.

use std::time::Duration;

use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_findings::Observation;
use miesc_project::Project;
use miesc_syntax::{Loc, Span};
use miesc_toolchain::{Error, Habits, Outcome, Package, Program, Registry, Result, Sources, VersionQuery};
use semver::Version;
use toml::toml;

use crate::checks::maps;
use crate::session::{NO_OUTPUT, Session};
use crate::{Adapter, Profile, Toolbox, focus, forge, suite};

const ALLOWANCE: Duration = Duration::from_mins(45);
const SCOPE: &str = ".scope";
const CONFIDENCE: f32 = 0.8;
const HOW: &str = "install https://github.com/RareSkills/vertigo-rs so that `vertigo` is on PATH";

pub(crate) struct Vertigo;

impl Adapter for Vertigo {
    fn profile(&self) -> Profile {
        let info = Info::external("vertigo", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes, "GPL-3.0-only");
        let habits = Habits { version: VersionQuery::Assumed(1, 3, 0), ..Habits::default() };
        let package =
            Package { habits, ..Package::new("vertigo", Version::new(1, 3, 0), Registry::Manual { how: HOW }) };
        Profile { needs: vec![forge::package()], ..Profile::new(info.yielding(Yield::Low).on_request(), package) }
    }

    fn inputs(&self, project: &Project, toolbox: &Toolbox) -> Option<String> {
        Some(suite::content(toolbox.suite(project)))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let (cx, project, end) = (session.cx, session.project(), session.allowance(ALLOWANCE));
        session.idle("the project has no Foundry tests of the code in scope");
        let Some(tests) = session.toolbox.suite(project) else { return Ok(()) };
        let (sources, stop, notify) = (Sources::new(tests), || cx.should_stop(), |notice| cx.notify(notice));
        for outcome in session.toolbox.compilers.compile(&sources, NO_OUTPUT, &stop, &notify)? {
            let unit = match outcome? {
                Outcome::Compiled(unit) => unit,
                Outcome::Failed(file, reason) => {
                    session.tests_not_run(tests, tests.file(file), &reason);
                    continue;
                }
            };
            let files = tests.import_closure(unit.roots.iter().copied());
            let stage = sources.stage(&files)?;
            for (name, own) in
                files.iter().filter_map(|&id| Some((sources.name(id), suite::counterpart(project, tests.file(id))?)))
            {
                let config = forge::config(&unit.solc, &unit.settings, toml! { out = "out"  ast = true });
                let mut process = tool.clone().using(&unit.solc.program).process(stage.path());
                // It takes the compiler's offsets, which count bytes, to count characters.
                let ascii = |id| {
                    sources
                        .staged_text(id)
                        .bytes()
                        .map(|byte| if byte.is_ascii() { byte as char } else { '?' })
                        .collect::<String>()
                };
                process =
                    sources.file_named(name).into_iter().fold(process, |process, id| process.file(name, ascii(id)));
                let process = process.file(forge::CONFIG, config).file(SCOPE, name);
                let mutate = || {
                    let arguments = ["run", "--scope-file", SCOPE, "--exclude-regex", "^$"];
                    let Some(output) = session.run_until(end, process.args(arguments))? else {
                        session.lacked_time(Loc::new(own.id, Span::default()), end, "the time for mutants ran out");
                        return Ok(());
                    };
                    let Some(found) = survivors(&output.stdout, own) else {
                        return Err(Error::unreadable(
                            "vertigo",
                            output.stdout.lines().rfind(|line| line.starts_with("[-]")).unwrap_or("it gave no report"),
                        ));
                    };
                    found.into_iter().for_each(|observation| session.report(observation));
                    Ok::<_, Error>(())
                };
                session.settle(own.id, mutate())?;
            }
        }
        Ok(())
    }
}

/// `None` unless the campaign ran. It exits with 0 also when the tests fail before any change.
pub fn survivors(text: &str, file: &miesc_project::File) -> Option<Vec<Observation>> {
    let (_, list) = text.split_once("\n[+] Survivors\n")?;
    let survivor = |block: &str| {
        // It counts lines from 0.
        let index: u32 = block.lines().find_map(|line| line.trim().strip_prefix("Line nr: "))?.parse().ok()?;
        let line = index.checked_add(1)?;
        let mutant = block.split_once("Mutated line:")?.1.lines().nth(1).unwrap_or_default().trim();
        let change = if mutant.is_empty() { "is removed".to_owned() } else { format!("becomes `{mutant}`") };
        let message = format!("The tests still pass when this line {change}");
        Some(
            maps("", "test-gap")
                .observe("surviving-mutant", focus::line(file, line), &message, "Lived")
                .with_confidence(CONFIDENCE),
        )
    };
    format!("\n{list}").split("\nMutation:\n").skip(1).map(survivor).collect()
}

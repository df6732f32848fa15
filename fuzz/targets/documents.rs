//! Every other kind of file: bundles, frameworks' settings, reports, triage files and what tools print.
//!
//! Each input goes to every reader, as a file can in the hands of a user.

#![no_main]

use std::fs;
use std::sync::{Arc, LazyLock};

use miesc_adapters::import::{self, Saved, Testimony};
use miesc_adapters::{
    aderyn, certora, echidna, forge_lint, foundry, halmos, manticore, medusa, mythril, oyente, securify2, semgrep,
    slither, smtchecker, solhint, vertigo, wake,
};
use miesc_findings::triage::{self, Ledger, Trust, WriteUp};
use miesc_findings::{Observation, Report, Severity, Technique, Witness, baseline, merge};
use miesc_fuzz_targets::{analyse, on_analysis_thread};
use miesc_project::{LoadOptions, Project};
use miesc_render::{Cover, gitlab, html, markdown, sarif, text};
use miesc_syntax::{Loc, SourceText, Span};
use miesc_toolchain::Sources;
use tempfile::TempDir;

const SHOP: &str = include_str!("../Shop.sol");
const BUNDLE: &str = "bundle.json";
const SETTINGS: [&str; 6] = [
    "foundry.toml",
    "hardhat.config.js",
    "truffle-config.js",
    "remappings.txt",
    "package.json",
    "out/build-info/build.json",
];

/// What the documents speak of.
struct Subject {
    project: Arc<Project>,
    report: Report,
    /// A project whose settings files are all links to its bundle.
    folder: TempDir,
}

static SUBJECT: LazyLock<Subject> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir_all(path("out/build-info")).unwrap();
    fs::write(path("Main.sol"), "pragma solidity ^0.8.0; import 'a/B.sol'; import './C.sol';").unwrap();
    fs::write(path(BUNDLE), "").unwrap();
    SETTINGS.into_iter().for_each(|name| fs::hard_link(path(BUNDLE), path(name)).unwrap());
    let project = Arc::new(on_analysis_thread(|| Project::from_sources([("Shop.sol", SHOP)])));
    Subject { report: analyse(&project), project, folder }
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (subject, text) = (&*SUBJECT, SourceText::decode(bytes));
    on_analysis_thread(|| {
        subject.load(bytes);
        subject.read_report(text.as_str());
        subject.import(text.as_str());
        subject.read_triage(text.as_str());
        subject.read_tool_output(text.as_str());
    });
});

impl Subject {
    fn load(&self, bytes: &[u8]) {
        fs::write(self.folder.path().join(BUNDLE), bytes).unwrap();
        let paths = vec!["Main.sol".into(), BUNDLE.into()];
        Project::load(&LoadOptions { paths, working_dir: Some(self.folder.path().into()), ..Default::default() })
            .unwrap();
    }

    fn read_report(&self, text: &str) {
        let Ok(saved) = Report::parse(text) else { return };
        render(&saved);
        baseline::compare(&mut self.report.clone(), &saved, String::new(), &|_| true);
    }

    fn import(&self, text: &str) {
        let Ok(saved) = Saved::parse(text) else { return };
        saved.paths();
        let Ok(mut testimonies) = saved.testimonies(&self.project, &|_| self.project.files.first()) else { return };
        import::weigh(&miesc_engine::Context::new(Arc::clone(&self.project)), &mut testimonies);
        merge(&self.project, &testimonies.iter().map(Testimony::witness).collect::<Vec<_>>());
    }

    fn read_triage(&self, text: &str) {
        WriteUp::parse(text);
        let Some(ledger) = Ledger::parse(text).ok().filter(|ledger| !ledger.entries.is_empty()) else { return };
        assert_eq!(Ledger::parse(&ledger.to_text()).unwrap(), ledger, "saving a triage file changes it");
        let mut report = self.report.clone();
        triage::apply(&mut report, &ledger, Trust::Named, Some(&self.project), &|_| true);
        render(&report);
    }

    fn read_tool_output(&self, text: &str) {
        let (project, sources) = (&*self.project, Sources::new(&self.project));
        let file = &project.files[0];
        let whole = Loc::new(file.id, Span::new(0, SHOP.len() as u32));
        let _ = (certora::verdicts(text), echidna::verdicts(text), medusa::verdicts(text));
        let _ = (foundry::verdicts(text), halmos::verdicts(text));
        let _ = (smtchecker::doubts(text, &sources), slither::gaps(text, &sources));
        let mythril = |report: mythril::Report| report.observations(project, whole, |_| None);
        let read = [
            aderyn::Report::parse(text).ok().and_then(|report| report.observations(&sources).ok()),
            forge_lint::observations(text, &sources).ok(),
            manticore::observations(text, file, whole).ok(),
            mythril::Report::parse(text).ok().map(|report| mythril(report).into_iter().map(|it| it.0).collect()),
            oyente::Report::parse(text).ok().and_then(|report| report.observations(file).ok()),
            securify2::observations(text, file).ok(),
            semgrep::Report::parse(text).ok().and_then(|report| report.observations(&sources).ok()),
            slither::Report::parse(text).ok().map(|report| report.observations(&sources, file.id)),
            solhint::Report::parse(text, &sources).ok().map(|report| report.observations()),
            vertigo::survivors(text, file),
            wake::observations(text, &sources).ok(),
        ];
        let observations: &Vec<Observation> = &read.into_iter().flatten().flatten().collect();
        merge(project, &[Witness { name: "tool", technique: Technique::Static, built_in: false, observations }]);
    }
}

fn render(report: &Report) {
    text::render(report, Severity::Informational);
    markdown::render(report, &Cover::default());
    markdown::render_short(report, &Cover::default(), Severity::Low);
    html::view(report, &Cover::default());
    sarif::render(report, &[]);
    gitlab::render(report);
}

//! What the triage commands work on: a project's findings, and its triage file.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use miesc_driver::proving::{Attempt, Test};
use miesc_driver::settings::Source;
use miesc_driver::{Depth, Home, Input, Request, Run};
use miesc_engine::{Progress, Silent};
use miesc_findings::triage::{Edit, Ledger, Trust};
use miesc_findings::trial::Trial;
use miesc_findings::{Decision, Finding, Report};
use miesc_project::Project;

use crate::commands::prove;
use crate::flags::TriageFile;
use crate::output;

/// An id may be cut to this many digits.
const MIN_DIGITS: usize = 4;

/// A finding, and the report that has it.
pub(super) type Located<'r> = (&'r Report, &'r Finding);

pub(super) struct Desk {
    pub home: Home,
    pub ledger: Ledger,
    paths: Vec<PathBuf>,
    saved: Option<PathBuf>,
    trusts_tree: bool,
    scanned: OnceCell<(Arc<Project>, Report)>,
}

impl Desk {
    pub(super) fn open(
        paths: Vec<PathBuf>,
        saved: Option<PathBuf>,
        triage: &TriageFile,
        trusts_tree: bool,
    ) -> Result<Self> {
        if let Some(missing) = paths.iter().find(|path| !path.exists()) {
            bail!("{} is neither a path nor a command of `miesc triage`", missing.display());
        }
        let home = Home::of(&paths, triage.named.as_deref())?;
        let paths = if paths.is_empty() { vec![home.root.clone()] } else { paths };
        Ok(Self { ledger: home.ledger()?, home, paths, saved, trusts_tree, scanned: OnceCell::new() })
    }

    /// The code as it is now, and what `miesc scan` makes of it.
    pub(super) fn scan(&self) -> Result<&(Arc<Project>, Report)> {
        if let Some(scanned) = self.scanned.get() {
            return Ok(scanned);
        }
        let request = Request::scan(Input::Paths(self.paths.clone()), Source::variables()?);
        let run = Run::prepare(Request { trusts_tree: self.trusts_tree, ..request })?;
        miesc_driver::start_threads(run.resolved.settings.scan.jobs)?;
        let project = Arc::new(run.project()?);
        let mut report = run.unreviewed_report(&project, &(Arc::new(Silent) as Arc<dyn Progress>));
        miesc_driver::annotate(&mut report, &project, Some(&self.home), self.trusts_tree);
        report.track_related(&project);
        self.home.apply(&self.ledger, &mut report, Some(&project));
        Ok(self.scanned.get_or_init(|| (project, report)))
    }

    pub(super) fn prove(&self, test: PathBuf, matching: Option<String>) -> Result<Vec<Trial>> {
        // It starts the threads.
        self.scan()?;
        let attempt = Attempt { test: Test::File(test), matching, patch: None };
        Ok(prove::judge(self.paths.clone(), Source::default(), self.trusts_tree, attempt)?.tests)
    }

    /// With triage applied, the most current first: the last audit if the code is still the same, a fresh scan, and
    /// then the last runs on older code.
    pub(super) fn reports(&self) -> Result<Vec<Report>> {
        let triaged = |mut report| {
            self.home.apply(&self.ledger, &mut report, None);
            report
        };
        if let Some(path) = &self.saved {
            return Ok(vec![triaged(miesc_driver::read_report(path)?)]);
        }
        let fresh = self.scan()?.1.clone();
        let [audit, scan] = [(Depth::AUDIT, "audit"), (Depth::Scan, "scan")].map(|(depth, command)| {
            self.last_report(&depth, command)
                .filter(|report| self.trusts_tree || report.provenance.no_project_config)
                .map(triaged)
        });
        let hashes = |report: &Report| {
            report.sources.iter().map(|it| it.sha256.clone()).collect::<std::collections::BTreeSet<_>>()
        };
        let is_current = audit.as_ref().is_some_and(|audit| hashes(audit) == hashes(&fresh));
        let reports = if is_current { [audit, Some(fresh), scan] } else { [Some(fresh), audit, scan] };
        Ok(reports.into_iter().flatten().collect())
    }

    fn last_report(&self, depth: &Depth, command: &str) -> Option<Report> {
        self.home.last_report(depth).unwrap_or_else(|error| {
            output::tell_warning(&format!(
                "{error:#}. That was the last {command}, so its proofs and findings may be missing here, and severities \
                 lower; run `miesc {command}` again"
            ));
            None
        })
    }

    /// The finding with this id or start of an id, and its report.
    pub(super) fn find<'r>(&self, reports: &'r [Report], id: &str) -> Result<Option<Located<'r>>> {
        for report in reports {
            let findings = || report.findings.iter().chain(&report.fixed).chain(&report.not_rechecked);
            if let Some(full) = only(findings().map(|finding| &finding.id), id)? {
                return Ok(findings().find(|finding| finding.id == *full).map(|finding| (report, finding)));
            }
        }
        Ok(None)
    }

    /// The id under which the triage file has a finding, whether or not that is still reported.
    pub(super) fn entry_id(&self, finding: Option<&Finding>, id: &str) -> Result<Option<String>> {
        match finding.and_then(|finding| finding.triage.as_ref()) {
            Some(triage) => Ok(Some(triage.entry.clone())),
            None => Ok(only(self.ledger.entries.keys(), id)?.cloned()),
        }
    }

    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Ledger, &str) -> T) -> Result<T> {
        let now = || humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        Ledger::update(&self.home.triage_file, |ledger| change(ledger, &now())).with_context(|| self.home.triage_name())
    }

    pub(super) fn record(&self, report: &Report, finding: &Finding, edit: Edit) -> Result<()> {
        self.record_all(&[(report, finding)], &[], None, &edit)
    }

    /// Makes one edit of `findings`, and of the entries whose findings are `gone`, in one change of the file. With an
    /// `original`, they are its duplicates.
    pub(super) fn record_all(
        &self,
        findings: &[Located],
        gone: &[String],
        original: Option<Located>,
        edit: &Edit,
    ) -> Result<()> {
        let changed = self.update(|ledger, now| {
            let duplicate_of = original.map(|(report, finding)| ledger.original(finding, &report.provenance, now));
            let edit = Edit { duplicate_of, ..edit.clone() };
            let mut ids = gone.to_vec();
            for entry in ledger.entries.values_mut().filter(|entry| gone.contains(&entry.id)) {
                entry.edit(edit.clone(), now);
            }
            for (report, finding) in findings {
                ids.push(ledger.record(finding, &report.provenance, edit.clone(), now));
            }
            ids.iter().filter_map(|id| ledger.entries.get(id).cloned()).collect::<Vec<_>>()
        })?;
        if edit.decision.is_some() || edit.severity.is_some() {
            self.home.vouch_for(changed.iter());
        }
        let dismisses = edit.decision.is_some_and(|decision| decision != Decision::Confirmed);
        for (_, finding) in findings.iter().filter(|(_, finding)| finding.is_proven()) {
            let lowers = edit.severity.is_some_and(|severity| severity < finding.analysed_severity());
            if self.home.trust == Trust::Found && (dismisses || lowers) {
                let (id, file) = (&finding.id, self.home.triage_name());
                output::tell_warning(&format!("{id} is proven, so this counts only in runs with `--triage {file}`"));
            }
        }
        Ok(())
    }
}

fn only<'a>(ids: impl Iterator<Item = &'a String>, wanted: &str) -> Result<Option<&'a String>> {
    let digits = |id: &str| id.trim().to_lowercase().trim_start_matches("miesc-").to_owned();
    let start = digits(wanted);
    ensure!(start.len() >= MIN_DIGITS, "`{wanted}` is no id; give at least its first {MIN_DIGITS} digits");
    let mut matching: Vec<_> = ids.filter(|id| digits(id).starts_with(&start)).collect();
    matching.sort_unstable();
    matching.dedup();
    match matching[..] {
        [first, second, ..] if digits(first) != start => {
            bail!("`{wanted}` can be {first} or {second}; give more of it")
        }
        _ => Ok(matching.first().copied()),
    }
}

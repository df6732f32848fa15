//! Applies the comments that suppress findings. A suppressed finding stays in the report, and is counted.

mod comment;
mod reach;

use miesc_project::Project;
use miesc_syntax::Loc;
use rustc_hash::FxHashMap;

use self::comment::{FORGE, MIESC, SLITHER, SOLHINT};
use self::reach::Directive;
use crate::anchor::Anchors;
use crate::{Finding, Problem, Report, Severity, Standing, Status, Suppression, Weakness, catalog};

/// A name that a comment may use: a check of an analyzer, ours or not.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub analyzer: &'static str,
    pub check: &'static str,
    /// A catalog id.
    pub weakness: &'static str,
    /// Set if the check is ranked below its weakness.
    pub at_most: Option<Severity>,
}

const SYNTAX: &str =
    "write `// miesc-ignore RULE: reason`, or `miesc-ignore-start RULE: reason` and `miesc-ignore-end`";

/// Our own comments that are malformed, unknown or unused become warnings in the report's coverage.
pub fn apply(report: &mut Report, project: &Project, terms: &[Term]) {
    let finished: Vec<_> =
        report.analyzers.iter().filter(|run| run.status == Status::Ok).map(|run| run.name.clone()).collect();
    let mut anchors = Anchors::new(project);
    let mut warnings = Vec::new();
    report.revise(|findings| {
        let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for finding in findings {
            if let Some(loc) = finding.loc {
                by_file.entry(loc.file).or_default().push((loc, finding));
            }
        }
        for file in project.files_in_scope() {
            let mut warn = |span, reason, next_step| warnings.push((Loc::new(file.id, span), reason, next_step));
            let directives = reach::directives(file, &mut |span, complaint| warn(span, complaint, SYNTAX));
            let mut findings = by_file.remove(&file.id).filter(|_| !directives.is_empty()).unwrap_or_default();
            // A comment above a statement covers all of it, however it is wrapped.
            let first_line =
                |(loc, _): &(Loc, _)| file.source.line(anchors.at(*loc).statement.unwrap_or(loc.span).start);
            let first_lines: Vec<_> = findings.iter().map(first_line).collect();

            for directive in directives {
                let meaning = Meaning::of(&directive, terms);
                let (mut used, mut covers_proof) = (false, false);
                for ((_, finding), &first_line) in findings.iter_mut().zip(&first_lines) {
                    if !reaches(&directive, first_line, finding) || !meaning.fits(&directive, finding) {
                        continue;
                    }
                    used = true;
                    if finding.is_proven() {
                        covers_proof = true;
                    } else if finding.suppression.is_none() || directive.tool == MIESC {
                        let (tool, reason) = (directive.tool.to_owned(), directive.reason.map(str::to_owned));
                        let line = file.source.line(directive.comment.start);
                        finding.suppression = Some(Suppression { tool, line, reason });
                        finding.status = Standing::Suppressed;
                    }
                }
                let (span, rule) = (directive.comment, directive.rule.unwrap_or_default());
                if covers_proof {
                    warn(
                        span,
                        "no comment suppresses a proven finding".to_owned(),
                        "fix the bug, then remove the comment",
                    );
                } else if used || directive.tool != MIESC {
                } else if meaning.weaknesses.is_empty() {
                    warn(span, format!("`miesc-ignore` names an unknown rule, `{rule}`"), "`miesc rules` lists them");
                } else if meaning.was_looked_for(terms, &finished) {
                    let next_step = "remove it, unless it is meant for an analyzer that did not run";
                    warn(span, format!("unused `miesc-ignore`: there is no finding of `{rule}` here"), next_step);
                }
            }
        }
    });
    warnings.sort();
    warnings.dedup();
    for (loc, reason, next_step) in warnings {
        let anchor = crate::anchor::Anchor { span: loc.span, ..anchors.at(loc) };
        report.coverage.problems.push(Problem {
            file: anchor.file.path.clone(),
            location: Some((&anchor).into()),
            analyzer: None,
            reason,
            next_step: Some(next_step.to_owned()),
            incomplete: false,
        });
    }
}

fn reaches(directive: &Directive<'_>, first_line: u32, finding: &Finding) -> bool {
    let (lines, at) = (&directive.lines, &finding.location);
    // Slither heeds a comment at any place of a result, such as the write of a reentrancy.
    let mut others = finding.related.iter().map(|related| &related.location).filter(|other| other.file == at.file);
    (first_line <= *lines.end() && *lines.start() <= at.end_line)
        || (directive.tool == SLITHER
            && others.any(|other| other.function == at.function && lines.contains(&other.line)))
}

/// What a directive's rule stands for.
struct Meaning {
    weaknesses: Vec<&'static Weakness>,
    /// The worst finding that its author can have had in mind.
    at_most: Severity,
}

impl Meaning {
    fn of(&Directive { tool, rule, .. }: &Directive<'_>, all: &[Term]) -> Self {
        let is_meant =
            |term: &&Term| (tool == MIESC || term.analyzer == tool) && rule.is_none_or(|it| it == term.check);
        let terms: Vec<_> = all.iter().filter(is_meant).collect();
        let mut weaknesses: Vec<_> = terms.iter().filter_map(|term| catalog::get(term.weakness)).collect();
        if let (MIESC, Some(rule)) = (tool, rule) {
            let is = |name: &str| name.eq_ignore_ascii_case(rule);
            let is_named =
                |it: &&Weakness| is(&it.id) || it.tags().iter().any(|tag| is(tag) || tag.get(..9).is_some_and(is));
            weaknesses.extend(catalog::all().iter().filter(is_named));
            return Self { weaknesses, at_most: Severity::Critical };
        }
        let is_mild = |term: &Term| term.at_most.is_some_and(|ceiling| ceiling <= Severity::Low);
        let has_graver_sibling =
            |term: &Term| all.iter().any(|it| (it.analyzer, it.weakness) == (tool, term.weakness) && !is_mild(it));
        let at_most = match (rule, &terms[..]) {
            // Who turns a linter off has not judged a bug that it could never have found.
            (None, _) if [SOLHINT, FORGE].contains(&tool) => Severity::Low,
            // Nor has who silences `reentrancy-events` judged a reentrancy that drains the contract.
            (Some(_), [term]) if is_mild(term) && has_graver_sibling(term) => Severity::Medium,
            _ => Severity::Critical,
        };
        Self { weaknesses, at_most }
    }

    fn fits(&self, directive: &Directive<'_>, finding: &Finding) -> bool {
        let (tool, rule) = (directive.tool, directive.rule);
        let is_its_own = finding
            .reports
            .iter()
            .any(|report| (tool == MIESC || report.analyzer == tool) && rule.is_none_or(|rule| rule == report.check));
        let found = catalog::get_or_unclassified(&finding.weakness);
        let is_same = |weakness: &&Weakness| {
            if weakness.catch_all {
                return rule == Some(&weakness.id) && weakness.id == found.id;
            }
            // On one line, another tool's name for the family is a name for this bug, as it is in merging.
            let is_kin = tool != MIESC && directive.lines.start() == directive.lines.end();
            weakness.id == found.id
                || (is_kin && weakness.family() == found.family())
                || finding.reports.iter().any(|report| report.weakness == weakness.id)
        };
        finding.severity <= self.at_most && (is_its_own || self.weaknesses.iter().any(is_same))
    }

    fn was_looked_for(&self, terms: &[Term], finished: &[String]) -> bool {
        let can_find = |term: &&Term| self.weaknesses.iter().any(|weakness| weakness.id == term.weakness);
        terms.iter().filter(can_find).any(|term| finished.iter().any(|name| name == term.analyzer))
    }
}

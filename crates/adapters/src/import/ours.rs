//! Our own JSON, taken apart into each analyzer's reports.

use miesc_findings::{AnalyzerReport, Finding, Location, Observation, Report, catalog};
use miesc_syntax::Loc;

use super::{Locate, Testimony, known_mapping, place, proof_of};
use crate::refute;

pub(super) fn paths(report: &Report) -> Vec<String> {
    report.findings.iter().flat_map(|finding| &finding.reports).map(|it| it.file.clone()).collect()
}

pub(super) fn testimonies(report: &Report, locate: Locate) -> Result<Vec<Testimony>, String> {
    let testimony = |run: &miesc_findings::AnalyzerRun| {
        let claims =
            report.findings.iter().flat_map(|finding| finding.reports.iter().map(move |claim| (finding, claim)));
        let own = claims.filter(|(_, claim)| claim.analyzer == run.name);
        let built_in = run.version.as_ref() == Some(&report.provenance.miesc_version)
            && !crate::profiles().any(|profile| profile.info.name == run.name);
        let observations = own.map(|(finding, claim)| observation(finding, claim, locate)).collect::<Result<_, _>>()?;
        Ok(Testimony { run: run.clone(), built_in, observations })
    };
    report.analyzers.iter().map(testimony).collect()
}

fn whole(location: &Location, locate: Locate) -> Option<Loc> {
    let end = (location.end_line, location.end_column);
    place(locate(&location.file)?, (location.line, location.column), Some(end), |_| 1)
}

fn observation(finding: &Finding, claim: &AnalyzerReport, locate: Locate) -> Result<Observation, String> {
    let Location { file, line, column, .. } = &finding.location;
    let main = whole(&finding.location, locate);
    let own = || place(locate(&claim.file)?, (claim.line, claim.column), None, |_| 1);
    let loc = if (&claim.file, claim.line, claim.column) == (file, *line, *column) { main } else { own() };
    let loc = loc.ok_or_else(|| format!("{} has no line {}, so it has changed since", claim.file, claim.line))?;

    // Other tools' checks are translated and refuted anew, so that old reports gain from what has been learned since.
    let message = refute::own_words(&claim.message);
    let is_lead = finding.reports.first() == Some(claim);
    let mut observation = match known_mapping(&claim.analyzer, &claim.check, &claim.severity) {
        Some(mapping) => mapping.observe(&claim.check, loc, message, &claim.severity),
        None => {
            let weakness = &catalog::get_or_unclassified(&claim.weakness).id;
            let severity = claim.severity.parse().ok().filter(|_| !is_lead).unwrap_or(finding.analysed_severity());
            let tool_severity = Some(claim.severity.clone());
            Observation {
                tool_severity,
                ..Observation::new(weakness, &claim.check, loc, &claim.message).with_severity(severity)
            }
        }
    };
    (observation.confidence, observation.backing) = (claim.confidence as f32, claim.backing);
    if is_lead {
        let related = finding.related.iter().filter_map(|it| Some((whole(&it.location, locate)?, it.note.clone())));
        (observation.related, observation.proof) = (related.collect(), proof_of(finding));
    } else {
        // What was one finding stays one.
        observation.related.extend(main.filter(|&main| main != loc).map(|main| (main, "reported here too".to_owned())));
    }
    Ok(observation)
}

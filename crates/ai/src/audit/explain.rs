//! Other analyzers' findings in a model's words.

use miesc_engine::Error;
use miesc_findings::{Explanation, Finding, Severity};
use serde::Deserialize;

use crate::client::Shape;
use crate::prompt::sentence;
use crate::session::Session;
use crate::topic::Topic;

/// Of each of the two kinds.
const MOST_EXPLAINED: usize = 5;
const EXPLANATION: usize = 400;

/// The most serious ones, and the gains that the fuzzer could not judge.
pub(super) fn top_findings(session: &Session) -> Result<(), Error> {
    let findings = session.cx.findings().iter();
    let is_serious = |it: &&Finding| it.severity >= Severity::Medium && !it.is_suggestion();
    let is_gain = |it: &&Finding| !is_serious(it) && it.reports.iter().any(|it| it.check == "unexplained-gain");
    for finding in findings.clone().filter(is_serious).take(MOST_EXPLAINED) {
        let task = "Explain this finding to a reader who does not program.";
        explain(session, finding, task, "two plain sentences: what goes wrong, and who loses")?;
    }
    for finding in findings.filter(is_gain).take(MOST_EXPLAINED) {
        let task = "A fuzzer made this gain, and cannot tell whether it is a bug or by design.";
        explain(session, finding, task, "two plain sentences: where the gain comes from, and whether it is meant")?;
    }
    Ok(())
}

fn explain(session: &Session, finding: &Finding, task: &str, meaning: &str) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Answer {
        explanation: String,
    }
    let Some(topic) = finding.loc.and_then(|loc| Topic::of_place(session.cx.model(), loc)) else { return Ok(()) };
    session.aside(&topic, |brief| {
        let prompt = brief.prompt().with("finding", &format!("{}: {}", finding.title, finding.message));
        let text =
            session.ask::<Answer>(&prompt.ask(task, [("explanation", Shape::Text(EXPLANATION), meaning)]))?.explanation;
        if !text.trim().is_empty() {
            let (model, text) = (session.client.chat.name.clone(), sentence(&text, EXPLANATION));
            session.cx.explain(finding, Explanation { model, text });
        }
        Ok(())
    })
}

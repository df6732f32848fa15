//! `ai-audit`: read whole contracts, claim their bugs, and write a test for each claim, which MIESC judges.

mod explain;
mod subjects;
mod testing;

use std::cell::LazyCell;

use miesc_engine::Error;
use miesc_findings::{Observation, Severity, catalog};
use miesc_project::Document;
use serde::Deserialize;

use self::testing::{Tested, Tester};
use crate::brief::Brief;
use crate::client::{Fault, Shape};
use crate::prompt::{QUOTE, sentence, tokens};
use crate::session::{Dropped, RESERVE, Session};

const REASON: usize = 400;
const SEVERITIES: [Severity; 4] = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];
/// The tokens of the list of weaknesses, and those to keep for each claim.
const WEAKNESS_LIST: usize = 400;
const EACH_CLAIM: usize = 250;

#[derive(Deserialize)]
struct Claim {
    reason: String,
    code: String,
    weakness: String,
    severity: Severity,
}

pub(crate) fn analyze(session: &Session) -> Result<(), Error> {
    let (model, context) = (session.cx.model(), session.client.context);
    explain::top_findings(session)?;
    let most_claims = (context / 2048).clamp(2, 8);
    let readme = readme(session.cx.project().documents(), context / 8);
    let extra = WEAKNESS_LIST + most_claims * EACH_CLAIM + tokens(&readme);
    let topics = subjects::contracts(session, model, context.saturating_sub(RESERVE + extra))?;
    let tester = LazyCell::new(|| Tester::new(session));
    session.each(&topics, extra, |brief, ()| {
        for claim in claims(session, brief, &readme, most_claims)? {
            check(session, brief, &tester, &claim)?;
        }
        Ok(())
    })
}

/// The first lines of the first README, as many as fit.
fn readme(documents: Vec<Document>, mut room: usize) -> String {
    let is_readme =
        |it: &Document| it.path.rsplit('/').next().is_some_and(|name| name.to_lowercase().starts_with("readme"));
    let Some(Document { text, .. }) = documents.into_iter().find(is_readme) else { return String::new() };
    let fits = |line: &&str| room.checked_sub(tokens(line) + 1).inspect(|&rest| room = rest).is_some();
    text.as_str().split_inclusive('\n').take_while(fits).collect()
}

fn claims(session: &Session, brief: &Brief, readme: &str, most: usize) -> Result<Vec<Claim>, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        bugs: Vec<Claim>,
    }
    let serious = catalog::all().iter().filter(|weakness| weakness.severity >= Severity::Medium);
    let ids: Vec<_> = serious.map(|weakness| weakness.id.clone()).collect();
    let meaning = format!(
        "a list, which may be empty. Each has a `reason`, which says what goes wrong and who loses; the `code` of the \
         faulty statement; a `severity`; and its `weakness`, which is one of: {}",
        ids.join(", ")
    );
    let claim = Shape::record([
        ("reason", Shape::Text(REASON)),
        ("code", Shape::Text(QUOTE)),
        ("weakness", Shape::OneOf(ids)),
        ("severity", Shape::OneOf(SEVERITIES.map(|it| it.to_string()).into())),
    ]);
    let prompt = if readme.is_empty() { brief.prompt() } else { brief.prompt().with("readme", readme) };
    let question = prompt.ask(
        "Audit the contract. The other code is what it inherits and calls. Find the bugs by which somebody can lose \
         funds or control, or be blocked, and those where the code does not do what its comments say.",
        [("bugs", Shape::List(Box::new(claim), most), meaning.as_str())],
    );
    Ok(session.ask::<Answer>(&question)?.bugs)
}

fn check(session: &Session, brief: &Brief, tester: &Tester, claim: &Claim) -> Result<(), Fault> {
    let Claim { reason, code, weakness, severity } = claim;
    let Some(loc) = brief.locate(code) else {
        let why = Dropped::Invented("the code that it quotes is not there");
        session.drop_claim(brief.topic, &format!("{weakness}, at `{code}`"), why);
        return Ok(());
    };
    let (weakness, reason) = (catalog::get_or_unclassified(weakness), sentence(reason, REASON));
    if session.has_kept(loc, &weakness.id) {
        return Ok(());
    }
    let said = |more: &str| Observation::new(&weakness.id, "audit", loc, format!("The model says: {reason}{more}"));
    let observation = match tester.test(brief.topic, loc, &format!("At `{code}`: {reason}"))? {
        Tested::Proven(proof) => said("").with_measured_proof(proof, *severity),
        Tested::Refuted => said(" Its own test of that ran, and did no harm.").with_severity(Severity::Low),
        Tested::Undecided => said(""),
    };
    session.keep_claim(brief.topic, observation, false);
    Ok(())
}

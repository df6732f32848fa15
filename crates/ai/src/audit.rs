//! `ai-audit`, after LLM-SmartAudit: understand the contract, audit it broadly and by class, then face a critic.

use std::cell::RefCell;
use std::collections::BTreeMap;

use miesc_engine::Error;
use miesc_findings::{Explanation, Finding, GapKind, Observation, Severity, Weakness, catalog};
use miesc_sema::model::ContractId;
use miesc_sema::term::{Op, Origin};
use miesc_sema::trace::{Event, EventKind};
use miesc_sema::{Facts, Model};
use serde::Deserialize;

use crate::brief::Brief;
use crate::client::{Fault, Shape};
use crate::critic::{self, Ruling};
use crate::prompt::{Prompt, QUOTE, SENTENCE, sentence};
use crate::session::{Dropped, Session};
use crate::topic::{self, Topic};

const MOST_BROAD_CLAIMS: usize = 3;
const MOST_EXPLAINED: usize = 5;
const EXPLANATION: usize = 400;
/// The tokens of the contract's purpose and the list of weaknesses.
const EXTRA: usize = 500;

/// A weakness that gets a question of its own, and the step without which a function cannot have it.
type Class = (&'static str, fn(&Facts, &Event) -> bool);

const CLASSES: [Class; 10] = [
    ("reentrancy", |facts, step| {
        step.call().is_some_and(|call| !call.read_only) && facts.after(step).any(|later| later.write().is_some())
    }),
    ("missing-access-control", |facts, step| {
        let is_own = |place| facts.terms.keys(place).any(|key| facts.is_caller(key));
        facts.is_unguarded(step) && step.write().is_some_and(|write| !is_own(write.place) && !facts.accumulates(write))
    }),
    ("unchecked-call", |_, step| step.call().is_some_and(|call| call.success.is_some())),
    ("failed-call-dos", |facts, step| {
        step.call().and_then(|call| call.payment()).is_some_and(|it| facts.origin(it.to).contains(Origin::PLANTED))
    }),
    ("unbounded-loop", |facts, step| {
        step.repeat.is_some_and(|repeat| facts.origin(facts[repeat].condition).contains(Origin::STATE))
    }),
    ("integer-overflow", |_, step| step.arithmetic().is_some_and(|it| it.wraps && it.op != Op::Div)),
    ("precision-loss", |_, step| step.arithmetic().is_some_and(|it| it.op == Op::Div)),
    ("unsafe-cast", |_, step| matches!(step.kind, EventKind::Narrowing { .. })),
    ("signature-replay", |facts, step| computes(facts, step, Origin::SIGNER)),
    ("weak-randomness", |facts, step| computes(facts, step, Origin::ENTROPY)),
];

fn computes(facts: &Facts, step: &Event, origin: Origin) -> bool {
    matches!(step.kind, EventKind::Compute(term) if facts.terms.origin(term).contains(origin))
}

#[derive(Deserialize)]
struct Claim {
    weakness: String,
    reason: String,
    code: String,
}

pub(crate) fn analyze(session: &Session) -> Result<(), Error> {
    let model = session.cx.model();
    explain_findings(session, model)?;
    let topics = topic::functions(model, session.cx, |facts, entry| {
        let applies = |(_, needs): &&Class| facts.events_of(entry.id).iter().any(|step| needs(facts, step));
        let classes: Vec<_> = CLASSES.iter().filter(applies).map(|(id, _)| catalog::get_or_unclassified(id)).collect();
        Some((facts.contract, classes))
    })?;
    let purposes = RefCell::new(BTreeMap::new());
    session.each(&topics, EXTRA, |brief, (contract, classes)| {
        let mut code = brief.prompt();
        if let Some(contract) = *contract {
            let known = purposes.borrow().get(&contract).cloned();
            let purpose = known.map_or_else(|| understand(session, model, contract), Ok)?;
            code = code.with("purpose", &purpose);
            purposes.borrow_mut().insert(contract, purpose);
        }
        let mut claims = audit_broadly(session, &code)?;
        for weakness in classes {
            if claims.iter().all(|claim| claim.weakness != weakness.id) {
                claims.extend(audit_for(session, &code, weakness)?);
            }
        }
        claims.iter().try_for_each(|claim| challenge(session, brief, claim))
    })
}

fn understand(session: &Session, model: &Model, contract: ContractId) -> Result<String, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        purpose: String,
    }
    let outline = Topic::of_contract(model, &model[contract], |function| model[function].header());
    let brief = Brief::new(model.project, &outline, session.client.context / 3)?;
    if !brief.left_out.is_empty() {
        let note = format!("the model's outline of `{}` had no room for all of its members", outline.contract);
        session.cx.gap(GapKind::PartlyShown, outline.home, note);
    }
    let question = brief.prompt().ask(
        "This is the outline of a contract. Say what it is for.",
        [("purpose", Shape::Text(SENTENCE), "one sentence on what it holds, and who may do what")],
    );
    Ok(session.ask::<Answer>(&question)?.purpose)
}

fn audit_broadly(session: &Session, code: &Prompt) -> Result<Vec<Claim>, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        bugs: Vec<Claim>,
    }
    let serious = catalog::all().iter().filter(|weakness| weakness.severity >= Severity::Medium);
    let ids: Vec<_> = serious.map(|weakness| weakness.id.clone()).collect();
    let meaning = format!(
        "a list, which may be empty. Each has a `reason` of one sentence, the `code` of the faulty statement, and its \
         `weakness`, which is one of: {}",
        ids.join(", ")
    );
    let claim = Shape::record([
        ("reason", Shape::Text(SENTENCE)),
        ("code", Shape::Text(QUOTE)),
        ("weakness", Shape::OneOf(ids)),
    ]);
    let question = code.clone().ask(
        "Find the bugs by which the function can lose funds or control, or be blocked.",
        [("bugs", Shape::List(Box::new(claim), MOST_BROAD_CLAIMS), meaning.as_str())],
    );
    Ok(session.ask::<Answer>(&question)?.bugs)
}

fn audit_for(session: &Session, code: &Prompt, weakness: &Weakness) -> Result<Option<Claim>, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        reason: String,
        present: bool,
        code: String,
    }
    let question = code.clone().ask(
        &format!("Look at the function for this weakness alone. {}: {}", weakness.title, weakness.description),
        [
            ("reason", Shape::Text(SENTENCE), "one sentence"),
            ("present", Shape::Flag, "true if the function has the weakness"),
            ("code", Shape::Text(QUOTE), "the faulty statement, or nothing"),
        ],
    );
    let Answer { reason, present, code } = session.ask(&question)?;
    Ok(present.then(|| Claim { weakness: weakness.id.clone(), reason, code }))
}

/// The critic sees the code and the claim, and nothing of how the claim came about.
fn challenge(session: &Session, brief: &Brief, Claim { weakness, reason, code }: &Claim) -> Result<(), Fault> {
    let Some(loc) = brief.locate(code) else {
        let why = Dropped::Invented("the code that it quotes is not there");
        session.drop_claim(brief.topic, &format!("{weakness}, at `{code}`"), why);
        return Ok(());
    };
    let (weakness, reason) = (catalog::get_or_unclassified(weakness), sentence(reason, SENTENCE));
    let claim = format!("{}, at `{code}`: {reason}", weakness.title);
    if session.ask::<Ruling>(&critic::challenge(brief.prompt(), &claim))?.holds {
        let observation = Observation::new(&weakness.id, "audit", loc, format!("The model says: {reason}"));
        session.keep_claim(brief.topic, observation, false);
    } else {
        session.drop_claim(brief.topic, &claim, Dropped::Rejected("the critic rejects it"));
    }
    Ok(())
}

fn explain_findings(session: &Session, model: &Model) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Answer {
        explanation: String,
    }
    let is_top = |finding: &&Finding| finding.severity >= Severity::Medium && !finding.is_suggestion();
    let top = session.cx.findings().iter().filter(is_top);
    for (finding, topic) in top.filter_map(|it| Some((it, function_of(model, it)?))).take(MOST_EXPLAINED) {
        session.aside(&topic, |brief| {
            let question = brief.prompt().with("finding", &format!("{}: {}", finding.title, finding.message)).ask(
                "Explain this finding to a reader who does not program.",
                [("explanation", Shape::Text(EXPLANATION), "two plain sentences: what goes wrong, and who loses")],
            );
            let text = session.ask::<Answer>(&question)?.explanation;
            if !text.trim().is_empty() {
                let (model, text) = (session.client.chat.name.clone(), sentence(&text, EXPLANATION));
                session.cx.explain(finding, Explanation { model, text });
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn function_of(model: &Model, Finding { location, .. }: &Finding) -> Option<Topic> {
    let file = model.project.file_at(&location.file)?;
    let function = model.functions.iter().filter(|function| function.site.file == file.id).find(|function| {
        let lines = file.source.line(function.ast.span.start)..=file.source.line(function.ast.span.end);
        lines.contains(&location.line) && location.function.as_deref() == Some(function.name())
    })?;
    let (name, contract) = (function.name().to_owned(), location.contract.clone().unwrap_or_default());
    let loc = function.header();
    Some(Topic { name, contract, loc, home: loc, core: Some(function.loc()), around: Vec::new() })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_class_is_in_the_catalog() {
        super::CLASSES.iter().for_each(|(id, _)| assert!(miesc_findings::catalog::get(id).is_some(), "{id}"));
    }
}

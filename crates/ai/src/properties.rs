//! `ai-properties`, after PropertyGPT: adapt properties of similar contracts, repair them, and try to break them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::LazyLock;

use miesc_engine::{Context, Error};
use miesc_findings::{Check, GapKind, Observation, Severity};
use miesc_harness::{Checker, Counterexample, Flaw, Property, Target, TestResult, Verdict};
use serde::Deserialize;

use crate::Assistant;
use crate::brief::{Brief, uncommented};
use crate::client::{Fault, Shape};
use crate::prompt::{Prompt, SENTENCE, sentence, tokens};
use crate::rag::index::Index;
use crate::session::Session;
use crate::topic::Topic;

pub const CHECK: Check = Check {
    name: "generated-property",
    weakness: "logic-error",
    explanation: "A property that a model wrote holds at deployment, and fails after a replayed sequence of calls. \
        That shows only that the property fails: either it or the contract is wrong.",
};

const ADAPTED: usize = 3;
const REPAIRS: usize = 2;
const BODY: usize = 400;
const CALLS: u64 = 50_000;

/// A property of some kind of contract.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Template {
    name: String,
    /// The words of the code that it suits.
    suits: String,
    meaning: String,
    body: String,
}

static LIBRARY: LazyLock<Vec<Template>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        property: Vec<Template>,
    }
    toml::from_str::<File>(include_str!("../data/properties.toml")).expect("the library is valid").property
});

pub(crate) fn analyze(session: &Session) -> Result<(), Error> {
    let (compilers, remaps) = (session.assistant.tools.compilers(), &session.assistant.options.remaps);
    miesc_harness::with_staged_targets(compilers, session.cx, remaps, |targets| invent(session, &targets, |_, _| ()))
}

/// Writes properties outside an audit, for a harness.
pub struct Inventor<'a>(Session<'a>);

impl Assistant {
    /// The error says why there is no model, if the user counts on one.
    pub fn inventor<'a>(&'a self, cx: &'a Context) -> Result<Option<Inventor<'a>>, String> {
        match self.client() {
            Ok(client) => Ok(Some(Inventor(Session::new(self, client, cx)))),
            Err(missing) if self.is_configured() => Err(missing.to_string()),
            Err(_) => Ok(None),
        }
    }
}

impl Inventor<'_> {
    /// For each target, the properties that nothing broke. The others are reported to the context.
    pub fn survivors(self, targets: &[Target]) -> (Vec<Vec<Property>>, Result<(), Error>) {
        let survivors = RefCell::new(vec![Vec::new(); targets.len()]);
        let outcome = invent(&self.0, targets, |number, held| survivors.borrow_mut()[number] = held);
        (survivors.into_inner(), self.0.finish(outcome))
    }
}

#[derive(Default)]
struct Tally {
    malformed: usize,
    vacuous: usize,
    false_at_deployment: usize,
    failed: usize,
    held: usize,
}

/// `keep` gets the number of each target, and its properties that held.
fn invent(session: &Session, targets: &[Target], keep: impl Fn(usize, Vec<Property>)) -> Result<(), Error> {
    let (cx, model) = (session.cx, session.cx.model());
    let mut topics = Vec::new();
    for (number, target) in targets.iter().enumerate() {
        let contract = model.contracts.iter().find(|contract| contract.name_loc() == target.loc());
        match contract.zip(target.views()) {
            Some((contract, views)) => {
                topics.push((Topic::of_contract(model, contract, |function| model[function].loc()), (number, views)));
            }
            None => cx.gap(GapKind::ContractNotDeployed, target.loc(), "it could not be deployed"),
        }
    }
    if topics.is_empty() {
        let nothing = Error::NotApplicable("there is no contract that can be deployed".to_owned());
        return Err(if cx.should_stop() { Error::Stopped } else { nothing });
    }
    topics.sort_by_cached_key(|(_, (number, _))| Reverse(targets[*number].findings().map(|it| it.severity).max()));
    let texts: Vec<_> = LIBRARY.iter().map(|template| format!("{} {}", template.suits, template.meaning)).collect();
    let index = Index::new(session, texts.iter().map(String::as_str).collect())?;

    let tally = RefCell::new(Tally::default());
    let extra = topics.iter().map(|(_, (_, views))| tokens(views)).max().unwrap_or_default();
    let outcome = session.each(&topics, extra, |brief, (number, views)| {
        let (target, tally) = (&targets[*number], &mut *tally.borrow_mut());
        let mut checkers: Vec<Checker> = Vec::new();
        for similar in index.rank(session, views, &brief.code)?.into_iter().take(ADAPTED) {
            match adapt(session, target, &brief.prompt().with("interface", views), &LIBRARY[similar])? {
                Ok(checker) if checkers.iter().any(|known| known.property.body == checker.property.body) => {}
                Ok(checker) => checkers.push(checker),
                Err(Flaw::Malformed(_)) => tally.malformed += 1,
                Err(Flaw::Vacuous) => tally.vacuous += 1,
                Err(Flaw::FalseAtDeployment) => tally.false_at_deployment += 1,
            }
        }
        let held = check(session, brief, target, &checkers)?;
        (tally.failed, tally.held) = (tally.failed + checkers.len() - held.len(), tally.held + held.len());
        keep(*number, held);
        Ok(())
    });
    let Tally { malformed, vacuous, false_at_deployment, failed, held } = tally.into_inner();
    cx.note(format!(
        "properties: {held} held, {failed} failed; dropped: {malformed} that do not compile, {vacuous} vacuous, \
         {false_at_deployment} false at deployment"
    ));
    outcome
}

fn adapt(
    session: &Session,
    target: &Target,
    code: &Prompt,
    template: &Template,
) -> Result<Result<Checker, Flaw>, Fault> {
    #[derive(Deserialize)]
    struct Draft {
        meaning: String,
        body: String,
    }
    let (cx, compilers) = (session.cx, session.assistant.tools.compilers());
    let example = code.clone().with("example", &format!("{}\n{}", template.meaning, template.body));
    let (mut prompt, mut task) =
        (example.clone(), "Adapt the example, which is a property of another contract, to this one.");
    let mut repairs = 0..REPAIRS;
    loop {
        let Draft { meaning, body } = session.ask(&prompt.ask(
            task,
            [
                ("meaning", Shape::Text(SENTENCE), "one sentence on what must hold after every transaction"),
                (
                    "body",
                    Shape::Text(BODY),
                    "Solidity statements that return true if it holds. They may call the first interface on `target` and the \
                     second on a token, and read `address(target).balance` and `users`, an array of some accounts",
                ),
            ],
        ))?;
        let property =
            Property { name: template.name.clone(), meaning: sentence(&meaning, SENTENCE), body: uncommented(&body) };
        match target.admit(compilers, property, &|notice| cx.notify(notice)).map_err(fault)? {
            Err(Flaw::Malformed(errors)) if repairs.next().is_some() => {
                prompt = example.clone().with("draft", &body).with("errors", &errors);
                task = "Your draft of a property for this contract does not compile. Repair it.";
            }
            Err(flaw) => {
                let reason = match &flaw {
                    Flaw::Malformed(errors) => &format!("it does not compile ({errors})"),
                    Flaw::Vacuous => "it holds whatever the contract answers",
                    Flaw::FalseAtDeployment => "it is false at deployment",
                };
                tracing::info!("a property of {} is dropped, since {reason}: {body}", target.name());
                return Ok(Err(flaw));
            }
            Ok(checker) => return Ok(Ok(checker)),
        }
    }
}

/// Reports the properties that fail, and gives the rest.
fn check(session: &Session, brief: &Brief, target: &Target, checkers: &[Checker]) -> Result<Vec<Property>, Fault> {
    let (cx, assistant) = (session.cx, session.assistant);
    if checkers.is_empty() {
        return Ok(Vec::new());
    }
    let (broken, calls) = target.search(checkers, CALLS, cx.seed()).ok_or(Fault::Stopped)?;
    let mut standing = Vec::new();
    for (checker, counterexample) in checkers.iter().zip(broken) {
        match counterexample {
            Some(counterexample) => report(session, brief, &checker.property, counterexample),
            None => standing.push(checker),
        }
    }
    let is_proved =
        !standing.is_empty() && !assistant.options.skip_halmos && solve(session, brief, target, &mut standing)?;
    let bounds =
        format!("in {calls} calls of the fuzzer{}", if is_proved { ", and for any one call by Halmos" } else { "" });
    for Checker { property, .. } in &standing {
        cx.gap(GapKind::BoundedSearch, target.loc(), format!("the generated `{}` held {bounds}", one_line(property)));
    }
    Ok(standing.into_iter().map(|checker| checker.property.clone()).collect())
}

/// Reports and removes the properties that Halmos breaks. Says whether it ran, and the others held in all its tests.
fn solve(session: &Session, brief: &Brief, target: &Target, standing: &mut Vec<&Checker>) -> Result<bool, Fault> {
    let properties: Vec<_> = standing.iter().map(|checker| &checker.property).collect();
    let Some(harness) = target.harness_for(&properties) else { return Ok(false) };
    let verdicts = session.assistant.tools.run_symbolically(session.cx, target, &harness).map_err(fault)?;
    for Verdict { test, result } in &verdicts {
        let why = match result {
            TestResult::Held(_) => continue,
            TestResult::Undecided(why) => why,
            TestResult::Failed { calls, .. } => {
                standing.retain(|checker| {
                    let Some(counterexample) = target.replay_against(checker, calls) else { return true };
                    report(session, brief, &checker.property, counterexample);
                    false
                });
                if standing.len() < properties.len() {
                    continue;
                }
                "its counterexample did not replay"
            }
        };
        let reason = format!("Halmos left the generated properties undecided in `{test}`: {why}");
        session.cx.gap(GapKind::Undecided, target.loc(), reason);
    }
    Ok(!verdicts.is_empty() && verdicts.iter().all(|verdict| matches!(verdict.result, TestResult::Held(_))))
}

fn report(session: &Session, brief: &Brief, property: &Property, Counterexample { loc, mut proof }: Counterexample) {
    let message = format!(
        "A property that the model wrote fails, so either it or the contract is wrong. It says: {}",
        property.meaning
    );
    proof.outcome = format!("This proves only that the generated property fails: `{}`", one_line(property));
    let observation = Observation::new(CHECK.weakness, CHECK.name, loc, message).with_severity(Severity::Medium);
    session.keep_claim(brief.topic, Observation { proof: Some(proof), ..observation }, false);
}

fn one_line(property: &Property) -> String {
    property.body.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn fault(error: miesc_toolchain::Error) -> Fault {
    match error {
        miesc_toolchain::Error::Stopped => Fault::Stopped,
        error => Fault::Fatal(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_is_solidity_that_fits_an_answer() {
        for Template { name, body, .. } in LIBRARY.iter() {
            let errors = miesc_syntax::parse(&format!("function {name}() {{{body}}}")).errors;
            assert!(errors.is_empty() && body.len() < BODY, "{name}");
        }
    }
}

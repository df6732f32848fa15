//! `ai-logic`, after GPTScan: the model says what code is for and which parts play which roles, and our facts decide.

mod accounts;
mod case;
mod markets;
mod ordering;

use std::cell::LazyCell;

use miesc_engine::Error;
use miesc_findings::{Check, Finding, Observation, Severity};
use miesc_sema::Facts;
use miesc_sema::model::{ContractId, FunctionId};
use miesc_sema::trace::{EntryKind, Event};
use serde_json::Value;

use self::case::{Case, Confirmed, Named};
use crate::brief::Brief;
use crate::client::{Fault, Shape};
use crate::critic::{self, Ruling};
use crate::prompt::QUOTE;
use crate::session::{Dropped, Session};
use crate::topic;

struct Bug {
    check: Check,
    /// A step without which a function is not asked about.
    filter: fn(&Facts, &Event) -> bool,
    /// What the function is for.
    scenario: &'static str,
    /// What is wrong with it.
    property: &'static str,
    /// The parts that the model is to point out, and what each is.
    roles: [(&'static str, &'static str); 2],
    confirm: for<'f> fn(&Case<'f>, &[Named<'f>; 2]) -> Option<Confirmed<'f>>,
}

const BUGS: [Bug; 10] = [
    markets::FIRST_DEPOSIT,
    markets::MANIPULABLE_PRICE,
    markets::FORCED_PURCHASE,
    markets::NO_SLIPPAGE_LIMIT,
    accounts::BORROWED_VOTES,
    accounts::UNAUTHORISED_TRANSFER,
    accounts::APPROVAL_NOT_CLEARED,
    accounts::CLAIMABLE_DEPOSIT,
    ordering::CHECKPOINT_ORDER,
    ordering::INTEREST_ORDER,
];

pub fn checks() -> [Check; BUGS.len()] {
    BUGS.map(|bug| bug.check)
}

struct Candidate<'f> {
    contract: ContractId,
    function: FunctionId,
    bugs: Vec<&'static Bug>,
    /// What the rules found here, and ranked lower on an assumption.
    lowered: Vec<&'f Finding>,
}

pub(crate) fn analyze(session: &Session) -> Result<(), Error> {
    let model = session.cx.model();
    let is_lowered =
        |it: &&Finding| it.severity < Severity::Medium && it.detected_by.iter().any(|name| name == "static");
    let all_lowered: Vec<_> = session.cx.findings().iter().filter(is_lowered).collect();
    let candidates = topic::functions(model, session.cx, |facts, entry| {
        let steps = facts.events_of(entry.id);
        let is_here = |it: &&Finding| it.loc.is_some_and(|loc| steps.iter().any(|step| loc.contains(step.loc)));
        let lowered: Vec<_> = all_lowered.iter().copied().filter(is_here).collect();
        let may_have = |bug: &&Bug| {
            steps.iter().any(|step| (bug.filter)(facts, step))
                || lowered.iter().any(|it| it.weakness == bug.check.weakness)
        };
        let bugs: Vec<_> = BUGS.iter().filter(may_have).collect();
        let is_candidate = entry.kind == EntryKind::External && !bugs.is_empty();
        is_candidate.then_some(Candidate { contract: facts.contract?, function: entry.function?, bugs, lowered })
    })?;
    if candidates.is_empty() {
        session.cx.note("no function has the steps of any of its ten bugs, so the model was not asked");
    }
    session.each(&candidates, 0, |brief, Candidate { contract, function, bugs, lowered }| {
        let facts = LazyCell::new(|| Facts::of(model, *contract));
        for bug in scenarios(session, brief, bugs)? {
            if session.ask::<Ruling>(&critic::challenge(brief.prompt(), bug.property))?.holds {
                match confirm(&facts, *function, brief, bug, &roles(session, brief, bug)?) {
                    Ok(observation) => session.keep_claim(brief.topic, observation, true),
                    Err(why) => match lowered.iter().find_map(|finding| doubt_assumption(finding, bug)) {
                        Some(observation) => session.keep_claim(brief.topic, observation, false),
                        None => session.drop_claim(brief.topic, bug.check.name, why),
                    },
                }
            }
        }
        Ok(())
    })
}

/// The model upholds a bug that a rule has ranked lower on an assumption. No fact decides that, so it is a suggestion.
fn doubt_assumption(lowered: &Finding, bug: &Bug) -> Option<Observation> {
    let message = format!("The model upholds this, where a rule assumes that it is harmless: {}", bug.property);
    let loc = lowered.loc.filter(|_| lowered.weakness == bug.check.weakness)?;
    Some(Observation::new(bug.check.weakness, bug.check.name, loc, message))
}

fn scenarios(session: &Session, brief: &Brief, bugs: &[&'static Bug]) -> Result<Vec<&'static Bug>, Fault> {
    // The name of a bug would lead the model, where it is only to say what the code is for.
    const LETTERS: [&str; BUGS.len()] = ["A", "B", "C", "D", "E", "F", "G", "H", "I", "J"];
    let lettered = || LETTERS.into_iter().zip(bugs);
    let fields = lettered().map(|(letter, bug)| (letter, Shape::Flag, bug.scenario));
    let answers: Value =
        session.ask(&brief.prompt().ask("Say of each statement whether it is true of the function.", fields))?;
    Ok(lettered().filter(|(letter, _)| answers[letter] == true).map(|(_, bug)| *bug).collect())
}

fn roles(session: &Session, brief: &Brief, bug: &Bug) -> Result<[String; 2], Fault> {
    let fields = bug.roles.map(|(role, meaning)| (role, Shape::Text(QUOTE), meaning));
    let answers: Value =
        session.ask(&brief.prompt().ask("Point out these parts of the function, by copying their code.", fields))?;
    Ok(bug.roles.map(|(role, _)| answers[role].as_str().unwrap_or_default().to_owned()))
}

fn confirm(
    facts: &Facts,
    function: FunctionId,
    brief: &Brief,
    bug: &Bug,
    quotes: &[String; 2],
) -> Result<Observation, Dropped> {
    let places = quotes.each_ref().map(|quote| brief.find(quote));
    if places.iter().any(Vec::is_empty) {
        return Err(Dropped::Invented("a part that it names is not in the code"));
    }
    let case = Case::of(facts, function).ok_or(Dropped::Rejected("the function has no trace"))?;
    let Confirmed { step, message, also } = (bug.confirm)(&case, &places.map(|places| case.named(&places)))
        .ok_or(Dropped::Rejected("the parts that it names do not play those roles in the trace"))?;
    let mut observation = Observation::new(bug.check.weakness, bug.check.name, case.place_of(step), message);
    let also = also.map(|(step, note)| (case.place_of(step), note.to_owned()));
    observation.related.extend(also.filter(|(loc, _)| *loc != observation.loc));
    Ok(observation)
}

#[cfg(test)]
mod tests;

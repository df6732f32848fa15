//! `ai-rag`, after SmartLLM: retrieve what the code should obey, then detect, explain and verify against that text.

mod corpus;
pub(crate) mod index;

use miesc_engine::Error;
use miesc_findings::Observation;
use serde::Deserialize;

pub(crate) use self::corpus::Documents;
pub use self::corpus::KnowledgeError;
use self::corpus::{Kind, LONGEST_PASSAGE, Passage};
use self::index::Index;
use crate::brief::Brief;
use crate::client::{Fault, Shape};
use crate::prompt::{QUOTE, SENTENCE, sentence, tokens};
use crate::session::{Dropped, Session};
use crate::topic;

/// How many passages of each kind a function is held against. The catalog must not crowd out the user's own text.
const QUOTAS: [(Kind, usize); 3] = [(Kind::Document, 3), (Kind::Standard, 2), (Kind::Weakness, 2)];
/// The tokens of its label and its fence.
const EACH_PASSAGE: usize = 10;
const MOST_SUSPECTED: usize = 2;
/// In words. Fewer could be found in any text.
const SHORTEST_CITATION: usize = 4;

pub(crate) fn analyze(session: &Session) -> Result<(), Error> {
    let model = session.cx.model();
    let topics = topic::functions(model, session.cx, |facts, _| Some(facts.contract))?;
    let applies = |passage: &Passage, contract: Option<_>| {
        passage.marks.iter().all(|name| contract.is_some_and(|contract| !model.members(contract, name).is_empty()))
    };
    let (documents, built_in) = (&session.assistant.documents, corpus::built_in());
    if !documents.unread.is_empty() {
        session.cx.note(format!("not read, since it takes only plain text: {}", documents.unread.join(", ")));
    }
    let own = if documents.passages.is_empty() { session.cx.project().documents() } else { Vec::new() };
    let own: Vec<_> = own.iter().flat_map(|it| corpus::passages(&it.path, it.text.as_str())).collect();
    let written: Vec<_> = documents.passages.iter().chain(&own).collect();
    // Retrieval can miss the one sentence that matters, so it is only for documents that do not fit.
    let size: usize = written.iter().map(|passage| tokens(&passage.text) + EACH_PASSAGE).sum();
    let (whole, mut passages) =
        if size <= session.client.context / 4 { (written, Vec::new()) } else { (Vec::new(), written) };
    passages.extend(&built_in);
    passages.retain(|passage| topics.iter().any(|(_, contract)| applies(passage, *contract)));
    let index = Index::new(session, passages.iter().map(|passage| passage.text.as_str()).collect())?;

    let quotas = QUOTAS.iter().filter(|(kind, _)| passages.iter().any(|passage| passage.kind == *kind));
    let extra =
        quotas.map(|(_, most)| most * LONGEST_PASSAGE / 4).sum::<usize>() + if whole.is_empty() { 0 } else { size };
    session.each(&topics, extra, |brief, &contract| {
        let ranked = index.rank(session, &brief.topic.name, &brief.code)?;
        let best = |(kind, most): (Kind, usize)| {
            let ranked = ranked.iter().map(|&number| passages[number]);
            ranked.filter(move |passage| passage.kind == kind && applies(passage, contract)).take(most)
        };
        let shown: Vec<_> = whole.iter().copied().chain(QUOTAS.into_iter().flat_map(best)).collect();
        for passage in detect(session, brief, &shown)? {
            match explain_and_verify(session, brief, passage)? {
                Ok(observation) => session.keep_claim(brief.topic, observation, false),
                Err(why) => session.drop_claim(brief.topic, &format!("it is at fault by {}", passage.source), why),
            }
        }
        Ok(())
    })
}

fn detect<'p>(session: &Session, brief: &Brief, retrieved: &[&'p Passage]) -> Result<Vec<&'p Passage>, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        passages: Vec<String>,
    }
    if retrieved.is_empty() {
        return Ok(Vec::new());
    }
    let labels: Vec<_> = (1..=retrieved.len()).map(|number| format!("P{number}")).collect();
    let labelled = || labels.iter().zip(retrieved);
    let texts = labelled().map(|(label, passage)| format!("{label}: {}", passage.text));
    let list = Shape::List(Box::new(Shape::OneOf(labels.clone())), MOST_SUSPECTED);
    let question = texts.fold(brief.prompt(), |prompt, text| prompt.with("passage", &text)).ask(
        "Each passage states a requirement or describes a weakness. Which does the function break, or have?",
        [("passages", list, "their labels, or an empty list")],
    );
    let suspected = session.ask::<Answer>(&question)?.passages;
    Ok(labelled().filter(|(label, _)| suspected.contains(label)).map(|(_, passage)| *passage).collect())
}

fn explain_and_verify(
    session: &Session,
    brief: &Brief,
    passage: &Passage,
) -> Result<Result<Observation, Dropped>, Fault> {
    #[derive(Deserialize)]
    struct Explained {
        reason: String,
        code: String,
    }
    #[derive(Deserialize)]
    struct Verified {
        citation: String,
        holds: bool,
    }
    let prompt = brief.prompt().with("passage", &passage.text);
    let Explained { reason, code } = session.ask(&prompt.clone().ask(
        "Explain how the function is at fault, by this passage.",
        [("reason", Shape::Text(SENTENCE), "one sentence"), ("code", Shape::Text(QUOTE), "the faulty statement")],
    ))?;
    let Some(loc) = brief.locate(&code) else {
        return Ok(Err(Dropped::Invented("the code that it quotes is not there")));
    };

    let reason = sentence(&reason, SENTENCE);
    let Verified { citation, holds } = session.ask(&prompt.with("claim", &format!("At `{code}`: {reason}")).ask(
        "Verify the claim against the passage and the code.",
        [
            ("citation", Shape::Text(QUOTE), "the words of the passage that decide it, copied exactly"),
            ("holds", Shape::Flag, "true if those words and the code bear the claim out"),
        ],
    ))?;
    if !holds {
        return Ok(Err(Dropped::Rejected("the verifier rejects it")));
    }
    let Some(cited) = cited(&passage.text, &citation) else {
        return Ok(Err(Dropped::Invented("its citation is not in the passage")));
    };
    let message = format!("The model says: {reason} It cites {}: \"{cited}\"", passage.source);
    Ok(Ok(Observation::new(passage.weakness, passage.kind.check(), loc, message)))
}

/// The passage's own words, if it has the letters and digits of `citation` in a row.
fn cited<'p>(passage: &'p str, citation: &str) -> Option<&'p str> {
    let bare = |text: &str| text.char_indices().filter(|(_, c)| c.is_alphanumeric()).collect::<Vec<_>>();
    let (written, wanted) = (bare(passage), bare(citation));
    // Some scripts put no space between words, which then have about two characters each.
    let words = citation.split_whitespace().count().max(wanted.iter().filter(|(_, c)| c.len_utf8() > 2).count() / 2);
    if words < SHORTEST_CITATION || wanted.is_empty() {
        return None;
    }
    let is_same = |((_, a), (_, b)): (&(usize, char), &(usize, char))| a.to_lowercase().eq(b.to_lowercase());
    let run = written.windows(wanted.len()).find(|run| run.iter().zip(&wanted).all(is_same))?;
    let (start, end) = (run[0].0, run[run.len() - 1].0 + run[run.len() - 1].1.len_utf8());
    let is_in_word = |c: char| !c.is_whitespace() && c.len_utf8() <= 2;
    let (before, after) =
        (passage[..start].trim_end_matches(is_in_word), passage[end..].trim_start_matches(is_in_word));
    Some(&passage[before.len()..passage.len() - after.len()])
}

#[cfg(test)]
mod tests {
    use super::cited;

    #[test]
    fn a_citation_is_four_words_of_the_passage_in_any_script() {
        let passage = "Always keep fee<MAX_FEE in every pool. 手续费不得超过百分之一。";
        assert_eq!(cited(passage, "keep fee< MAX_FEE in ev"), Some("keep fee<MAX_FEE in every"));
        assert_eq!(cited(passage, "手续费不得超过百分"), Some("手续费不得超过百分"));
        for other in ["in every pool", "keep fee in every pool", "手续费", ". . . ."] {
            assert_eq!(cited(passage, other), None, "{other}");
        }
    }
}

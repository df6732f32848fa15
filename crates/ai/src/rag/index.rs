//! Finds the texts that are about some code: by keywords (BM25) and by embeddings, fused by reciprocal rank.

use miesc_engine::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::corpus::LONGEST_PASSAGE;
use crate::client::{Fault, Served};
use crate::session::Session;

/// The usual constants of the two methods.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
const FUSION: f32 = 60.0;
/// A function's name says more than any word in its body.
const NAME_WEIGHT: f32 = 3.0;
const SYNTAX: &str =
    "function external public internal private view pure return uint address bool memory calldata mapping msg require";

pub(crate) struct Index<'a> {
    /// For each word, the texts that have it and how often.
    postings: FxHashMap<String, Vec<(usize, f32)>>,
    lengths: Vec<f32>,
    embedded: Option<(&'a Served, Vec<Vec<f32>>)>,
}

impl<'a> Index<'a> {
    /// Without an embedding model it goes by keywords, and the report says so.
    pub(crate) fn new(session: &Session<'a>, texts: Vec<&str>) -> Result<Self, Error> {
        let (client, cx) = (session.client, session.cx);
        let embedded = match client.embedder.as_ref().map(|it| (it, client.embed(it, &texts, &|| cx.should_stop()))) {
            Ok((embedder, Ok(vectors))) => Ok((embedder, vectors)),
            Ok((_, Err(Fault::Stopped))) => return Err(Error::Stopped),
            Ok((_, Err(Fault::TooLong))) => Err("a text is too long for the embedding model".to_owned()),
            Ok((_, Err(fault))) => Err(fault.to_string()),
            Err(missing) => Err(missing.to_string()),
        };
        cx.note(match &embedded {
            Ok((embedder, _)) => format!("retrieved from {} texts, by keywords and `{}`", texts.len(), embedder.name),
            Err(why) => format!("retrieved by keywords alone, since {why}"),
        });
        let mut index = Self { postings: FxHashMap::default(), lengths: Vec::new(), embedded: embedded.ok() };
        for (number, text) in texts.iter().enumerate() {
            let mut words = words(text);
            words.sort_unstable();
            index.lengths.push(words.len() as f32);
            for run in words.chunk_by(|a, b| a == b) {
                index.postings.entry(run[0].clone()).or_default().push((number, run.len() as f32));
            }
        }
        Ok(index)
    }

    /// The numbers of the texts that have anything to do with the code, the best first.
    pub(crate) fn rank(&self, session: &Session, name: &str, code: &str) -> Result<Vec<usize>, Fault> {
        let weighted = |text, weight| words(text).into_iter().map(move |word| (word, weight));
        let mut seen: FxHashSet<_> = words(SYNTAX).into_iter().collect();
        let query = weighted(name, NAME_WEIGHT).chain(weighted(code, 1.0));
        let query: Vec<_> = query.filter(|(word, _)| seen.insert(word.clone())).collect();
        let mut rankings = vec![best_first(self.by_keywords(&query))];
        if let Some((embedder, vectors)) = self.embedded.as_ref().filter(|_| !query.is_empty()) {
            let mut gist = query.iter().map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(" ");
            gist.truncate(gist.floor_char_boundary(LONGEST_PASSAGE));
            for wanted in session.client.embed(embedder, &[&gist], &|| session.cx.should_stop())? {
                rankings.push(best_first(vectors.iter().map(|vector| cosine(vector, &wanted)).collect()));
            }
        }
        let mut fused = vec![0.0; self.lengths.len()];
        for (place, &number) in rankings.iter().flat_map(|ranking| ranking.iter().enumerate()) {
            fused[number] += 1.0 / (FUSION + place as f32);
        }
        Ok(best_first(fused))
    }

    fn by_keywords(&self, query: &[(String, f32)]) -> Vec<f32> {
        let count = self.lengths.len() as f32;
        let average = self.lengths.iter().sum::<f32>() / count;
        let mut scores = vec![0.0; self.lengths.len()];
        for (postings, weight) in query.iter().filter_map(|(word, weight)| Some((self.postings.get(word)?, weight))) {
            let rarity = ((count + 1.0) / (postings.len() as f32 + 0.5)).ln();
            for &(number, times) in postings {
                let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths[number] / average;
                scores[number] += weight * rarity * times * (SATURATION + 1.0) / (times + SATURATION * length);
            }
        }
        scores
    }
}

fn best_first(scores: Vec<f32>) -> Vec<usize> {
    let mut numbers: Vec<_> = (0..scores.len()).filter(|&number| scores[number] > 0.0).collect();
    numbers.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    numbers
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// In lower case, with `totalShares` and `total_shares` taken apart, and without a plural's `s`.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in text.chars() {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.extend(if c.is_alphabetic() { c } else { ' ' }.to_lowercase());
        previous = c;
    }
    let singular = |word: &str| word.strip_suffix('s').filter(|stem| !stem.ends_with('s')).unwrap_or(word).to_owned();
    spaced.split_whitespace().filter(|word| word.len() > 2).map(singular).collect()
}

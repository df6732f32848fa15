//! Whether a model can tell a bug from its fix.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Instant;

use miesc_engine::Cancellation;
use miesc_findings::{Answers, Measurement, ModelScore};
use serde::Deserialize;

use crate::client::{Client, Fault, Missing};
use crate::critic::{self, Ruling};
use crate::prompt::Prompt;
use crate::shelf::Shelf;
use crate::{Assistant, Options, exercises};

/// A model that cannot see the difference says yes to either twin with one chance p. It gets a pair right with the
/// chance p(1 - p), which is at most this.
const LUCK: f64 = 0.25;
const SIGNIFICANCE: f64 = 0.01;
const PAIRS: &str = include_str!("../data/pairs.toml");

/// The members of a contract with a bug, and the edit that fixes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub name: String,
    /// True of the buggy twin, and false of the fixed one.
    pub claim: String,
    pub buggy: String,
    fix: [String; 2],
}

impl Pair {
    pub fn all() -> &'static [Self] {
        #[derive(Deserialize)]
        struct File {
            pair: Vec<Pair>,
        }
        static ALL: LazyLock<File> = LazyLock::new(|| toml::from_str(PAIRS).expect("the pairs are valid"));
        &ALL.pair
    }

    pub fn fixed(&self) -> String {
        self.buggy.replacen(&self.fix[0], &self.fix[1], 1)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error(transparent)]
    Missing(#[from] Missing),
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// Asks afresh about every pair, and keeps the score for later audits. `tell` gets progress and warnings.
pub fn measure(
    assistant: &Assistant,
    cancellation: &Cancellation,
    tell: &dyn Fn(String),
) -> Result<Measurement, CheckError> {
    let (options, stop) = (&assistant.options, &|| cancellation.is_cancelled());
    let client = Client::connect(&Options { no_cache: true, ..options.clone() })?;
    client.advice.map(str::to_owned).into_iter().for_each(tell);
    let (pairs, started) = (Pair::all(), Instant::now());
    let mut pace = crate::pace::Pace::new(pairs.len(), "pairs");
    let mut answers = Vec::new();
    for pair in pairs {
        let upholds = |code: &str| match client.ask::<Ruling>(
            &critic::challenge(Prompt::default().with("code", code), &pair.claim),
            0,
            stop,
        ) {
            Ok(ruling) => Ok(Some(ruling.holds)),
            Err(Fault::Cut | Fault::Invalid(_)) => Ok(None),
            Err(fault) => Err(fault),
        };
        answers.push(Answers { pair: &pair.name, buggy: upholds(&pair.buggy)?, fixed: upholds(&pair.fixed())? });
        pace.step().into_iter().for_each(tell);
    }
    let right = answers.iter().filter(|answers| answers.are_right()).count();
    let needed = needed(pairs.len());
    let score = ModelScore { pairs: pairs.len(), right, passed: right >= needed };
    if let Err(error) = scores(options).put(&(&client.chat.build, PAIRS), &score) {
        tell(format!("the score is not kept, so audits will not know it: {error}"));
    }
    Ok(Measurement {
        schema_version: 1,
        model: client.chat.name.clone(),
        score,
        needed,
        p_value: chance_of_at_least(right, pairs.len()),
        seconds: started.elapsed().as_secs_f64(),
        tokens_read: client.tokens_read.load(Ordering::Relaxed),
        tokens_written: client.tokens_written.load(Ordering::Relaxed),
        answers,
        audits: exercises::audit_all(assistant, &client, cancellation, tell)?,
    })
}

/// What these very weights last scored on these very pairs.
pub(crate) fn last_score(options: &Options, client: &Client) -> Option<ModelScore> {
    scores(options).get(&(&client.chat.build, PAIRS))
}

fn scores(options: &Options) -> Shelf {
    Shelf::new(options.folder.as_deref(), "model-checks-v1")
}

fn needed(pairs: usize) -> usize {
    (0..=pairs).take_while(|&right| chance_of_at_least(right, pairs) >= SIGNIFICANCE).count()
}

/// The tail of the binomial distribution.
fn chance_of_at_least(right: usize, pairs: usize) -> f64 {
    let ways = |k: usize| (0..k).map(|i| (pairs - i) as f64 / (i + 1) as f64).product::<f64>();
    (right..=pairs).map(|k| ways(k) * LUCK.powi(k as i32) * (1.0 - LUCK).powi((pairs - k) as i32)).sum::<f64>().min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_differ_by_their_one_edit_and_both_parse() {
        assert!(Pair::all().len() >= 30);
        for pair in Pair::all() {
            assert_eq!(pair.buggy.matches(&pair.fix[0]).count(), 1, "{}", pair.name);
            for code in [&pair.buggy, &pair.fixed()] {
                assert!(miesc_syntax::parse(&format!("contract C {{{code}}}")).errors.is_empty(), "{code}");
            }
        }
    }

    #[test]
    fn the_bar_is_where_luck_falls_below_one_in_a_hundred() {
        assert!((chance_of_at_least(2, 3) - 10.0 / 64.0).abs() < 1e-12);
        assert_eq!([needed(3), needed(4), needed(32)], [4, 4, 15]);
    }
}

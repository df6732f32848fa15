//! The question whether a claim is true of some code. `model-check` measures how well a model answers it.

use serde::Deserialize;

use crate::client::Shape;
use crate::prompt::{Prompt, Question, SENTENCE};

/// The reason is asked for only because it makes for a better verdict.
#[derive(Deserialize)]
pub(crate) struct Ruling {
    pub holds: bool,
}

pub(crate) fn challenge(code: Prompt, claim: &str) -> Question {
    code.with("claim", claim).ask(
        "Test the claim against the code. Look for a check or an order of steps that would make it false.",
        [
            ("reason", Shape::Text(SENTENCE), "one sentence"),
            ("holds", Shape::Flag, "true if the code has this bug, false if it does not"),
        ],
    )
}

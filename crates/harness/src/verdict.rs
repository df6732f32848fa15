//! What an external tool says of a test, and how an analyzer asks for that without knowing the tool.

use miesc_engine::Context;
use miesc_toolchain::{Compilers, Result};

use crate::{Move, Target};

/// The programs that build and run a harness.
pub trait Tools: Send + Sync {
    fn compilers(&self) -> &Compilers;

    /// Runs the tests of `harness` on symbolic inputs. There is no verdict if no tool for that is installed, or if its
    /// time runs out.
    fn run_symbolically(&self, cx: &Context, target: &Target, harness: &str) -> Result<Vec<Verdict>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Without its parameters.
    pub test: String,
    pub result: TestResult,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestResult {
    /// With the bounds within which it held.
    Held(String),
    Failed {
        reason: String,
        calls: Vec<Move>,
    },
    Undecided(String),
}

impl Verdict {
    pub fn new(signature: &str, result: TestResult) -> Self {
        Self { test: signature.split('(').next().unwrap_or_default().to_owned(), result }
    }
}

//! The analyzers that ask a language model on the user's own machine. The model proposes, and our facts and our EVM decide.
//!
//! 1. `client` vets the server and gets answers of a known form.
//! 2. `topic` ranks the functions, and `brief` fits each, with what it uses, into the model's context.
//! 3. `session` puts an analyzer's questions, and accounts for every claim and for all that went unanswered.

mod analyzer;
mod audit;
mod brief;
pub mod check;
mod client;
mod critic;
mod exercises;
mod logic;
mod pace;
mod prompt;
mod properties;
mod rag;
mod session;
mod shelf;
mod topic;

use std::path::PathBuf;
use std::str::FromStr;

pub use analyzer::Assistant;
pub use client::{Address, DEFAULT_EMBEDDING_MODEL, DEFAULT_MODEL};
pub use logic::checks as logic_checks;
pub use properties::{CHECK as PROPERTY_CHECK, Inventor};
pub use rag::KnowledgeError;

/// `None` is where the user is silent.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub model: Option<String>,
    pub embedding_model: Option<String>,
    /// Failing this, `OLLAMA_HOST`, and then Ollama's usual port.
    pub server: Option<Server>,
    /// In tokens.
    pub context: Option<usize>,
    /// How many functions each analyzer asks about.
    pub functions: Option<usize>,
    /// Folders of the user's documents.
    pub knowledge: Vec<PathBuf>,
    /// The user's, which the project's tests are loaded with too.
    pub remaps: Vec<String>,
    /// Whether source may go to a server that is not on loopback.
    pub allow_remote: bool,
    pub offline: bool,
    /// Whether generated properties go without Halmos, even if it is installed.
    pub skip_halmos: bool,
    /// Where answers and the scores of `model-check` are kept.
    pub folder: Option<PathBuf>,
    pub no_cache: bool,
}

#[derive(Clone, Debug)]
pub enum Server {
    /// No server is to be looked for.
    None,
    At(Address),
}

impl FromStr for Server {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "none" { Ok(Self::None) } else { text.parse().map(Self::At) }
    }
}

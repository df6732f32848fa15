//! The settings of the language model.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use miesc_ai::{DEFAULT_EMBEDDING_MODEL, DEFAULT_MODEL, Server};

use super::Settings;

pub const MODEL_HEADING: &str = "Language model";

#[derive(Args, Clone, Default)]
#[command(next_help_heading = MODEL_HEADING)]
pub struct ModelSettings {
    #[command(flatten)]
    pub choice: ModelChoice,
    #[arg(long, env = "MIESC_EMBEDDING_MODEL", value_name = "NAME")]
    #[arg(help = format!("The model that helps to retrieve texts [default: {DEFAULT_EMBEDDING_MODEL}]"))]
    pub embedding_model: Option<String>,
    /// Have each analyzer ask about the N riskiest functions [default: 40]
    #[arg(long, env = "MIESC_MODEL_FUNCTIONS", value_name = "N")]
    pub model_functions: Option<NonZeroUsize>,
    /// A folder of documents to hold the code against, such as a specification; may be repeated
    #[arg(long, env = "MIESC_KNOWLEDGE", value_name = "DIR")]
    pub knowledge: Vec<PathBuf>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = MODEL_HEADING)]
pub struct ModelChoice {
    #[arg(long, env = "MIESC_MODEL", value_name = "NAME", help = format!("The model to ask [default: {DEFAULT_MODEL}]"))]
    pub model: Option<String>,
    /// Ollama or an OpenAI-compatible server [default: OLLAMA_HOST, else http://127.0.0.1:11434]
    #[arg(long, env = "MIESC_MODEL_URL", value_name = "URL|none")]
    pub model_url: Option<Server>,
    /// The most tokens of a question and its answer, within the model's own limit [default: 16384]
    #[arg(long, env = "MIESC_MODEL_CONTEXT", value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(2048..))]
    pub model_context: Option<u32>,
}

impl ModelSettings {
    pub(super) fn or(self, weaker: Self) -> Self {
        Self {
            choice: self.choice.or(weaker.choice),
            embedding_model: self.embedding_model.or(weaker.embedding_model),
            model_functions: self.model_functions.or(weaker.model_functions),
            knowledge: if self.knowledge.is_empty() { weaker.knowledge } else { self.knowledge },
        }
    }
}

impl ModelChoice {
    pub fn or(self, weaker: Self) -> Self {
        Self {
            model: self.model.or(weaker.model),
            model_url: self.model_url.or(weaker.model_url),
            model_context: self.model_context.or(weaker.model_context),
        }
    }
}

impl Settings {
    pub(crate) fn model_options(&self) -> miesc_ai::Options {
        let ModelSettings { choice, embedding_model, model_functions, knowledge } = &self.audit.model;
        miesc_ai::Options {
            model: choice.model.clone(),
            embedding_model: embedding_model.clone(),
            server: choice.model_url.clone(),
            context: choice.model_context.map(|tokens| tokens as usize),
            functions: model_functions.map(NonZeroUsize::get),
            knowledge: knowledge.clone(),
            remaps: self.scan.remap.clone(),
            allow_remote: self.audit.allow_remote.iter().any(|name| name == "model"),
            offline: self.scan.offline == Some(true),
            skip_halmos: self.audit.skip.iter().any(|name| name == "halmos"),
            folder: super::cache_folder(),
            no_cache: self.scan.no_cache == Some(true),
        }
    }
}

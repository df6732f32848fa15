//! A model on a server that was vetted before any source is sent, and answers of a known form.

mod address;
mod http;
mod ollama;
mod openai;
mod shape;
mod turns;

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use miesc_toolchain::Stop;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::address::Address;
use self::http::Http;
use self::ollama::Ollama;
pub(crate) use self::shape::Shape;
use self::turns::Turns;
use crate::prompt::{self, Question};
use crate::shelf::Shelf;
use crate::{Options, Server};

pub const DEFAULT_MODEL: &str = "qwen3-coder:30b";
pub const DEFAULT_EMBEDDING_MODEL: &str = "nomic-embed-text";
/// A model's own limit may take more memory than its weights.
const DEFAULT_CONTEXT: usize = 16_384;
/// For a server that does not tell.
const ASSUMED_CONTEXT: usize = 4_096;
const ATTEMPTS: u32 = 3;
const PAUSE_WHEN_BUSY: Duration = Duration::from_secs(1);
const EMBEDDING_BATCH: usize = 16;

/// Why there is no model to ask.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}; {remedy}")]
pub struct Missing {
    pub reason: String,
    pub remedy: String,
}

impl Missing {
    fn new(reason: impl Display, remedy: impl Display) -> Self {
        Self { reason: reason.to_string(), remedy: remedy.to_string() }
    }

    fn server(reason: impl Display) -> Self {
        Self::new(reason, format!("install and start Ollama, then run `ollama pull {DEFAULT_MODEL}`"))
    }

    fn cloud(name: &str, purpose: Purpose) -> Self {
        Self::new(
            format!("`{name}` runs in Ollama's cloud, where no source is ever sent"),
            format!("name a local model with {}", purpose.flag()),
        )
    }
}

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("interrupted")]
    Stopped,
    /// The server or a compiler broke, so no later question would fare better.
    #[error("{0}")]
    Fatal(String),
    #[error("the model server stays busy")]
    Busy,
    #[error("it does not fit the model's context; raise --model-context, or use a model with a larger one")]
    TooLong,
    #[error("the model's answer was cut short, {ATTEMPTS} times")]
    Cut,
    #[error("the model gave no valid answer in {ATTEMPTS} attempts: {0}")]
    Invalid(String),
}

#[derive(Clone, Copy)]
enum Purpose {
    Chat,
    Embedding,
}

impl Purpose {
    fn default_model(self) -> &'static str {
        match self {
            Self::Chat => DEFAULT_MODEL,
            Self::Embedding => DEFAULT_EMBEDDING_MODEL,
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Chat => "--model",
            Self::Embedding => "--embedding-model",
        }
    }
}

/// One make of server.
trait Api: Send + Sync {
    fn find(&self, name: Option<&str>, purpose: Purpose) -> Result<Served, Missing>;

    fn advice(&self) -> Option<&'static str> {
        None
    }

    fn complete(&self, request: &Request, stop: Stop) -> Result<Completion, Fault>;

    /// A list with a vector for each text.
    fn embed(&self, model: &str, texts: &[&str], stop: Stop) -> Result<Value, Fault>;
}

pub(crate) struct Served {
    pub name: String,
    /// What requests call it.
    id: String,
    /// Changes when other weights come under the name.
    pub build: String,
    /// The most tokens that it takes.
    context: Option<usize>,
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    system: &'a str,
    prompt: String,
    shape: &'a Shape,
    seed: u32,
    context: usize,
    most_tokens: usize,
}

impl Request<'_> {
    fn messages(&self) -> Value {
        json!([{ "role": "system", "content": self.system }, { "role": "user", "content": self.prompt }])
    }
}

struct Completion {
    text: String,
    is_cut: bool,
    tokens_read: u64,
    tokens_written: u64,
}

impl Completion {
    fn of(message: &Value, end: &Value, read: &Value, written: &Value) -> Self {
        Self {
            text: message["content"].as_str().unwrap_or_default().to_owned(),
            // A reply that is no completion at all is invalid, and not cut.
            is_cut: message.is_object() && end != "stop",
            tokens_read: read.as_u64().unwrap_or_default(),
            tokens_written: written.as_u64().unwrap_or_default(),
        }
    }
}

pub(crate) struct Client {
    api: Box<dyn Api>,
    pub address: Address,
    pub chat: Served,
    pub embedder: Result<Served, Missing>,
    /// In tokens, for a question and its answer together.
    pub context: usize,
    pub advice: Option<&'static str>,
    pub turns: Turns,
    pub tokens_read: AtomicU64,
    pub tokens_written: AtomicU64,
    answers: Shelf,
    vectors: Shelf,
}

impl Client {
    pub(crate) fn connect(options: &Options) -> Result<Self, Missing> {
        let address = permitted_address(options)?;
        let refuse_cloud = |name: Option<&str>, purpose| match name {
            Some(name) if ollama::is_cloud_name(name) => Err(Missing::cloud(name, purpose)),
            _ => Ok(()),
        };
        let (model, embedding_model) = (options.model.as_deref(), options.embedding_model.as_deref());
        refuse_cloud(model, Purpose::Chat)?;
        refuse_cloud(embedding_model, Purpose::Embedding)?;

        let http = Http::new(address.clone());
        let api: Box<dyn Api> = match Ollama::recognise(&http)? {
            Some(ollama) => Box::new(ollama),
            None => Box::new(openai::Compatible(http)),
        };
        let chat = api.find(model, Purpose::Chat)?;
        refuse_cloud(Some(&chat.name), Purpose::Chat)?;
        let context = match (options.context, chat.context) {
            (wanted, Some(limit)) => wanted.unwrap_or(DEFAULT_CONTEXT).min(limit),
            (wanted, None) => wanted.unwrap_or(ASSUMED_CONTEXT),
        };
        let cache = options.folder.as_deref().filter(|_| !options.no_cache);
        Ok(Self {
            embedder: api.find(embedding_model, Purpose::Embedding),
            advice: api.advice(),
            answers: Shelf::new(cache, "answers-v1"),
            vectors: Shelf::new(cache, "embeddings-v1"),
            turns: Turns::default(),
            tokens_read: AtomicU64::default(),
            tokens_written: AtomicU64::default(),
            api,
            address,
            chat,
            context,
        })
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, question: &Question, seed: u64, stop: Stop) -> Result<T, Fault> {
        let key = (&self.chat.build, prompt::SYSTEM, &question.text, &question.shape, seed);
        let known = self.answers.get(&key).filter(|answer| question.shape.check(answer, "it").is_ok());
        let answer = match known {
            Some(answer) => answer,
            // A cache that cannot be written only costs time.
            None => self.insist(question, seed, stop).inspect(|answer| drop(self.answers.put(&key, answer)))?,
        };
        serde_json::from_value(answer).map_err(|error| Fault::Invalid(error.to_string()))
    }

    /// At temperature 0 the same request gives the same answer, so each attempt says what was wrong with the last.
    fn insist(&self, Question { text, shape }: &Question, seed: u64, stop: Stop) -> Result<Value, Fault> {
        let room = self.context.saturating_sub(prompt::tokens(prompt::SYSTEM) + prompt::tokens(text));
        let mut request = Request {
            model: &self.chat.id,
            system: prompt::SYSTEM,
            prompt: text.clone(),
            shape,
            // Servers take 32 bits, and read a negative seed as none.
            seed: (seed % (1 << 31)) as u32,
            context: self.context,
            most_tokens: shape.longest().min(room),
        };
        if room < shape.longest() / 2 {
            return Err(Fault::TooLong);
        }
        let mut fault = Fault::Busy;
        for _ in 0..ATTEMPTS {
            fault = match self.attempt(&request, stop) {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            tracing::info!("a question got no usable answer, since {fault}");
            match &fault {
                Fault::Busy => std::thread::sleep(PAUSE_WHEN_BUSY),
                Fault::Cut => request.prompt += "\nYour last answer was too long. Be brief.",
                Fault::Invalid(flaw) => request.prompt += &format!("\nIn your last answer, {flaw}. Correct that."),
                Fault::Stopped | Fault::Fatal(_) | Fault::TooLong => break,
            }
        }
        Err(fault)
    }

    fn attempt(&self, request: &Request, stop: Stop) -> Result<Value, Fault> {
        let completion = self.api.complete(request, stop)?;
        self.tokens_read.fetch_add(completion.tokens_read, Ordering::Relaxed);
        self.tokens_written.fetch_add(completion.tokens_written, Ordering::Relaxed);
        if completion.is_cut {
            return Err(Fault::Cut);
        }
        let answer = serde_json::from_str(&completion.text).unwrap_or_default();
        request.shape.check(&answer, "the text").map_err(Fault::Invalid)?;
        Ok(answer)
    }

    pub(crate) fn embed(&self, embedder: &Served, texts: &[&str], stop: Stop) -> Result<Vec<Vec<f32>>, Fault> {
        let mut vectors: Vec<_> = texts.iter().map(|text| self.vectors.get(&(&embedder.build, text))).collect();
        let unknown: Vec<_> = (0..texts.len()).filter(|&index| vectors[index].is_none()).collect();
        for batch in unknown.chunks(EMBEDDING_BATCH) {
            let input: Vec<_> = batch.iter().map(|&index| texts[index]).collect();
            let made = serde_json::from_value::<Vec<Vec<f32>>>(self.api.embed(&embedder.id, &input, stop)?).ok();
            let made = made.filter(|made| made.len() == batch.len());
            let made = made.ok_or_else(|| Fault::Fatal("the server gave no vector for each text".to_owned()))?;
            for (&index, vector) in batch.iter().zip(made) {
                drop(self.vectors.put(&(&embedder.build, texts[index]), &vector));
                vectors[index] = Some(vector);
            }
        }
        Ok(vectors.into_iter().flatten().collect())
    }
}

fn permitted_address(options: &Options) -> Result<Address, Missing> {
    let address = match &options.server {
        Some(Server::None) => return Err(Missing::new("--model-url is `none`", "name a server to use a model")),
        Some(Server::At(address)) => address.clone(),
        None => std::env::var("OLLAMA_HOST").unwrap_or_default().parse().map_err(|expected| {
            Missing::new(format!("OLLAMA_HOST cannot be read: {expected}"), "correct it, or pass --model-url")
        })?,
    };
    let remedy = match options {
        _ if address.is_loopback() => return Ok(address),
        Options { offline: true, .. } => "--offline forbids the network",
        Options { allow_remote: false, .. } => "to send it your source, pass --allow-remote model",
        _ => return Ok(address),
    };
    Err(Missing::new(format!("the model server {address} is not a loopback address"), remedy))
}

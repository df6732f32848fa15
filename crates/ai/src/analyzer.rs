//! What the four analyzers share: one model, and the way that they meet the engine.

use std::sync::{Arc, OnceLock};

use miesc_engine::{Analyzer, Availability, Context, Cost, Error, Info, Layer, Technique, Yield};
use miesc_harness::Tools;

use crate::client::{Client, Missing};
use crate::rag::{self, Documents, KnowledgeError};
use crate::session::Session;
use crate::{Options, Server, audit, logic, properties};

pub struct Assistant {
    pub(crate) options: Options,
    pub(crate) tools: Arc<dyn Tools>,
    pub(crate) documents: Documents,
    client: OnceLock<Result<Client, Missing>>,
}

impl Assistant {
    /// Reads the user's documents. The server is not asked until an analyzer needs it.
    pub fn new(options: Options, tools: Arc<impl Tools + 'static>) -> Result<Self, KnowledgeError> {
        Ok(Self { documents: Documents::read(&options.knowledge)?, options, tools, client: OnceLock::new() })
    }

    pub fn analyzers(self) -> impl Iterator<Item = Arc<dyn Analyzer>> {
        let assistant = Arc::new(self);
        let methods: [(_, _, Method); 4] = [
            ("ai-properties", Layer::Property, properties::analyze),
            ("ai-logic", Layer::Review, logic::analyze),
            ("ai-rag", Layer::Review, rag::analyze),
            ("ai-audit", Layer::Review, audit::analyze),
        ];
        methods.into_iter().map(move |(name, layer, method)| {
            let info = Info::built_in(name, layer, Technique::Model, Cost::Minutes).yielding(Yield::Low);
            Arc::new(ModelAnalyzer { info, method, assistant: Arc::clone(&assistant) }) as _
        })
    }

    pub(crate) fn client(&self) -> Result<&Client, &Missing> {
        let connect = || Client::connect(&self.options).inspect_err(|missing| tracing::info!("no model: {missing}"));
        self.client.get_or_init(connect).as_ref()
    }

    /// Whether the user named a model, its server or documents for it, and so counts on it.
    pub(crate) fn is_configured(&self) -> bool {
        match self.options.server {
            Some(Server::None) => false,
            Some(Server::At(_)) => true,
            None => self.options.model.is_some() || !self.options.knowledge.is_empty(),
        }
    }
}

type Method = fn(&Session) -> Result<(), Error>;

/// It has no cache key, since the cache of answers also serves a run that was cut short, or whose code has changed.
struct ModelAnalyzer {
    info: Info,
    method: Method,
    assistant: Arc<Assistant>,
}

impl Analyzer for ModelAnalyzer {
    fn info(&self) -> Info {
        self.info
    }

    fn is_configured(&self) -> bool {
        self.assistant.is_configured()
    }

    fn availability(&self) -> Availability {
        match self.assistant.client() {
            Ok(_) => Availability::Ready { version: env!("CARGO_PKG_VERSION").to_owned() },
            Err(Missing { reason, remedy }) => Availability::Missing { reason: reason.clone(), remedy: remedy.clone() },
        }
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let client = self.assistant.client().map_err(|missing| Error::NotApplicable(missing.to_string()))?;
        let session = Session::new(&self.assistant, client, cx);
        let outcome = (self.method)(&session);
        session.finish(outcome)
    }
}

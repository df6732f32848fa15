//! Requests to the model server, and to nothing else: no proxy and no redirect.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use miesc_toolchain::Stop;
use serde::Serialize;
use serde_json::Value;
use ureq::Agent;

use super::{Address, Fault};

/// For what a server knows without running a model.
const LOOK_UP: Duration = Duration::from_secs(10);
const ANSWER: Duration = Duration::from_mins(15);
const LARGEST_REPLY: u64 = 32 << 20;
const LONGEST_COMPLAINT: usize = 300;
pub(super) const POLL: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct Http {
    agent: Agent,
    pub address: Address,
}

pub(super) struct Reply {
    pub status: u16,
    /// Null unless it is JSON.
    pub body: Value,
}

impl Http {
    pub(super) fn new(address: Address) -> Self {
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        // A server may close a connection that idles while a property is fuzzed.
        Self { agent: config.max_idle_connections(0).build().new_agent(), address }
    }

    pub(super) fn look_up(&self, path: &str, body: Option<&Value>) -> Result<Reply, String> {
        self.send(path, body.map(Value::to_string), LOOK_UP)
    }

    /// Waits on a thread of its own, so that a slow model cannot delay a stop.
    pub(super) fn run(&self, path: &'static str, body: &impl Serialize, stop: Stop) -> Result<Value, Fault> {
        let (http, body) = (self.clone(), serde_json::to_string(body).expect("every key is a string"));
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(http.send(path, Some(body), ANSWER)));
        while !stop() {
            if let Ok(reply) = receiver.recv_timeout(POLL) {
                return reply.map_err(Fault::Fatal)?.into_result();
            }
        }
        Err(Fault::Stopped)
    }

    fn send(&self, path: &str, body: Option<String>, patience: Duration) -> Result<Reply, String> {
        let (address, url) = (&self.address, format!("{}{path}", self.address));
        let silent = |error| match error {
            ureq::Error::Timeout(_) => {
                format!("the model server at {address} gave no answer in {}", humantime::format_duration(patience))
            }
            ureq::Error::Io(error) => format!("no model server answers at {address}: {}", error.kind()),
            error => format!("no model server answers at {address}: {error}"),
        };
        let mut response = match body {
            None => self.agent.get(url).config().timeout_global(Some(patience)).build().call(),
            Some(body) => {
                let request = self.agent.post(url).content_type("application/json");
                request.config().timeout_global(Some(patience)).build().send(body)
            }
        }
        .map_err(silent)?;
        if response.status().is_redirection() {
            return Err(format!("the model server at {address} redirects elsewhere, and source never follows"));
        }
        let bytes = response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec().map_err(silent)?;
        Ok(Reply { status: response.status().as_u16(), body: serde_json::from_slice(&bytes).unwrap_or_default() })
    }
}

impl Reply {
    pub(super) fn into_result(self) -> Result<Value, Fault> {
        let Self { status, body } = self;
        let error = &body["error"];
        let complaint = error.as_str().or(error["message"].as_str()).or(body["message"].as_str()).unwrap_or_default();
        let complaint: String = complaint.chars().take(LONGEST_COMPLAINT).collect();
        match status {
            200 => Ok(body),
            400 if complaint.contains("context") => Err(Fault::TooLong),
            429 | 503 => Err(Fault::Busy),
            _ => Err(Fault::Fatal(format!("the model server answered {status} {complaint}").trim_end().to_owned())),
        }
    }
}

//! Ollama's own API, which unlike its `/v1` routes can forbid cutting a prompt, and tells cloud models from local ones.

use miesc_toolchain::Stop;
use semver::Version;
use serde::Serialize;
use serde_json::{Value, json};

use super::http::Http;
use super::{Api, Completion, Fault, Missing, Purpose, Request, Served, Shape};

/// Before it, a long prompt is cut whatever the request says.
const OLDEST: Version = Version::new(0, 12, 6);
/// From it on, the server itself refuses to forward a name that ends in `:local`.
const KNOWS_LOCAL: Version = Version::new(0, 18, 0);

pub(super) struct Ollama {
    http: Http,
    version: Version,
}

impl Ollama {
    /// `None` if the server is of another make.
    pub(super) fn recognise(http: &Http) -> Result<Option<Self>, Missing> {
        let reply = http.look_up("/api/version", None).map_err(Missing::server)?;
        if reply.status == 404 {
            return Ok(None);
        }
        let body = reply.into_result().map_err(Missing::server)?;
        let Some(version) = body["version"].as_str() else { return Ok(None) };
        match Version::parse(version) {
            Ok(version) if version >= OLDEST => Ok(Some(Self { http: http.clone(), version })),
            _ => Err(Missing::new(
                format!("Ollama {version} cuts long prompts without saying so"),
                format!("update it to {OLDEST} or later"),
            )),
        }
    }

    fn look_up(&self, path: &str, body: Option<&Value>) -> Result<Value, Missing> {
        self.http.look_up(path, body).map_err(Missing::server)?.into_result().map_err(Missing::server)
    }
}

/// Ollama forwards such a name to its makers' service, even if no such model is installed.
pub(super) fn is_cloud_name(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    name.split(':').skip(1).any(|tag| tag == "cloud" || tag.ends_with("-cloud"))
}

fn is_forwarded(model: &Value) -> bool {
    ["remote_host", "remote_model"].iter().any(|key| model[key].as_str().is_some_and(|it| !it.is_empty()))
}

impl Api for Ollama {
    fn find(&self, name: Option<&str>, purpose: Purpose) -> Result<Served, Missing> {
        let name = name.unwrap_or(purpose.default_model());
        let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
        let tagged = if has_tag { name.to_owned() } else { format!("{name}:latest") };
        let tags = self.look_up("/api/tags", None)?;
        let mut installed = tags["models"].as_array().into_iter().flatten();
        let listed = installed.find(|model| model["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(&tagged)));
        let listed = listed.ok_or_else(|| {
            let remedy = format!("run `ollama pull {name}`, or name another with {}", purpose.flag());
            Missing::new(format!("Ollama has no model `{name}`"), remedy)
        })?;
        if is_forwarded(listed) {
            return Err(Missing::cloud(name, purpose));
        }
        let id = if self.version >= KNOWS_LOCAL { format!("{tagged}:local") } else { tagged };
        let shown = self.look_up("/api/show", Some(&json!({ "model": id })))?;
        let (capability, kind) = match purpose {
            Purpose::Chat => ("completion", "a chat"),
            Purpose::Embedding => ("embedding", "an embedding"),
        };
        if !shown["capabilities"].as_array().is_some_and(|all| all.contains(&json!(capability))) {
            return Err(Missing::new(
                format!("`{name}` is not {kind} model"),
                format!("name one with {}", purpose.flag()),
            ));
        }
        let info = &shown["model_info"];
        let architecture = info["general.architecture"].as_str().unwrap_or_default();
        let context = info[format!("{architecture}.context_length")].as_u64().map(|tokens| tokens as usize);
        Ok(Served { name: name.to_owned(), id, build: listed["digest"].as_str().unwrap_or(name).to_owned(), context })
    }

    fn advice(&self) -> Option<&'static str> {
        let status = self.look_up("/api/status", None).ok()?;
        (status["cloud"]["disabled"] == false)
            .then_some("Ollama's cloud is on; MIESC does not use it, and OLLAMA_NO_CLOUD=1 for the server turns it off")
    }

    fn complete(&self, request: &Request, stop: Stop) -> Result<Completion, Fault> {
        #[derive(Serialize)]
        struct Body<'a> {
            format: &'a Shape,
            #[serde(flatten)]
            rest: Value,
        }
        let Request { model, seed, context, most_tokens, .. } = request;
        let rest = json!({
            "model": model, "messages": request.messages(), "stream": false, "think": false,
            "truncate": false, "shift": false,
            "options": { "temperature": 0, "seed": seed, "num_ctx": context, "num_predict": most_tokens },
        });
        let reply = self.http.run("/api/chat", &Body { format: request.shape, rest }, stop)?;
        Ok(Completion::of(&reply["message"], &reply["done_reason"], &reply["prompt_eval_count"], &reply["eval_count"]))
    }

    fn embed(&self, model: &str, texts: &[&str], stop: Stop) -> Result<Value, Fault> {
        let reply = self.http.run("/api/embed", &json!({ "model": model, "input": texts, "truncate": false }), stop)?;
        Ok(reply["embeddings"].clone())
    }
}

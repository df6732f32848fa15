//! The API that llama.cpp's server and its peers have in common with OpenAI's.

use miesc_toolchain::Stop;
use serde::Serialize;
use serde_json::{Value, json};

use super::http::Http;
use super::{Api, Completion, Fault, Missing, Purpose, Request, Served, Shape};

pub(super) struct Compatible(pub Http);

impl Api for Compatible {
    fn find(&self, name: Option<&str>, purpose: Purpose) -> Result<Served, Missing> {
        let reply = self.0.look_up("/v1/models", None).map_err(Missing::server)?;
        let body = reply.into_result().map_err(Missing::server)?;
        let models = body["data"].as_array().map_or(&[][..], Vec::as_slice);
        let model = match (name, models, purpose) {
            (None, [only], Purpose::Chat) => Some(only),
            _ => models.iter().find(|model| name.is_some_and(|name| model["id"] == name)),
        };
        let Some((model, id)) = model.and_then(|model| Some((model, model["id"].as_str()?))) else {
            let served: Vec<_> = models.iter().filter_map(|model| model["id"].as_str()).collect();
            let reason = match name {
                Some(name) => format!("the server has no model `{name}`, only: {}", served.join(", ")),
                None => format!("no model is named, and the server has: {}", served.join(", ")),
            };
            return Err(Missing::new(reason, format!("name one with {}", purpose.flag())));
        };
        // llama.cpp gives the context that it was started with here, and vLLM in the list.
        let props = self.0.look_up("/props", None).map(|reply| reply.body).unwrap_or_default();
        let context = props["default_generation_settings"]["n_ctx"].as_u64().or(model["max_model_len"].as_u64());
        Ok(Served {
            name: id.to_owned(),
            id: id.to_owned(),
            build: json!([id, model["meta"], props["model_path"]]).to_string(),
            context: context.filter(|&tokens| tokens > 0).map(|tokens| tokens as usize),
        })
    }

    fn complete(&self, request: &Request, stop: Stop) -> Result<Completion, Fault> {
        #[derive(Serialize)]
        struct Body<'a> {
            response_format: Format<'a>,
            #[serde(flatten)]
            rest: Value,
        }
        #[derive(Serialize)]
        #[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
        enum Format<'a> {
            JsonSchema { name: &'a str, strict: bool, schema: &'a Shape },
        }
        let Request { model, seed, most_tokens, shape, .. } = request;
        let response_format = Format::JsonSchema { name: "answer", strict: true, schema: shape };
        let rest = json!({
            "model": model, "messages": request.messages(), "temperature": 0, "seed": seed, "max_tokens": most_tokens,
            "chat_template_kwargs": { "enable_thinking": false },
        });
        let reply = self.0.run("/v1/chat/completions", &Body { response_format, rest }, stop)?;
        let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
        let (read, written) = (&usage["prompt_tokens"], &usage["completion_tokens"]);
        Ok(Completion::of(&choice["message"], &choice["finish_reason"], read, written))
    }

    fn embed(&self, model: &str, texts: &[&str], stop: Stop) -> Result<Value, Fault> {
        let reply = self.0.run("/v1/embeddings", &json!({ "model": model, "input": texts }), stop)?;
        let mut rows: Vec<_> = reply["data"].as_array().into_iter().flatten().collect();
        rows.sort_by_key(|row| row["index"].as_u64());
        Ok(rows.into_iter().map(|row| row["embedding"].clone()).collect())
    }
}

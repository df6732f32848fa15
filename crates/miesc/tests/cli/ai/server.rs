//! A loopback server that records every request, and answers by a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::{items, text};

#[derive(Clone)]
pub(super) struct Request {
    pub path: String,
    pub body: String,
}

pub(super) enum Reply {
    Json(u16, Value),
    Redirect(String),
    HangUp,
}

pub(super) struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// What a model is asked.
pub(super) struct Question {
    pub prompt: String,
    pub schema: Value,
}

impl Server {
    pub(super) fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (script, requests) = (Arc::new(script), Arc::clone(&server.requests));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (script, requests) = (Arc::clone(&script), Arc::clone(&requests));
                thread::spawn(move || {
                    let request = read(&stream);
                    requests.lock().unwrap().push(request.clone());
                    write(stream, script(&request));
                });
            }
        });
        server
    }

    /// Speaks Ollama's API, with `model` for a model.
    pub(super) fn with_model(model: impl Fn(&Question) -> Value + Send + Sync + 'static) -> Self {
        Self::start(move |request| {
            request.question().map_or_else(|| about(request), |it| said(&model(&it).to_string(), "stop"))
        })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub(super) fn questions(&self) -> Vec<Question> {
        self.requests().iter().filter_map(Request::question).collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    Request { path: head[0].split(' ').nth(1).unwrap().to_owned(), body }
}

fn write(mut stream: TcpStream, reply: Reply) {
    let (status, header, body) = match reply {
        Reply::Json(status, body) => (status, "content-type: application/json".to_owned(), body.to_string()),
        Reply::Redirect(url) => (307, format!("location: {url}"), String::new()),
        Reply::HangUp => return,
    };
    let _ = write!(stream, "HTTP/1.1 {status} X\r\n{header}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
}

impl Request {
    pub(super) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    pub(super) fn question(&self) -> Option<Question> {
        let body = self.json();
        let schema = body.get("format").or(body.pointer("/response_format/json_schema/schema"))?.clone();
        Some(Question { prompt: text(&body["messages"][1]["content"]).to_owned(), schema })
    }
}

impl Question {
    pub(super) fn asks(&self, field: &str) -> bool {
        self.schema["properties"].get(field).is_some()
    }

    /// The last data under this tag.
    pub(super) fn data(&self, tag: &str) -> &str {
        let rest = self.prompt.rsplit_once(&format!("<{tag}>\n")).unwrap_or_default().1;
        rest.split_once(&format!("\n</{tag}>")).unwrap_or_default().0
    }

    /// Every flag is `flag`, lists are full or empty by it, and `words` gives the text of each field.
    pub(super) fn answer(&self, flag: bool, words: &dyn Fn(&str) -> String) -> Value {
        fn fill(schema: &Value, name: &str, flag: bool, words: &dyn Fn(&str) -> String) -> Value {
            match text(&schema["type"]) {
                "boolean" => flag.into(),
                "array" => flag.then(|| fill(&schema["items"], name, flag, words)).into_iter().collect(),
                "object" => {
                    let fields = items(&schema["required"]).map(text);
                    fields.map(|name| (name, fill(&schema["properties"][name], name, flag, words))).collect()
                }
                _ => match (schema["enum"].as_array(), json!(words(name))) {
                    (Some(choices), wanted) if !choices.contains(&wanted) => choices[0].clone(),
                    (_, wanted) => wanted,
                },
            }
        }
        fill(&self.schema, "", flag, words)
    }
}

pub(super) fn said(content: &str, end: &str) -> Reply {
    let message = json!({ "role": "assistant", "content": content });
    Reply::Json(200, json!({ "message": message, "done_reason": end, "prompt_eval_count": 9, "eval_count": 2 }))
}

/// All but chat. `far` is an alias of a cloud model, and `embed` knows only whether a text is about charges.
pub(super) fn about(request: &Request) -> Reply {
    let body = request.json();
    let answer = match request.path.as_str() {
        "/api/version" => json!({ "version": "0.24.0" }),
        "/api/tags" => json!({ "models": [
            { "name": "near:latest", "digest": "1" },
            { "name": "embed:latest", "digest": "2" },
            { "name": "wide:latest", "digest": "4" },
            { "name": "far:latest", "digest": "3", "remote_model": "big", "remote_host": "http://127.0.0.1:1" },
        ] }),
        "/api/show" => json!({
            "capabilities": [if text(&body["model"]).starts_with("embed") { "embedding" } else { "completion" }],
            "model_info": { "general.architecture": "llama", "llama.context_length": if body["model"] == "wide:latest" { 16384 } else { 4096 } },
        }),
        "/api/embed" => {
            let is_about_charges = |input: &Value| ["fee", "levy"].iter().any(|word| text(input).contains(word));
            let vector = |input| if is_about_charges(input) { [1, 0] } else { [0, 1] };
            json!({ "embeddings": items(&body["input"]).map(vector).collect::<Vec<_>>() })
        }
        _ => return Reply::Json(404, json!({ "error": "not found" })),
    };
    Reply::Json(200, answer)
}

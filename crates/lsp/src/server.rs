//! The conversation with the editor.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use crossbeam_channel::{Receiver, Sender, at, never, select, unbounded};
use itertools::Itertools;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::{self as lsp, Diagnostic, MessageType, Uri};
use miesc_engine::Cancellation;
use miesc_findings::Severity;
use miesc_project::File;
use miesc_syntax::{Loc, Span};
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use crate::diagnostics::{Pages, Publisher, shown};
use crate::documents::{Documents, Root};
use crate::guide::{self, Guide};
use crate::lines::Lines;
use crate::scan::{self, Job, News, Scan};
use crate::{actions, uri};

const USUAL_PAUSE_MS: u64 = 200;
const MAX_PAUSE_MS: u64 = 60_000;
const WATCHED: &str = "**/{*.sol,miesc.toml,miesc-policies.toml,miesc-triage.jsonl,foundry.toml,remappings.txt}";

/// The editor's `initializationOptions`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    pause_ms: Option<u64>,
    min_severity: Option<String>,
}

/// What is known of one root.
#[derive(Default)]
struct Results {
    /// The generation that they are complete for.
    generation: u64,
    scan: Option<Arc<Scan>>,
    guide: Guide,
    /// By URI, as they were last sent.
    published: BTreeMap<String, Vec<Diagnostic>>,
    /// The last that the user was told of, so that they are not told at every key.
    trouble: String,
}

pub(crate) struct Server<'c> {
    connection: &'c Connection,
    pause: Duration,
    min_severity: Option<Severity>,
    pages: Pages,
    documents: Documents,
    results: BTreeMap<Root, Results>,
    generation: u64,
    /// When the next scan starts, if anything has changed.
    due: Option<Instant>,
    running: Cancellation,
    jobs: Sender<Job>,
    news: Receiver<(u64, Root, News)>,
    /// The requests that wait for a scan of the text that they are about.
    waiting: Vec<Request>,
}

impl<'c> Server<'c> {
    pub(crate) fn new(connection: &'c Connection, params: &lsp::InitializeParams) -> Result<Self> {
        let ((jobs, queue), (teller, news)) = (unbounded(), unbounded());
        let thread = std::thread::Builder::new().name("scans".to_owned()).stack_size(miesc_syntax::STACK_BYTES);
        thread.spawn(move || scan::work(&queue, &teller)).context("cannot start a thread")?;
        #[expect(deprecated, reason = "editors with no workspace folders still send it")]
        let roots = params.workspace_folders.iter().flatten().map(|folder| &folder.uri).chain(&params.root_uri);
        let mut server = Self {
            connection,
            pause: Duration::from_millis(USUAL_PAUSE_MS),
            min_severity: None,
            pages: Pages::new()?,
            documents: Documents { folders: roots.filter_map(uri::real_path).collect(), ..Documents::default() },
            results: BTreeMap::new(),
            generation: 0,
            due: None,
            running: Cancellation::default(),
            jobs,
            news,
            waiting: Vec::new(),
        };
        if let Err(error) = server.configure(params.initialization_options.clone()) {
            server.show(MessageType::ERROR, &format!("the initialization options are ignored: {error}"));
        }
        let watching = params.capabilities.workspace.as_ref().and_then(|it| it.did_change_watched_files.as_ref());
        if watching.is_some_and(|it| it.dynamic_registration == Some(true)) {
            let options = json!({ "watchers": [{ "globPattern": WATCHED }] });
            let registration =
                json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options });
            let params = json!({ "registrations": [registration] });
            server.send(Request::new(RequestId::from(0), "client/registerCapability".to_owned(), params));
        }
        Ok(server)
    }

    fn configure(&mut self, options: Option<Value>) -> Result<()> {
        let Options { pause_ms, min_severity } =
            options.filter(Value::is_object).map(from_value).transpose()?.unwrap_or_default();
        let least = min_severity.filter(|name| !name.is_empty()).map(|name| name.parse());
        self.min_severity = least.transpose().map_err(anyhow::Error::msg)?;
        self.pause = Duration::from_millis(pause_ms.unwrap_or(USUAL_PAUSE_MS).min(MAX_PAUSE_MS));
        Ok(())
    }

    /// The result is whether the editor asked for the shutdown.
    pub(crate) fn run(mut self) -> Result<bool> {
        let (messages, news) = (self.connection.receiver.clone(), self.news.clone());
        let was_shut_down = loop {
            select! {
                recv(messages) -> message => match message {
                    Ok(Message::Request(request)) if self.connection.handle_shutdown(&request)? => break true,
                    Ok(Message::Request(request)) => self.waiting.push(request),
                    Ok(Message::Notification(it)) if it.method != "exit" => self.heed(it),
                    Ok(Message::Response(_)) => {}
                    _ => break false,
                },
                recv(news) -> news => self.learn(news?),
                recv(self.due.map_or_else(never, at)) -> _ => self.start_scan(),
            }
            self.answer_what_is_ready();
        };
        self.running.cancel();
        Ok(was_shut_down)
    }

    /// If the editor has left, the next read says so.
    fn send(&self, message: impl Into<Message>) {
        drop(self.connection.sender.send(message.into()));
    }

    fn show(&self, typ: MessageType, text: &str) {
        let params = lsp::ShowMessageParams { typ, message: format!("MIESC: {}", guide::plain(text)) };
        self.send(Notification::new("window/showMessage".to_owned(), params));
    }

    fn heed(&mut self, Notification { method, params }: Notification) {
        match self.apply(&method, params) {
            Ok(Some(pause)) => self.rescan_after(pause),
            Ok(None) => {}
            Err(error) => tracing::warn!(method, %error, "cannot read a notification"),
        }
    }

    /// The result is how long to wait before a new scan, if one is needed.
    fn apply(&mut self, method: &str, params: Value) -> Result<Option<Duration>> {
        match method {
            "textDocument/didOpen" => {
                let document = from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.set(document.uri, document.version, &document.text);
            }
            "textDocument/didChange" => {
                let lsp::DidChangeTextDocumentParams { text_document, mut content_changes } = from_value(params)?;
                let change =
                    content_changes.pop().filter(|it| it.range.is_none()).context("the whole text is needed")?;
                self.documents.set(text_document.uri, text_document.version, &change.text);
                return Ok(Some(self.pause));
            }
            "textDocument/didClose" => {
                self.documents
                    .open
                    .remove(from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri.as_str());
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = from_value::<lsp::DidChangeWorkspaceFoldersParams>(params)?.event;
                let removed: Vec<_> = event.removed.iter().filter_map(|it| uri::real_path(&it.uri)).collect();
                self.documents.folders.retain(|folder| !removed.contains(folder));
                self.documents.folders.extend(event.added.iter().filter_map(|it| uri::real_path(&it.uri)));
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => return Ok(Some(self.pause)),
            "$/cancelRequest" => {
                let id: RequestId = from_value(params["id"].clone())?;
                if let Some(position) = self.waiting.iter().position(|request| request.id == id) {
                    self.waiting.remove(position);
                    self.send(Response::new_err(id, ErrorCode::RequestCanceled as i32, "cancelled".to_owned()));
                }
                return Ok(None);
            }
            _ => return Ok(None),
        }
        Ok(Some(Duration::ZERO))
    }

    fn rescan_after(&mut self, pause: Duration) {
        self.running.cancel();
        self.generation += 1;
        self.due = Some(Instant::now() + pause);
    }

    fn start_scan(&mut self) {
        let roots: BTreeSet<_> = self.documents.open.values().map(|it| self.documents.root_of(it)).collect();
        let closed: Vec<_> = self.results.keys().filter(|root| !roots.contains(root)).cloned().collect();
        for root in closed {
            self.publish(&root, BTreeMap::new());
            self.results.remove(&root);
        }
        roots.iter().for_each(|root| _ = self.results.entry(root.clone()).or_default());
        (self.due, self.running) = (None, Cancellation::default());
        let (documents, cancellation) = (self.documents.clone(), self.running.clone());
        drop(self.jobs.send(Job {
            generation: self.generation,
            roots: roots.into_iter().collect(),
            documents,
            cancellation,
        }));
    }

    fn learn(&mut self, (generation, root, news): (u64, Root, News)) {
        if generation != self.generation {
            return;
        }
        let results = self.results.entry(root.clone()).or_default();
        let (diagnostics, trouble) = match news {
            News::Mapped(guide) => return (results.guide, results.generation) = (guide, generation),
            News::Scanned(scan) => {
                results.scan = Some(Arc::clone(&scan));
                (Publisher::new(&scan, &root, &self.documents).all(&self.pages, self.min_severity), trouble_of(&scan))
            }
            News::Failed(reason) => {
                (results.scan, results.generation) = (None, generation);
                (BTreeMap::new(), reason)
            }
        };
        if std::mem::replace(&mut results.trouble, trouble.clone()) != trouble && !trouble.is_empty() {
            self.show(MessageType::ERROR, &trouble);
        }
        self.publish(&root, diagnostics);
    }

    /// An open document always hears, since its version has changed. Any other hears only of a difference.
    fn publish(&mut self, root: &Root, now: BTreeMap<String, Vec<Diagnostic>>) {
        let before = self.results.get_mut(root).map(|it| std::mem::take(&mut it.published)).unwrap_or_default();
        let open = self.documents.open.iter().filter(|(_, it)| self.documents.root_of(it) == *root).map(|(uri, _)| uri);
        for uri in before.keys().chain(now.keys()).chain(open).unique() {
            let version = self.documents.open.get(uri).map(|document| document.version);
            if let Ok(parsed) = uri.parse()
                && (version.is_some() || before.get(uri) != now.get(uri))
            {
                let params =
                    lsp::PublishDiagnosticsParams::new(parsed, now.get(uri).cloned().unwrap_or_default(), version);
                self.send(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
            }
        }
        self.results.entry(root.clone()).or_default().published = now;
    }

    fn answer_what_is_ready(&mut self) {
        let is_current = self.due.is_none() && self.results.values().all(|it| it.generation == self.generation);
        // An answer may itself call for a scan, which the later requests then wait for.
        while is_current && self.due.is_none() && !self.waiting.is_empty() {
            let Request { id, method, params } = self.waiting.remove(0);
            let response = match self.answer(&method, params) {
                Ok(Some(result)) => Response::new_ok(id, result),
                Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no `{method}`")),
                Err(error) => {
                    let code = if error.is::<serde_json::Error>() {
                        ErrorCode::InvalidParams
                    } else {
                        ErrorCode::RequestFailed
                    };
                    Response::new_err(id, code as i32, format!("{error:#}"))
                }
            };
            self.send(response);
        }
    }

    /// `None` if there is no such method.
    fn answer(&mut self, method: &str, params: Value) -> Result<Option<Value>> {
        Ok(Some(match method {
            "textDocument/codeLens" => {
                let uri = from_value::<lsp::CodeLensParams>(params)?.text_document.uri;
                json!(self.known_of(&uri).map(|(_, guide, file)| guide.lenses(file)).unwrap_or_default())
            }
            "textDocument/hover" => {
                json!(self.hover(&from_value::<lsp::HoverParams>(params)?.text_document_position_params))
            }
            "textDocument/codeAction" => {
                let lsp::CodeActionParams { text_document: lsp::TextDocumentIdentifier { uri }, range, .. } =
                    from_value(params)?;
                let known = self.known_of(&uri);
                json!(
                    known
                        .map(|(scan, _, file)| actions::for_lines(scan, file, &uri, range, self.min_severity))
                        .unwrap_or_default()
                )
            }
            "workspace/executeCommand" => {
                self.execute(from_value(params)?)?;
                Value::Null
            }
            _ => return Ok(None),
        }))
    }

    fn known_of(&self, uri: &Uri) -> Option<(&Scan, &Guide, &File)> {
        let document = self.documents.open.get(uri.as_str())?;
        let results = self.results.get(&self.documents.root_of(document))?;
        let scan = results.scan.as_deref()?;
        Some((scan, &results.guide, scan.file_of(document)?))
    }

    /// The writers of the variable there, or else the page of the rule that reports the place.
    fn hover(&self, at: &lsp::TextDocumentPositionParams) -> Option<lsp::Hover> {
        let (scan, guide, file) = self.known_of(&at.text_document.uri)?;
        let offset = Lines::new(file.source.as_str()).offset(at.position);
        let place = Loc::new(file.id, Span::new(offset, offset + 1));
        let page = || {
            let (finding, _) =
                shown(scan, self.min_severity).find(|(it, _)| it.loc.is_some_and(|loc| loc.contains(place)))?;
            self.pages.markdown(finding)
        };
        let value = guide.writers_at(place).map(str::to_owned).or_else(page)?;
        let contents = lsp::HoverContents::Markup(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value });
        Some(lsp::Hover { contents, range: None })
    }

    fn execute(
        &mut self,
        lsp::ExecuteCommandParams { command, mut arguments, .. }: lsp::ExecuteCommandParams,
    ) -> Result<()> {
        let argument = arguments.pop().unwrap_or_default();
        match command.as_str() {
            guide::EXPLAIN => self.show(MessageType::INFO, &from_value::<String>(argument)?),
            actions::DECIDE => {
                let verdict: actions::Verdict = from_value(argument)?;
                let (scan, ..) = self.known_of(&verdict.uri).context("the file is not open")?;
                actions::record(scan, verdict)?;
                self.rescan_after(Duration::ZERO);
            }
            _ => bail!("there is no command `{command}`"),
        }
        Ok(())
    }
}

/// What makes a scan incomplete, and has no file to be shown in.
fn trouble_of(Scan { report, project, .. }: &Scan) -> String {
    let failed = report.analyzers.iter().filter(|run| run.status == miesc_findings::Status::Failed);
    let failed = failed.map(|run| format!("{} failed: {}", run.name, run.reason.as_deref().unwrap_or_default()));
    let unplaced = report.coverage.problems.iter().filter(|it| it.incomplete && project.file_at(&it.file).is_none());
    failed.chain(unplaced.map(miesc_render::problem_line)).join("; ")
}

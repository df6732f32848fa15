//! The language server: findings as the user types, who can call each function, and who writes each variable.
//!
//! One thread talks to the editor and keeps the open documents. After a pause in the typing it hands a second thread a
//! scan of the whole workspace, with the unsaved text in place of the files. An edit cancels that scan.

mod actions;
mod diagnostics;
mod documents;
mod guide;
mod lines;
mod proofs;
mod scan;
mod server;
mod uri;

use anyhow::{Context, Result};
use lsp_server::Connection;
use lsp_types::{
    CodeActionProviderCapability, CodeLensOptions, ExecuteCommandOptions, HoverProviderCapability, InitializeParams,
    ServerCapabilities, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde_json::json;

/// Serves one editor on standard input and output. The result is whether it asked for the shutdown.
pub fn serve() -> Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let params: InitializeParams =
        serde_json::from_value(params).context("the editor's `initialize` cannot be read")?;
    let server_info = json!({ "name": "miesc", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": server_info }))?;
    let was_shut_down = server::Server::new(&connection, &params)?.run()?;
    drop(connection);
    threads.join().context("the editor's messages cannot be read")?;
    Ok(was_shut_down)
}

/// Positions count UTF-16 units, which is the protocol's default.
fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..TextDocumentSyncOptions::default()
    };
    let commands = [actions::DECIDE, guide::EXPLAIN].map(str::to_owned).into();
    let folders = lsp_types::WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(lsp_types::OneOf::Left(true)),
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(HoverProviderCapability::Simple(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        code_action_provider: Some(CodeActionProviderCapability::Simple(true)),
        execute_command_provider: Some(ExecuteCommandOptions { commands, ..ExecuteCommandOptions::default() }),
        workspace: Some(lsp_types::WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..ServerCapabilities::default()
    }
}

//! The open documents, and what is scanned for each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::Uri;
use miesc_project::File;

use crate::uri;

/// What one scan covers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Root {
    /// A folder of the workspace, or a file that lies in none.
    Path(PathBuf),
    /// The URI of a document that has no file and lies in no folder.
    Text(String),
}

#[derive(Clone)]
pub(crate) struct Document {
    pub uri: Uri,
    pub path: Option<PathBuf>,
    pub version: i32,
    pub text: Arc<str>,
}

#[derive(Clone, Default)]
pub(crate) struct Documents {
    pub folders: Vec<PathBuf>,
    /// By URI.
    pub open: BTreeMap<String, Document>,
}

impl Documents {
    pub(crate) fn set(&mut self, uri: Uri, version: i32, text: &str) {
        // A space is as wide as a byte order mark, so columns stay true.
        let text = text.strip_prefix('\u{feff}').map_or_else(|| text.into(), |rest| format!(" {rest}").into());
        let document = Document { path: uri::real_path(&uri), uri, version, text };
        self.open.insert(document.uri.as_str().to_owned(), document);
    }

    pub(crate) fn root_of(&self, document: &Document) -> Root {
        let folder = |path: &Path| self.folders.iter().filter(|it| path.starts_with(it)).max().cloned();
        let path =
            document.path.as_deref().and_then(|path| folder(path).or_else(|| path.is_file().then(|| path.into())));
        path.map_or_else(|| Root::Text(document.uri.as_str().to_owned()), Root::Path)
    }

    /// The editor knows an open file by the URI that it gave, which may lead through a link.
    pub(crate) fn uri_of(&self, root: &Root, file: &File) -> Option<Uri> {
        match root {
            Root::Text(uri) => uri.parse().ok(),
            Root::Path(_) => {
                let path = file.disk_path.as_deref()?;
                let open = self.open.values().find(|document| document.path.as_deref() == Some(path));
                open.map(|document| document.uri.clone()).or_else(|| uri::of_path(path))
            }
        }
    }
}

//! Between paths and `file:` URIs.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// With links resolved as far as the path exists, since that is how a project knows its files.
pub(crate) fn real_path(uri: &Uri) -> Option<PathBuf> {
    let encoded = uri.as_str().strip_prefix("file://")?;
    let decoded = percent_decode_str(encoded.strip_prefix("localhost").unwrap_or(encoded)).decode_utf8().ok()?;
    let path = Path::new(if cfg!(windows) { decoded.strip_prefix('/')? } else { &decoded });
    let resolved = |existing: &Path| {
        let (real, rest) = (existing.canonicalize().ok()?, path.strip_prefix(existing).ok()?);
        Some(if rest.as_os_str().is_empty() { real } else { real.join(rest) })
    };
    path.ancestors().filter(|_| path.is_absolute()).find_map(resolved)
}

pub(crate) fn of_path(path: &Path) -> Option<Uri> {
    let path = path.to_str()?;
    let path = if cfg!(windows) {
        format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"))
    } else {
        path.to_owned()
    };
    format!("file://{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}

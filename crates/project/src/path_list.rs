//! Paths as people write them in lists, on any system.

/// The entries of a file with one on each line, less blank lines, `#` comments and quotes.
pub fn entries(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#'));
    lines.map(unquoted).filter(|entry| !entry.is_empty())
}

/// Windows adds quotes to a path that is copied, and its shell leaves single ones on an argument.
pub(crate) fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// A glob with no quotes around it, and with slashes between folders. A backslash still escapes a bracket.
pub fn glob(written: &str) -> String {
    let mut parts = unquoted(written).split('\\');
    let mut glob = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        glob.push(if part.starts_with(['[', ']', '{', '}']) { '\\' } else { '/' });
        glob.push_str(part);
    }
    glob
}

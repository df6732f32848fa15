//! Path arithmetic that does not touch the disk.

use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..` without following links, as solc does.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

pub(crate) fn common_ancestor<'a>(a: &'a Path, b: &Path) -> Option<&'a Path> {
    a.ancestors().find(|ancestor| b.starts_with(ancestor))
}

/// The way from `base` to `path`, both absolute, with forward slashes.
pub fn relative(path: &Path, base: &Path) -> String {
    let Some(shared) = common_ancestor(base, path).map(|ancestor| ancestor.components().count()) else {
        // Windows has no way from one drive to another.
        return path.to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/");
    };
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let way = up.chain(down).collect::<Vec<_>>().join("/");
    if way.is_empty() { ".".into() } else { way }
}

pub(crate) fn is_solidity(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sol"))
}

/// `._A.sol` holds what macOS knows about `A.sol`, and `.#A.sol` is an editor's lock on it.
pub(crate) fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    is_solidity(path) && (name.starts_with(b"._") || name.starts_with(b".#"))
}

/// Whether solc reads this import relative to the importing file.
pub(crate) fn is_relative_import(import: &str) -> bool {
    matches!(import.split('/').next(), Some("." | ".."))
}

/// The source unit name that solc gives a relative import in the unit `importer`.
pub fn join_import(importer: &str, import: &str) -> String {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in import.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// With no roots, everything is.
pub(crate) fn is_within(real: &Path, roots: &[PathBuf]) -> bool {
    roots.is_empty() || roots.iter().any(|root| real.starts_with(root))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_imports_change_only_the_end_of_the_importers_name() {
        for (importer, import, name) in [
            ("lib/math.sol", "./util/./util.sol", "lib/util/util.sol"),
            ("lib/src/../contract.sol", "./util//util.sol", "lib/src/../util/util.sol"),
            ("lib/src/../contract.sol", "../util/../array/util.sol", "lib/src/array/util.sol"),
            ("lib/src/../contract.sol", "../../.././../util.sol", "util.sol"),
            ("/project/lib/math.sol", "../token.sol", "/project/token.sol"),
            ("https://example.com/a/b.sol", "./c.sol", "https://example.com/a/c.sol"),
        ] {
            assert_eq!(join_import(importer, import), name);
        }
    }
}

//! The texts that code is held against: the catalog, our summaries of the standards, and the user's documents.

use std::fs;
use std::path::{Path, PathBuf};

use miesc_findings::{Severity, catalog};
use miesc_syntax::SourceText;
use serde::Deserialize;

/// In bytes. Small embedding models read no more.
pub(super) const LONGEST_PASSAGE: usize = 600;
/// For all documents together.
const MOST_BYTES: u64 = 4 << 20;
const ENDINGS: [&str; 5] = ["md", "markdown", "txt", "rst", "adoc"];
const BROKEN_REQUIREMENT: &str = "logic-error";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Weakness,
    Standard,
    Document,
}

impl Kind {
    pub(super) fn check(self) -> &'static str {
        match self {
            Self::Weakness => "known-weakness",
            Self::Standard => "broken-standard",
            Self::Document => "broken-specification",
        }
    }
}

pub(crate) struct Passage {
    pub kind: Kind,
    /// How a finding cites it.
    pub source: String,
    pub text: String,
    /// A catalog id, for code that is at fault by it.
    pub weakness: &'static str,
    /// It applies only to a contract that has members of all these names.
    pub marks: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Documents {
    pub passages: Vec<Passage>,
    /// Those in a format that has to be converted first.
    pub unread: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("--knowledge {}: {cause}", path.display())]
pub struct KnowledgeError {
    path: PathBuf,
    cause: String,
}

fn error(path: &Path, cause: impl ToString) -> KnowledgeError {
    KnowledgeError { path: path.to_owned(), cause: cause.to_string() }
}

pub(super) fn built_in() -> Vec<Passage> {
    #[derive(Deserialize)]
    struct File {
        standard: Vec<Standard>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Standard {
        name: String,
        marks: Vec<String>,
        requirements: Vec<String>,
    }
    let file: File = toml::from_str(include_str!("../../data/standards.toml")).expect("the standards are valid");
    let standards = file.standard.into_iter().flat_map(|Standard { name, marks, requirements }| {
        requirements.into_iter().map(move |text| Passage {
            kind: Kind::Standard,
            source: format!("MIESC's summary of {name}"),
            text,
            weakness: BROKEN_REQUIREMENT,
            marks: marks.clone(),
        })
    });
    let weaknesses = catalog::all().iter().filter(|it| it.severity >= Severity::Medium).map(|it| Passage {
        kind: Kind::Weakness,
        source: format!("the catalog's `{}`", it.id),
        text: format!("{}. {}", it.title, it.description),
        weakness: &it.id,
        marks: Vec::new(),
    });
    standards.chain(weaknesses).collect()
}

impl Documents {
    /// Links within a folder are not followed, since it may lie in the audited tree.
    pub(crate) fn read(folders: &[PathBuf]) -> Result<Self, KnowledgeError> {
        let (mut documents, mut bytes) = (Self::default(), 0);
        for folder in folders {
            fs::metadata(folder).map_err(|cause| error(folder, cause))?;
            let known = documents.passages.len();
            for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
                let entry = entry.map_err(|cause| error(folder, cause))?;
                let (path, ending) = (entry.path(), entry.path().extension().unwrap_or_default().to_ascii_lowercase());
                let name = path.strip_prefix(folder.parent().unwrap_or(folder)).unwrap_or(path).display();
                if ending == "pdf" || ending == "docx" {
                    documents.unread.push(name.to_string());
                } else if entry.file_type().is_file() && ENDINGS.iter().any(|known| ending == *known) {
                    bytes += entry.metadata().map_err(|cause| error(path, cause))?.len();
                    if bytes > MOST_BYTES {
                        return Err(error(folder, "the documents are over the limit of 4 MB; name a smaller folder"));
                    }
                    let text = SourceText::decode(&fs::read(path).map_err(|cause| error(path, cause))?);
                    documents.passages.extend(passages(&name.to_string(), text.as_str()));
                }
            }
            if documents.passages.len() == known {
                return Err(error(folder, format!("it has no text in a file that ends in .{}", ENDINGS.join(", ."))));
            }
        }
        Ok(documents)
    }
}

pub(super) fn passages(name: &str, document: &str) -> Vec<Passage> {
    let passage = |(line, text)| {
        let (source, marks) = (format!("{name}:{line}"), Vec::new());
        Passage { kind: Kind::Document, source, text, weakness: BROKEN_REQUIREMENT, marks }
    };
    split(document).into_iter().map(passage).collect()
}

/// A folder tree names every contract, and so would be retrieved for all of them.
fn is_drawing(line: &str) -> bool {
    line.trim_start().starts_with(['├', '└', '│']) || ["|--", "`--"].iter().any(|it| line.trim_start().starts_with(it))
}

/// Each passage with its first line. One ends at a heading, at a paragraph once it has some length, and at the limit.
fn split(document: &str) -> Vec<(u32, String)> {
    let mut passages: Vec<(u32, String)> = Vec::new();
    let mut is_paragraph_over = false;
    for (line, number) in document.lines().zip(1..).filter(|(line, _)| !is_drawing(line)) {
        let is_long = passages.last().is_some_and(|(_, text)| text.len() > LONGEST_PASSAGE / 3);
        let mut starts_anew = line.starts_with('#') || is_paragraph_over && is_long;
        is_paragraph_over = line.trim().is_empty();
        for word in line.split_whitespace().flat_map(pieces) {
            match passages.last_mut().filter(|(_, text)| !starts_anew && text.len() + word.len() < LONGEST_PASSAGE) {
                Some((_, text)) => text.extend([" ", word]),
                None => passages.push((number, word.to_owned())),
            }
            starts_anew = false;
        }
    }
    passages
}

/// Some scripts have no spaces.
fn pieces(mut word: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, word) = word.split_at(word.floor_char_boundary(LONGEST_PASSAGE));
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_split_without_loss() {
        let text = format!("# Fees\n\nThe fee is 1%.\n## Caps\n{}\n\n{}", "word ".repeat(200), "字".repeat(300));
        let passages = split(&text);
        assert_eq!(passages[0], (1, "# Fees The fee is 1%.".to_owned()));
        assert_eq!(passages.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [1, 4, 5, 7, 7]);
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(passages.iter().map(|(_, text)| letters(text)).collect::<String>(), letters(&text));
        assert!(passages.iter().all(|(_, text)| text.len() <= LONGEST_PASSAGE));
    }

    #[test]
    fn our_own_passages_fit() {
        built_in().iter().for_each(|passage| assert!(passage.text.len() <= LONGEST_PASSAGE, "{}", passage.text));
    }
}

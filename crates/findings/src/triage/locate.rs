//! Ties an auditor's own finding to code, and finds that code again after it has moved.

use std::ops::RangeInclusive;

use miesc_project::{File, Project};
use miesc_syntax::{Lexer, Loc, Span, TokenKind};

use super::entry::Subject;
use crate::anchor::{Anchor, Anchors};
use crate::fingerprint::{canonical, hash, short};
use crate::follow::same_file;
use crate::tracking::{contracts, functions};
use crate::{Location, Provenance, Tracking};

pub struct Site {
    pub(super) location: Location,
    pub(super) tracking: Tracking,
}

impl Site {
    /// `None` if the lines hold no code.
    pub fn new(project: &Project, file: &File, lines: RangeInclusive<u32>, provenance: &Provenance) -> Option<Self> {
        let (start, end) = (file.source.line_start(*lines.start()), file.source.line_span(*lines.end()).end);
        let tokens = Lexer::new(file.source.as_str()).filter(|token| token.kind != TokenKind::Comment);
        let spans = tokens.map(|token| token.span).filter(|span| (start..end).contains(&span.start));
        let span = spans.reduce(Span::to)?;
        let anchor = Anchor { span, ..Anchors::new(project).at(Loc::new(file.id, span)) };
        let location = Location { file: provenance.path_in_repository(&file.path), ..Location::from(&anchor) };
        let place = code(file, anchor.statement.unwrap_or(span));
        Some(Self { location, tracking: Tracking { place, code: String::new() } })
    }
}

fn code(file: &File, span: Span) -> String {
    short(hash([canonical(file, span)]))
}

/// The same statement in the same function; failing that, the function or the contract.
pub(super) fn again(project: &Project, about: &Subject, may_have_moved: &dyn Fn(&str) -> bool) -> Option<Location> {
    let was = &about.location;
    let name = was.contract.as_deref()?;
    let named = project.files_in_scope().flat_map(|file| contracts(file).map(move |contract| (file, contract)));
    let named = named
        .filter(|(file, it)| it.name.name == name && (same_file(&file.path, &was.file) || may_have_moved(&was.file)));
    let (file, contract) = named.min_by_key(|(file, _)| !same_file(&file.path, &was.file))?;

    // While its lines are as they were, the auditor's own choice of them holds.
    let lines = (was.line..).zip(was.code_snippet.split('\n'));
    if lines.into_iter().all(|(number, text)| file.source.slice(file.source.line_span(number)) == text) {
        return Some(Location { file: file.path.clone(), ..was.clone() });
    }
    let mut anchors = Anchors::new(project);
    let (mut statements, mut header) = (Vec::new(), None);
    for function in functions(&contract.items) {
        if anchors.at(Loc::new(file.id, function.span)).function_name() == was.function.as_deref() {
            header.get_or_insert(function.header);
            let all = anchors.statements(file, function).iter().copied();
            statements.extend(all.filter(|span| code(file, *span) == about.tracking.place));
        }
    }
    let nearest = statements.into_iter().min_by_key(|span| file.source.line(span.start).abs_diff(was.line));
    Some(Location::from(&anchors.at(Loc::new(file.id, nearest.or(header).unwrap_or(contract.span)))))
}

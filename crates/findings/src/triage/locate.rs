//! Ties an auditor's own finding to code, and finds that code again after it has moved.

use std::ops::RangeInclusive;

use miesc_project::{File, Project};
use miesc_syntax::ast::Function;
use miesc_syntax::{Lexer, Loc, Span, TokenKind};

use super::entry::Subject;
use crate::anchor::{Anchor, Anchors};
use crate::fingerprint::{canonical, hash, short};
use crate::follow::same_file;
use crate::tracking::{contracts, functions};
use crate::{Location, Provenance, Tracking};

const MAX_SNIPPET_BYTES: usize = 64 << 10;

pub struct Site {
    pub(super) location: Location,
    pub(super) tracking: Tracking,
}

impl Site {
    /// `None` if the lines hold no code.
    pub fn new(project: &Project, file: &File, lines: RangeInclusive<u32>, provenance: &Provenance) -> Option<Self> {
        let (anchor, location) = whole_lines(project, file, lines)?;
        let location = Location { file: provenance.path_in_repository(&file.path), ..location };
        let place = code(file, anchor.statement.unwrap_or(anchor.span));
        Some(Self { location, tracking: Tracking { place, ..Tracking::default() } })
    }
}

/// The code on these lines. An analyzer's snippet is cut short, but an auditor has chosen every line.
fn whole_lines<'p>(project: &'p Project, file: &File, lines: RangeInclusive<u32>) -> Option<(Anchor<'p>, Location)> {
    let source = &file.source;
    let (start, end) = (source.line_start(*lines.start()), source.line_span(*lines.end()).end);
    let tokens = Lexer::new(source.as_str()).filter(|token| token.kind != TokenKind::Comment);
    let code = tokens.map(|token| token.span).filter(|span| (start..end).contains(&span.start)).reduce(Span::to)?;
    // The first and last lines may hold only a comment, and still belong to it.
    let first = if source.line(code.start) == *lines.start() { code.start } else { start };
    let last = if source.line(code.end) >= *lines.end() { code.end } else { end };
    let anchor = Anchor { span: Span::new(first, last), ..Anchors::new(project).at(Loc::new(file.id, code)) };
    let mut location = Location::from(&anchor);
    let text = source.slice(source.line_span(location.line).to(source.line_span(location.end_line)));
    if text.len() <= MAX_SNIPPET_BYTES {
        (location.code_snippet, location.snippet_column) = (text.replace("\r\n", "\n"), 1);
    }
    Some((anchor, location))
}

/// The lines that hold the text of `was` now, the nearest if there are several.
fn same_lines(file: &File, within: Span, was: &Location) -> Option<RangeInclusive<u32>> {
    let source = &file.source;
    let (first, last, length) = (source.line(within.start), source.line(within.end), was.end_line - was.line);
    // The snippet may have been cut within a line.
    let holds = |(number, text): (u32, &str)| {
        number <= source.line_count() && source.slice(source.line_span(number)).trim().starts_with(text.trim())
    };
    let starts = (first.saturating_sub(length).max(1)..=last)
        .filter(|&start| (start..).zip(was.code_snippet.split('\n')).all(holds));
    let start = starts.min_by_key(|start| start.abs_diff(was.line))?;
    Some(start..=(start + length).min(source.line_count()))
}

fn code(file: &File, span: Span) -> String {
    short(hash([canonical(file, span)]))
}

/// The same lines; failing that, the same statement in the same function, the function or the contract.
pub(super) fn again(project: &Project, about: &Subject, may_have_moved: &dyn Fn(&str) -> bool) -> Option<Location> {
    let was = &about.location;
    let name = was.contract.as_deref()?;
    let named = project.files_in_scope().flat_map(|file| contracts(file).map(move |contract| (file, contract)));
    let named = named
        .filter(|(file, it)| it.name.name == name && (same_file(&file.path, &was.file) || may_have_moved(&was.file)));
    let (file, contract) = named.min_by_key(|(file, _)| !same_file(&file.path, &was.file))?;

    let mut anchors = Anchors::new(project);
    // While its lines are as they were, the auditor's own choice of them holds, wherever they have moved.
    let is_its_function =
        |it: &&Function| anchors.at(Loc::new(file.id, it.span)).function_name() == was.function.as_deref();
    let mut homes: Vec<_> = functions(&contract.items).filter(is_its_function).map(|function| function.span).collect();
    if was.function.is_none() {
        homes.push(contract.span);
    }
    let moved = homes.into_iter().filter_map(|home| same_lines(file, home, was));
    let nearest = moved.min_by_key(|lines| lines.start().abs_diff(was.line));
    if let Some((_, location)) = nearest.and_then(|lines| whole_lines(project, file, lines)) {
        return Some(location);
    }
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

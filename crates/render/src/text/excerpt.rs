//! Source excerpts, pieced together from the snippets that a report holds.

use std::collections::BTreeMap;

use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};
use miesc_findings::Location;

use crate::untrusted::{one_line, source_line};

/// Places further apart than this many lines get excerpts of their own.
const NEARBY: u32 = 100;

#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    pub location: &'a Location,
    pub label: &'a str,
}

pub(super) fn elements<'a>(primary: Mark<'a>, others: impl IntoIterator<Item = Mark<'a>>) -> Vec<Element<'static>> {
    let mut excerpts = vec![vec![(AnnotationKind::Primary, primary)]];
    for mark in others {
        match excerpts.iter_mut().find(|marks| fit_together(marks[0].1.location, mark.location)) {
            Some(marks) => marks.push((AnnotationKind::Context, mark)),
            None => excerpts.push(vec![(AnnotationKind::Context, mark)]),
        }
    }
    excerpts.iter().flat_map(|marks| excerpt(marks)).collect()
}

fn fit_together(a: &Location, b: &Location) -> bool {
    a.file == b.file && a.line.abs_diff(b.line) <= NEARBY && a.snippet_column == 1 && b.snippet_column == 1
}

fn excerpt(marks: &[(AnnotationKind, Mark<'_>)]) -> Vec<Element<'static>> {
    let lines = Lines::of(marks.iter().map(|(_, mark)| mark.location));
    let annotations = marks.iter().map(|(kind, Mark { location, label })| {
        let label = Some(one_line(label)).filter(|label| !label.is_empty());
        kind.span(lines.range(location)).label(label)
    });
    let snippet = Snippet::source(lines.text.clone()).line_start(lines.first as usize).annotations(annotations);
    // Only the lines between two places are folded away.
    let snippet = snippet.fold(marks.len() > 1);

    let first = marks[0].1.location;
    let path = one_line(&first.file);
    if first.snippet_column == 1 {
        return vec![snippet.path(path).into()];
    }
    // The start of the line is missing, so the column cannot be counted from the excerpt.
    vec![Origin::path(path).line(first.line as usize).char_column(first.column as usize).into(), snippet.into()]
}

/// Consecutive lines, with `...` for each that no snippet holds.
struct Lines {
    first: u32,
    text: String,
    starts: Vec<usize>,
}

impl Lines {
    fn of<'a>(locations: impl Iterator<Item = &'a Location>) -> Self {
        let mut known: BTreeMap<u32, &str> = BTreeMap::new();
        for (number, line) in locations.flat_map(|at| (at.line..).zip(at.code_snippet.split('\n'))) {
            let longest = known.entry(number).or_default();
            *longest = std::cmp::max_by_key(*longest, line, |line| line.len());
        }
        let [first, last] = [known.keys().next(), known.keys().next_back()].map(|number| number.copied().unwrap_or(1));
        let mut lines = Self { first, text: String::new(), starts: Vec::new() };
        for number in first..=last {
            lines.starts.push(lines.text.len());
            lines.text += &source_line(known.get(&number).unwrap_or(&"..."));
            lines.text.push('\n');
        }
        lines
    }

    /// The bytes of `text` that a location covers, as far as its snippet reaches.
    fn range(&self, location: &Location) -> std::ops::Range<usize> {
        let offset = |number: u32, column: u32| {
            let start = self.starts[(number - self.first) as usize];
            let line = self.text[start..].split('\n').next().unwrap_or_default();
            let index = column.saturating_sub(if number == location.line { location.snippet_column } else { 1 });
            start + line.char_indices().nth(index as usize).map_or(line.len(), |(offset, _)| offset)
        };
        let last_held = location.line + location.code_snippet.matches('\n').count() as u32;
        let (end_line, end_column) = (location.end_line, location.end_column).min((last_held, u32::MAX));
        offset(location.line, location.column)..offset(end_line, end_column)
    }
}

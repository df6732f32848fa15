//! Works out which lines each suppressing comment of a file covers.

use std::cell::LazyCell;
use std::ops::RangeInclusive;

use miesc_project::File;
use miesc_syntax::Span;
use miesc_syntax::ast::{Item, Stmt, yul};
use miesc_syntax::visit::{Visitor, walk_item, walk_stmt, walk_unit, walk_yul_stmt};
use rustc_hash::FxHashMap;

use super::comment::{self, Comment, MIESC, Reach, SLITHER};
use crate::anchor::item_span;

/// One rule of one comment.
pub(super) struct Directive<'a> {
    pub tool: &'static str,
    /// `None` is every rule.
    pub rule: Option<&'a str>,
    pub reason: Option<&'a str>,
    pub comment: Span,
    pub lines: RangeInclusive<u32>,
}

/// `complain` hears of our own comments that are malformed. They have no effect.
pub(super) fn directives<'a>(file: &'a File, complain: &mut dyn FnMut(Span, String)) -> Vec<Directive<'a>> {
    let source = &file.source;
    let nodes = LazyCell::new(|| Nodes::of(file));
    let next_code = LazyCell::new(|| next_code(file));
    let mut directives: Vec<Directive<'_>> = Vec::new();
    let mut unclosed: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, &span) in file.comments.iter().enumerate() {
        let Comment { tool, reach, rules, reason } = match comment::parse(source.slice(span)) {
            Some(Ok(comment)) => comment,
            Some(Err(complaint)) => {
                complain(span, complaint);
                continue;
            }
            None => continue,
        };
        let (line, next_line) = (source.line(span.start), source.line(span.end) + 1);
        let item = |only_functions: bool| {
            let node = nodes.0.get(&next_code[index]).filter(|node| node.is_function || !only_functions)?;
            Some(source.line(next_code[index])..=source.line(node.end))
        };
        let follows_code = || !source.slice(Span::new(source.line_start(line), span.start)).trim_end().is_empty();
        let lines = match reach {
            Reach::Line => line..=line,
            Reach::Nearest | Reach::LineOrNext if follows_code() => line..=line,
            Reach::PreviousLine => line - 1..=line - 1,
            // Slither counts a function among the places of every result in it.
            Reach::NextLine if tool == SLITHER => {
                item(true).filter(|lines| *lines.start() == next_line).unwrap_or(next_line..=next_line)
            }
            Reach::NextLine | Reach::LineOrNext => next_line..=next_line,
            Reach::Nearest | Reach::NextItem => item(false).unwrap_or(next_line..=next_line),
            Reach::Start => line..=u32::MAX,
            Reach::End => {
                let open = unclosed.entry(tool).or_default();
                let before = open.len();
                open.retain(|&index| {
                    let Directive { rule, lines, .. } = &mut directives[index];
                    let ends = rules.is_empty() || rule.is_none_or(|rule| rules.contains(&rule));
                    if ends {
                        *lines = *lines.start()..=line;
                    }
                    !ends
                });
                if tool == MIESC && open.len() == before {
                    complain(span, "`miesc-ignore-end` has no `miesc-ignore-start` before it".to_owned());
                }
                continue;
            }
        };
        for rule in rules.iter().copied().map(Some).chain(rules.is_empty().then_some(None)) {
            if reach == Reach::Start {
                unclosed.entry(tool).or_default().push(directives.len());
            }
            directives.push(Directive { tool, rule, reason, comment: span, lines: lines.clone() });
        }
    }
    for index in unclosed.remove(MIESC).into_iter().flatten().rev() {
        complain(directives.remove(index).comment, "`miesc-ignore-start` has no `miesc-ignore-end`".to_owned());
    }
    directives
}

/// For each comment, where the code after it starts.
fn next_code(file: &File) -> Vec<u32> {
    let mut starts = vec![0; file.comments.len()];
    for (index, comment) in file.comments.iter().enumerate().rev() {
        let rest = &file.source.as_str()[comment.end as usize..];
        let next = comment.end + (rest.len() - rest.trim_start().len()) as u32;
        let is_comment = file.comments.get(index + 1).is_some_and(|following| following.start == next);
        starts[index] = if is_comment { starts[index + 1] } else { next };
    }
    starts
}

/// The outermost declaration or statement that starts at each offset.
#[derive(Default)]
struct Nodes(FxHashMap<u32, Node>);

struct Node {
    end: u32,
    is_function: bool,
}

impl Nodes {
    fn of(file: &File) -> Self {
        let mut nodes = Self::default();
        walk_unit(&mut nodes, &file.unit);
        nodes
    }

    fn add(&mut self, span: Span, is_function: bool) {
        self.0.entry(span.start).or_insert(Node { end: span.end, is_function });
    }
}

impl<'ast> Visitor<'ast> for Nodes {
    fn visit_item(&mut self, item: &'ast Item) {
        self.add(item_span(item), matches!(item, Item::Function(_)));
        walk_item(self, item);
    }

    fn visit_stmt(&mut self, stmt: &'ast Stmt) {
        self.add(stmt.span, false);
        walk_stmt(self, stmt);
    }

    fn visit_yul_stmt(&mut self, stmt: &'ast yul::Stmt) {
        self.add(stmt.span, false);
        walk_yul_stmt(self, stmt);
    }
}

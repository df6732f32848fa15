//! The code that a model is shown, and the way back from what it quotes.

use miesc_project::Project;
use miesc_syntax::{Lexer, Loc, Span, Token, TokenKind};

use crate::client::Fault;
use crate::prompt::{Prompt, QUOTE, tokens};
use crate::topic::{Extent, Topic};

/// How many of the declarations that were left out the model is told of.
const MOST_NAMED: usize = 12;

/// Whole declarations. Comments are where a tree would address the model, so they are shown only where a test decides.
pub(crate) struct Brief<'a> {
    project: &'a Project,
    pub topic: &'a Topic,
    /// The topic's own code first.
    shown: Vec<Loc>,
    pub left_out: Vec<&'a str>,
    pub code: String,
}

impl<'a> Brief<'a> {
    /// Takes all that fits into `room` tokens.
    pub(crate) fn new(project: &'a Project, topic: &'a Topic, room: usize) -> Result<Self, Fault> {
        let text = |loc: Loc| match (topic.extent, project.file(loc.file).source.slice(loc.span)) {
            (Extent::Source(_), source) => format!("{source}\n"),
            (_, source) => uncommented(source),
        };
        let mut pieces: Vec<_> = topic.core.iter().map(|&loc| (loc, text(loc))).collect();
        let mut room = room.checked_sub(pieces.iter().map(|(_, code)| tokens(code)).sum()).ok_or(Fault::TooLong)?;
        let mut left_out = Vec::new();
        for (name, loc) in &topic.around {
            let code = text(*loc);
            match room.checked_sub(tokens(&code)) {
                Some(rest) => {
                    room = rest;
                    pieces.push((*loc, code));
                }
                None => left_out.push(name.as_str()),
            }
        }
        if pieces.is_empty() && !left_out.is_empty() {
            return Err(Fault::TooLong);
        }
        let shown = pieces.iter().map(|(loc, _)| *loc).collect();
        pieces.sort();
        Ok(Self { project, topic, shown, left_out, code: pieces.into_iter().map(|(_, code)| code).collect() })
    }

    pub(crate) fn prompt(&self) -> Prompt {
        let mut prompt = Prompt::default().with("contract", &self.topic.contract).with("code", &self.code);
        if !self.left_out.is_empty() {
            prompt = prompt.with("not-shown", &self.left_out[..self.left_out.len().min(MOST_NAMED)].join(", "));
        }
        if self.topic.extent == Extent::Function { prompt.with("function", &self.topic.name) } else { prompt }
    }

    /// Each place in the shown code that has the tokens of `quote`, however they are spaced.
    pub(crate) fn find(&self, quote: &str) -> Vec<Loc> {
        // The schema cuts a long quotation, most likely within a token.
        let is_cut = quote.chars().count() >= QUOTE;
        let quote = quote.rsplit_once(char::is_whitespace).filter(|_| is_cut).map_or(quote, |(whole, _)| whole);
        let quote = quote.trim().trim_matches('`').trim_end_matches([';', '{', ' ']);
        let wanted: Vec<_> = code_tokens(quote).collect();
        if !wanted.iter().any(|token| token.kind.is_word() || token.kind == TokenKind::Number) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for &Loc { file, span } in &self.shown {
            let text = self.project.file(file).source.slice(span);
            // A string may have been defused on its way to the model.
            let is_same = |(ours, theirs): (&Token, &Token)| {
                ours.kind == theirs.kind
                    && (ours.kind == TokenKind::String || text.get(ours.span.range()) == quote.get(theirs.span.range()))
            };
            let tokens: Vec<_> = code_tokens(text).collect();
            for run in tokens.windows(wanted.len()).filter(|run| run.iter().zip(&wanted).all(is_same)) {
                let (start, end) = (run[0].span.start, run[run.len() - 1].span.end);
                found.push(Loc::new(file, Span::new(span.start + start, span.start + end)));
            }
        }
        found
    }

    /// The first place of a statement or an expression. One word could stand anywhere, and so names none.
    pub(crate) fn locate(&self, quote: &str) -> Option<Loc> {
        let is_phrase = |loc: &Loc| code_tokens(self.project.file(loc.file).source.slice(loc.span)).nth(1).is_some();
        self.find(quote).into_iter().find(is_phrase)
    }
}

fn code_tokens(text: &str) -> impl Iterator<Item = Token> {
    Lexer::new(text).filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::UnclosedComment))
}

/// The code alone, with no empty lines. It ends in a line break.
pub(crate) fn uncommented(text: &str) -> String {
    let (mut code, mut end) = (String::new(), 0);
    for Token { span, .. } in code_tokens(text) {
        let between = text.get(end..span.start as usize).unwrap_or_default();
        match between.rsplit_once(['\n', '\r']) {
            _ if code.is_empty() => {}
            Some((_, indent)) => code.extend(["\n", &indent[..indent.len() - indent.trim_start().len()]]),
            None => code.extend((!between.is_empty()).then_some(' ')),
        }
        code += text.get(span.range()).unwrap_or_default();
        end = span.end as usize;
    }
    code + "\n"
}

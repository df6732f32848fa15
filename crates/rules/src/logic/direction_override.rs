use miesc_syntax::Span;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "direction-override",
    weakness: "direction-override",
    explanation: "Reports a Unicode character that makes an editor show source in another order than it is compiled in.\n\n\
        An override is High. An embedding or an isolate, which right-to-left text may need, is Low.",
    confidence: 0.9,
    query: Query::Source(check),
};

/// What each of these characters starts with in UTF-8.
const LEAD_BYTE: u8 = 0xe2;

fn check(_: &Model, file: &File, out: &mut Sink) {
    let text = file.source.as_str();
    if !text.as_bytes().contains(&LEAD_BYTE) {
        return;
    }
    let mut reported_line = 0;
    for (start, character) in text.char_indices() {
        let severity = match character {
            '\u{202d}' | '\u{202e}' => High,
            '\u{202a}' | '\u{202b}' | '\u{2066}'..='\u{2068}' => Low,
            _ => continue,
        };
        let span = Span::new(start as u32, (start + character.len_utf8()) as u32);
        if std::mem::replace(&mut reported_line, file.source.line(span.start)) != reported_line {
            out.at(
                Loc::new(file.id, span),
                format!("U+{:04X} changes the order in which this line is shown", u32::from(character)),
            )
            .severity(severity);
        }
    }
}

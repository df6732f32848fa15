//! `@custom:` tags in the comments above a declaration.

use crate::Model;
use miesc_syntax::{Loc, Span};

/// The text after each `@custom:name` above the declaration that starts at `loc`, up to the next tag.
pub fn tags(model: &Model, loc: Loc, name: &str) -> Vec<String> {
    let file = model.file(loc.file);
    let mut start = loc.span.start;
    let above = &file.comments[..file.comments.partition_point(|comment| comment.end <= start)];
    let adjoining = above.iter().rev().take_while(|comment| {
        let between = Span::new(comment.end, std::mem::replace(&mut start, comment.start));
        file.source.slice(between).trim().is_empty()
    });
    let mut comments: Vec<_> = adjoining.map(|&comment| file.source.slice(comment)).collect();
    comments.retain(|text| text.starts_with("///") || text.starts_with("/**"));
    if !comments.iter().any(|text| text.contains(name)) {
        return Vec::new();
    }
    let lines = comments.iter().rev().flat_map(|text| text.trim_end_matches("*/").lines());
    let words: Vec<_> =
        lines.flat_map(|line| line.trim_start().trim_start_matches(['/', '*']).split_whitespace()).collect();
    let tagged = words.chunk_by(|_, next| !next.starts_with('@'));
    tagged.filter(|words| words[0].strip_prefix("@custom:") == Some(name)).map(|words| words[1..].join(" ")).collect()
}

/// The first word of a tag.
pub fn tag(model: &Model, loc: Loc, name: &str) -> Option<String> {
    Some(tags(model, loc, name).first()?.split(' ').next()?.to_owned())
}

/// Whether OpenZeppelin's annotation above a declaration accepts this kind of fault.
pub fn allows(model: &Model, loc: Loc, fault: &str) -> bool {
    let names = ["oz-upgrades-unsafe-allow", "oz-upgrades-unsafe-allow-reachable"];
    names.iter().flat_map(|name| tags(model, loc, name)).any(|faults| faults.split(' ').any(|word| word == fault))
}

//! Reads the comments by which code silences MIESC and other tools, each in its own dialect.

pub(super) const MIESC: &str = "miesc";
pub(super) const SLITHER: &str = "slither";
pub(super) const SOLHINT: &str = "solhint";
pub(super) const FORGE: &str = "forge-lint";
const ADERYN: &str = "aderyn";
const WAKE: &str = "wake";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Line,
    NextLine,
    /// The line if the comment follows code, else the next.
    LineOrNext,
    PreviousLine,
    NextItem,
    /// The line if the comment follows code, else the next item.
    Nearest,
    /// Until the matching end, or that of the file.
    Start,
    End,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Comment<'a> {
    pub tool: &'static str,
    pub reach: Reach,
    /// None means all.
    pub rules: Vec<&'a str>,
    pub reason: Option<&'a str>,
}

const DIRECTIVES: &[(&str, &str, Reach)] = &[
    ("miesc-ignore", MIESC, Reach::Nearest),
    ("miesc-ignore-start", MIESC, Reach::Start),
    ("miesc-ignore-end", MIESC, Reach::End),
    ("slither-disable-next-line", SLITHER, Reach::NextLine),
    ("slither-disable-start", SLITHER, Reach::Start),
    ("slither-disable-end", SLITHER, Reach::End),
    ("solhint-disable-line", SOLHINT, Reach::Line),
    ("solhint-disable-next-line", SOLHINT, Reach::NextLine),
    ("solhint-disable-previous-line", SOLHINT, Reach::PreviousLine),
    ("solhint-disable", SOLHINT, Reach::Start),
    ("solhint-enable", SOLHINT, Reach::End),
    ("aderyn-ignore", ADERYN, Reach::Line),
    ("aderyn-ignore-next-line", ADERYN, Reach::NextLine),
    ("aderyn-fp", ADERYN, Reach::Line),
    ("aderyn-fp-next-line", ADERYN, Reach::NextLine),
    ("wake-disable-line", WAKE, Reach::Line),
    ("wake-disable-next-line", WAKE, Reach::NextLine),
    ("wake-disable", WAKE, Reach::Start),
    ("wake-enable", WAKE, Reach::End),
    ("nosemgrep", "semgrep", Reach::LineOrNext),
    // These follow `forge-lint:`.
    ("disable-line", FORGE, Reach::Line),
    ("disable-next-line", FORGE, Reach::NextLine),
    ("disable-next-item", FORGE, Reach::NextItem),
    ("disable-start", FORGE, Reach::Start),
    ("disable-end", FORGE, Reach::End),
];

/// An error says what is wrong with a comment that is meant for MIESC.
pub(super) fn parse(comment: &str) -> Option<Result<Comment<'_>, String>> {
    let text = comment.trim_start_matches(['/', '*']).trim_end_matches("*/").trim();
    let for_forge = text.strip_prefix("forge-lint:").map(str::trim_start);
    let (word, rest) = name_at_start(for_forge.unwrap_or(text));
    let known = DIRECTIVES.iter().find(|(name, tool, _)| *name == word && (*tool == FORGE) == for_forge.is_some());
    let Some(&(_, tool, reach)) = known else {
        return word.starts_with("miesc-ignore").then(|| Err(format!("there is no `{word}`")));
    };
    let rest = rest.trim();
    let (list, reason) = match tool {
        // An OWASP id has a colon of its own.
        MIESC => rest.split_once(": ").unwrap_or((rest.trim_end_matches(':'), "")),
        ADERYN | FORGE => rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", rest)),
        _ => {
            let rest = rest.trim_start_matches([':', ' ']);
            rest.split_at(list_length(rest))
        }
    };
    let mut rules: Vec<_> = list.split([',', ' ']).map(str::trim).filter(|rule| !rule.is_empty()).collect();
    let reason = Some(reason.trim_start_matches([' ', '-', ':', '/']).trim()).filter(|reason| !reason.is_empty());
    if tool == MIESC && reach != Reach::End && (rules.is_empty() || reason.is_none()) {
        return Some(Err(format!("`{word}` needs a rule and a reason")));
    }
    if tool != MIESC && rules.contains(&"all") {
        rules.clear();
    }
    Some(Ok(Comment { tool, reach, rules, reason }))
}

fn name_at_start(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').unwrap_or(text.len()))
}

/// How far the names at the start reach, with the commas between them.
fn list_length(text: &str) -> usize {
    let mut rest = text;
    while rest.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        rest = name_at_start(rest).1.trim_start();
        let Some(more) = rest.strip_prefix(',') else { break };
        rest = more.trim_start();
    }
    text.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dialect_gives_its_rules_and_its_reason() {
        for (text, rules, reason) in [
            ("// miesc-ignore a, SC08:2026: why: so", &["a", "SC08:2026"][..], Some("why: so")),
            ("//slither-disable-next-line a,b  known callee", &["a", "b"], Some("known callee")),
            ("/* solhint-disable a, b */", &["a", "b"], None),
            ("// solhint-disable-line -- old code", &[], Some("old code")),
            ("// slither-disable-start all", &[], None),
            ("// aderyn-fp-next-line(a,b) a view", &["a", "b"], Some("a view")),
            ("/// forge-lint: disable-next-item(a)", &["a"], None),
        ] {
            let comment = parse(text).unwrap().unwrap();
            assert_eq!((&comment.rules[..], comment.reason), (rules, reason), "{text}");
        }
        assert_eq!(parse("// disable-line is what the flag does"), None);
    }
}

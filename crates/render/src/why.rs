//! The answer of `miesc scan --why`.

use anstyle::Style;
use miesc_views::why::{Outcome, Verdict, Why};

use crate::one_line;

const STRONG: Style = Style::new().bold();

/// Minified source may have a whole contract on one line.
const MAX_SOURCE_CHARS: usize = 200;

pub fn render(why: &Why) -> String {
    let (place, source) = (one_line(&why.place), one_line(&why.source));
    let mut text = format!("{STRONG}{place}{STRONG:#}\n  {source:.MAX_SOURCE_CHARS$}\n");
    let routes = why.routes.iter().map(|route| format!("{}: {}", route.entry, route.callers));
    text += &section("Who can get here", routes);
    text += &section("Reported", why.verdicts.iter().filter_map(reported));
    text += &section("Let pass", why.verdicts.chunk_by(is_same_exception).filter_map(let_pass));
    if why.verdicts.is_empty() {
        text += "\nNo rule found anything here that has the shape of its bug.\n";
    }
    text
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("  {}\n", one_line(&line))).collect();
    if body.is_empty() { body } else { format!("\n{STRONG}{title}{STRONG:#}\n{body}") }
}

fn reported(Verdict { rule, outcome }: &Verdict) -> Option<String> {
    match outcome {
        Outcome::Reported { severity, message, elsewhere } => {
            let place = elsewhere.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
            Some(format!("{rule} ({severity}{place}): {message}"))
        }
        Outcome::FollowsFrom { rule: cause } => Some(format!("{rule}: only as part of the finding of {cause}")),
        Outcome::LetPass { .. } => None,
    }
}

fn is_same_exception(left: &Verdict, right: &Verdict) -> bool {
    match (&left.outcome, &right.outcome) {
        (Outcome::LetPass { exception: ours, .. }, Outcome::LetPass { exception: theirs, .. }) => {
            left.rule == right.rule && ours == theirs
        }
        _ => false,
    }
}

/// One line for an exception, with all the entry points that it applies in.
fn let_pass(alike: &[Verdict]) -> Option<String> {
    let Verdict { rule, outcome: Outcome::LetPass { exception, reason, .. } } = &alike[0] else { return None };
    let mut entries = Vec::new();
    for verdict in alike {
        if let Outcome::LetPass { entry: Some(entry), .. } = &verdict.outcome {
            entries.push(entry.as_str());
        }
    }
    let entries = if entries.is_empty() { String::new() } else { format!(" in {}", entries.join(", ")) };
    Some(format!("{rule} ({exception}){entries}: {reason}"))
}

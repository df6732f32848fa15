//! The result of `miesc prove`.

use anstyle::{AnsiColor, Style};
use miesc_findings::Balance;
use miesc_findings::trial::{FixReview, Judgement, Trial, Trials};

use crate::wording::count;
use crate::{Format, json, one_line};

pub const FORMATS: &[Format] = &[Format::Text, Format::Json];

const STRONG: Style = Style::new().bold();
const BAD: Style = AnsiColor::BrightRed.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();

pub fn render(trials: &Trials, format: Format) -> String {
    if format == Format::Json {
        return json::pretty(trials);
    }
    let tests: String = trials.tests.iter().map(trial).collect();
    tests + &trials.fix.as_ref().map_or_else(|| tally(&trials.tests), fix)
}

fn label(result: Judgement) -> (Style, &'static str) {
    match result {
        Judgement::Proven => (BAD, "proven"),
        Judgement::NoHarm => (GOOD, "no harm"),
        Judgement::Reverted => (DOUBTFUL, "reverted"),
        Judgement::Void => (DOUBTFUL, "void"),
    }
}

fn trial(trial: &Trial) -> String {
    let (style, word) = label(trial.result);
    let mut text = format!("{STRONG}{}{STRONG:#}\n", one_line(&trial.name));
    text += &section("Assumes", trial.assumptions.iter().map(|it| format!("- {}", one_line(it))));
    text += &section("Calls", trial.trace.iter().map(|it| format!("{}{}", "  ".repeat(it.depth), one_line(&it.text))));
    let balance =
        |Balance { account, asset, before, after }: &Balance| format!("{account}: {before} → {after} {asset}");
    text += &section("Balances", trial.balances.iter().map(|it| one_line(&balance(it))));
    if let Some(failure) = trial.test_failure.as_ref().filter(|_| trial.result != Judgement::Reverted) {
        text += &format!("  In the end {}.\n", one_line(failure));
    }
    text + &format!("  {style}{word}{style:#}: {}\n\n", one_line(&trial.reason))
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("    {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("  {title}:\n{lines}") }
}

fn tally(tests: &[Trial]) -> String {
    let part = |result| {
        let number = tests.iter().filter(|test| test.result == result).count();
        (number > 0).then(|| format!("{number} {}", label(result).1))
    };
    let parts = [Judgement::Proven, Judgement::NoHarm, Judgement::Reverted, Judgement::Void].map(part);
    format!("{}: {}.\n", count(tests.len(), "test"), parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn fix(review: &FixReview) -> String {
    let mut text: String =
        review.harms_before.iter().map(|it| format!("Without the patch: {}\n", one_line(it))).collect();
    text.extend(review.notes.iter().map(|note| format!("Note: {}.\n", one_line(note))));
    if review.holds {
        let passed = count(review.project_tests_passed, "test");
        return text
            + &format!(
                "{GOOD}The fix holds{GOOD:#}: the harm is gone, a short search finds no variant, and the {passed} of the project that passed still pass.\n"
            );
    }
    text += &format!("{BAD}The fix does not hold{BAD:#}:\n");
    text + &review.objections.iter().map(|it| format!("  - {}\n", one_line(it))).collect::<String>()
}

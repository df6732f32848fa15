//! Asks about each undecided finding in turn. Every answer is saved at once, so quitting loses nothing.

use std::io::{self, Write};

use anyhow::Result;
use miesc_findings::triage::Edit;
use miesc_findings::{Decision, Severity, Standing};
use miesc_render::{one_line, text};

use super::Desk;
use crate::output::{self, Destination};

const CHOICES: &str = "[c]onfirmed  [f]alse positive  [a]ccepted  fi[x]ed  [r]ate severity  [s]kip  [q]uit: ";

enum Answer {
    Record(Edit),
    Skip,
    Quit,
}

pub(super) fn run(desk: &Desk, least: Severity) -> Result<()> {
    let report = desk.reports()?.swap_remove(0);
    anyhow::ensure!(report.summary.files_in_scope > 0, "there is no Solidity here; name it with --project PATH");
    let open = report.findings.iter().filter(|finding| finding.status == Standing::Open && finding.severity >= least);
    let open: Vec<_> = open.collect();
    let mut decided = 0;
    for (finding, number) in open.iter().zip(1..) {
        let shown = format!("\n{number} of {}\n{}\n", open.len(), text::render_finding(finding));
        Destination::StandardOutput.write_styled(&shown)?;
        match answer()? {
            Answer::Record(edit) => {
                decided += usize::from(edit.decision.is_some());
                desk.record(&report, finding, edit)?;
            }
            Answer::Skip => {}
            Answer::Quit => break,
        }
    }
    output::print(&match open.len() {
        0 => "Every finding is decided.\n".to_owned(),
        all => format!("\n{decided} of {all} decided, in {}.\n", one_line(&desk.home.triage_name())),
    })
}

fn answer() -> Result<Answer> {
    let mut edit = Edit::default();
    while edit.decision.is_none() {
        let choice = ask(CHOICES)?.map_or("q".to_owned(), |choice| choice.to_lowercase());
        match choice.as_str() {
            "c" => edit.decision = Some(Decision::Confirmed),
            "f" => edit.decision = Some(Decision::FalsePositive),
            "a" => edit.decision = Some(Decision::Accepted),
            "x" => edit.decision = Some(Decision::Fixed),
            "r" => match ask("Severity: ")?.unwrap_or_default().parse() {
                Ok(severity) => edit.severity = Some(severity),
                Err(expected) => output::tell_error(&expected),
            },
            "s" | "q" | "" if edit.severity.is_some() => return Ok(Answer::Record(edit)),
            "s" | "" => return Ok(Answer::Skip),
            "q" => return Ok(Answer::Quit),
            word => edit.decision = word.parse().ok(),
        }
    }
    edit.note = ask("Note (optional): ")?.filter(|note| !note.is_empty());
    Ok(Answer::Record(edit))
}

/// `None` at the end of the input.
fn ask(prompt: &str) -> Result<Option<String>> {
    output::print(prompt)?;
    io::stdout().flush()?;
    let mut line = String::new();
    Ok((io::stdin().read_line(&mut line)? > 0).then(|| line.trim().to_owned()))
}

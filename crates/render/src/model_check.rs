//! The result of `miesc model-check`.

use miesc_findings::{Answers, AuditedTwins, Measurement, ModelScore};

use crate::{Format, json, one_line};

pub const FORMATS: &[Format] = &[Format::Text, Format::Json];

pub fn render(measurement: &Measurement, format: Format) -> String {
    if format == Format::Json {
        return json::pretty(measurement);
    }
    let Measurement { model, score, needed, p_value, seconds, tokens_read, tokens_written, answers, .. } = measurement;
    let ModelScore { pairs, right, passed } = *score;
    let count = |test: fn(&Answers) -> bool| answers.iter().filter(|it| test(it)).count();
    let (found, alarms) = (count(|it| it.buggy == Some(true)), count(|it| it.fixed == Some(true)));
    let unanswered = count(|it| it.buggy.is_none()) + count(|it| it.fixed.is_none());
    let verdict = match passed {
        true => "does better than chance. Its agreement now adds to a finding's evidence and confidence",
        false => "does no better than chance. Reports will say so, and its agreement with a finding counts for nothing",
    };
    format!(
        "Pairs right    {right} of {pairs}; {needed} are needed, and guessing gets {} (p = {p_value:.3})\n\
         Bugs found     {found} of {pairs}\n\
         False alarms   {alarms} of {pairs}\n\
         No answer      {unanswered} of {}\n\
         Speed          {:.1} s a question, with {tokens_read} tokens read and {tokens_written} written in all\n\
         {}\n\
         `{}` {verdict}.\n",
        pairs / 4,
        2 * pairs,
        seconds / (2 * pairs) as f64,
        audits(&measurement.audits),
        one_line(model),
    )
}

fn audits(audits: &[AuditedTwins]) -> String {
    let count = |test: fn(&AuditedTwins) -> bool| {
        format!("{} of {}", audits.iter().filter(|it| test(it)).count(), audits.len())
    };
    let problems = audits.iter().flat_map(|it| [&it.buggy.problem, &it.fixed.problem]).flatten();
    format!(
        "Bugs proven    {} protocols, with a claim on {}\nFixed twins    {} proven, with a claim on {}\n{}",
        count(|it| it.buggy.proven > 0),
        count(|it| it.buggy.made > 0),
        count(|it| it.fixed.proven > 0),
        count(|it| it.fixed.made > 0),
        problems.map(|problem| format!("Unfinished     {}\n", one_line(problem))).collect::<String>(),
    )
}

//! `miesc model-check`: whether a model tells bugs from their fixes, and how fast.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use miesc_ai::check::{self, Answers, Measurement};
use miesc_findings::ModelScore;
use miesc_render::one_line;

use super::tools::Format;
use crate::settings::ModelArgs;
use crate::{interrupt, output};

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0  the model does better than chance
  1  it does not
  2  wrong usage, or the model could not be asked";

#[derive(Args)]
pub(crate) struct ModelCheckArgs {
    /// The result's format; JSON has every answer
    #[arg(short, long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(ModelCheckArgs { format, model }: ModelCheckArgs) -> Result<ExitCode> {
    let (options, cancellation) = (model.resolve(Some(&[]))?.model_options(), interrupt::watch()?);
    let tell = |notice: String| output::tell(&one_line(&notice));
    let measurement = check::measure(&options, &|| cancellation.is_cancelled(), &tell)?;
    output::print(&match format {
        Format::Text => text(&measurement),
        Format::Json => serde_json::to_string_pretty(&measurement)? + "\n",
    })?;
    Ok(ExitCode::from(u8::from(!measurement.score.passed)))
}

fn text(measurement: &Measurement) -> String {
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
         Speed          {:.1} s a question, with {tokens_read} tokens read and {tokens_written} written in all\n\n\
         `{}` {verdict}.\n",
        pairs / 4,
        2 * pairs,
        seconds / (2 * pairs) as f64,
        one_line(model),
    )
}

//! `miesc model-check`: whether a model tells bugs from their fixes, and how fast.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use miesc_driver::settings::format_among;
use miesc_render::{Format, model_check, one_line};

use crate::flags::ModelArgs;
use crate::{interrupt, output};

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0  the model does better than chance
  1  it does not
  2  wrong usage, or the model could not be asked";

#[derive(Args)]
pub(crate) struct ModelCheckArgs {
    /// The result's format; JSON has every answer
    #[arg(short, long, value_parser = format_among(model_check::FORMATS), ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(ModelCheckArgs { format, model }: ModelCheckArgs) -> Result<ExitCode> {
    let (settings, cancellation) = (model.resolve(Some(&[]))?, interrupt::watch()?);
    miesc_driver::start_threads(None)?;
    let tell = |notice: String| output::tell(&one_line(&notice));
    let measurement = miesc_driver::tools::check_model(&settings, &cancellation, &tell)?;
    output::print(&model_check::render(&measurement, format))?;
    Ok(ExitCode::from(u8::from(!measurement.score.passed)))
}

//! The tools by which an assistant finds bugs itself: it reads, runs a test, and records what it has found.

use miesc_driver::Publisher;
use miesc_driver::proving::Reading;
use miesc_driver::settings::CoverSettings;
use miesc_render::Format;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tool::{Call, Tool};
use crate::notebook::{ReadRequest, Receipt, RunRequest, RunResult, Written};
use crate::problem::Problem;

/// Records a finding of your own, and MIESC decides its evidence. It is `proven` if its `run` measured a harm and ran
/// the line `at`; `flagged` if the test fails an expectation that you `quote` from the project's documents or comments;
/// and otherwise `suggested`. Ask for a `report` to get all that you have recorded. Nothing is written to the project.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    /// The project's folder; the workspace by default.
    path: Option<String>,
    /// Leave it out to get only the report.
    finding: Option<Written>,
    /// Also give all recorded findings as a report, in this format.
    report: Option<ReportFormat>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ReportFormat {
    Markdown,
    Json,
    Sarif,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Recorded {
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<Receipt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<String>,
}

impl Tool for ReadRequest {
    const NAME: &str = "read";
    const PAGED: Option<&str> = None;
    type Answer = Reading;

    async fn run(self, call: &Call) -> Result<Reading, Problem> {
        call.assistant.service.read(self).await
    }
}

impl Tool for RunRequest {
    const NAME: &str = "run";
    const PAGED: Option<&str> = None;
    const USES_NETWORK: bool = true;
    type Answer = RunResult;

    async fn run(self, call: &Call) -> Result<RunResult, Problem> {
        call.assistant.service.run_test(self).await
    }
}

impl Tool for Record {
    const NAME: &str = "record";
    const PAGED: Option<&str> = None;
    const IS_READ_ONLY: bool = false;
    type Answer = Recorded;

    async fn run(self, call: &Call) -> Result<Recorded, Problem> {
        let (Self { path, finding, report }, service) = (self, &call.assistant.service);
        let finding = match finding {
            Some(written) => Some(service.record(path.clone(), written).await?),
            None if report.is_none() => return Err(Problem::invalid("give a `finding`, or ask for a `report`")),
            None => None,
        };
        let Some(format) = report else { return Ok(Recorded { finding, report: None }) };
        let report = service.quickly(move |service, _| format.render(service.recorded(path)?)).await?;
        Ok(Recorded { finding, report: Some(report) })
    }
}

impl ReportFormat {
    fn render(self, mut report: miesc_findings::Report) -> Result<String, Problem> {
        let format = match self {
            Self::Markdown => Format::Markdown,
            Self::Json => Format::Json,
            Self::Sarif => Format::Sarif,
        };
        let bytes = Publisher::new(format, None, CoverSettings::default())?.publish(&mut report)?;
        String::from_utf8(bytes).map_err(Problem::internal)
    }
}

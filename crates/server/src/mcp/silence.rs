//! What a report with no findings would still say nothing about.

use miesc_findings::{Report, Status};
use miesc_project::Project;

const MAX_VERSIONED: usize = 3;

const INTENT: &str = "Whether the code does what its authors mean: formulas, accounting, incentives and who should be \
    allowed what. Use `read` to study it, `run` to test a suspicion, and `record` to report it.";
const NOTHING_RAN: &str = "No code was run, so no finding is proven, and bugs that take several transactions are \
    mostly missed. `audit` searches for those.";

pub(super) fn not_covered(project: &Project, report: &Report) -> Vec<String> {
    let mut lines = vec![INTENT.to_owned()];
    let was_fuzzed = report.analyzers.iter().any(|run| run.name == "fuzz" && run.status != Status::Skipped);
    let missed = report.coverage.execution.iter().flat_map(|it| &it.files).map(|file| file.missed.len()).sum::<usize>();
    lines.extend((!was_fuzzed).then(|| NOTHING_RAN.to_owned()));
    lines.extend((missed > 0).then(|| format!("The fuzzer never ran {missed} of the lines in scope.")));
    if let gaps @ 1.. = report.coverage.gaps.len() {
        lines.push(format!("Places that an analyzer did not fully understand or examine: {gaps}."));
    }
    for names in miesc_views::upgrade::versions(project).into_iter().take(MAX_VERSIONED) {
        let (old, new) = (names[names.len() - 2], names[names.len() - 1]);
        lines.push(format!(
            "`{old}` and `{new}` look like two versions of one contract. To see whether one can replace the other behind \
             a proxy, call `upgrade_check` with this code as both `old` and `new`, and `contracts` as [\"{old}={new}\"]."
        ));
    }
    lines
}

//! How often each external check was right on the labelled sets. `docs/merging.md` gives the method.

use std::sync::LazyLock;

use miesc_findings::Observation;

/// How many reports the adapter's own estimate is worth, so that a few measured ones do not decide alone.
const WEIGHT_OF_PRIOR: f32 = 4.0;
/// A check needs seconding if the reports that it adds to ours are right less often than this.
const WORTH_A_WARNING: f32 = 0.5;

struct Row {
    tool: &'static str,
    check: &'static str,
    all: Tally,
    /// Its reports that `static` does not share.
    added: Tally,
}

#[derive(Clone, Copy)]
struct Tally {
    right: f32,
    total: f32,
}

impl Tally {
    fn rate(self, prior: f32) -> f32 {
        (self.right + prior * WEIGHT_OF_PRIOR) / (self.total + WEIGHT_OF_PRIOR)
    }
}

static MEASURED: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let [tool, check, counts @ ..] = line.split('\t').collect::<Vec<_>>().first_chunk::<6>().copied()?;
        let tally = |at: usize| Some(Tally { right: counts[at].parse().ok()?, total: counts[at + 1].parse().ok()? });
        Some(Row { tool, check, all: tally(0)?, added: tally(2)? })
    };
    include_str!("precision.tsv").lines().skip(1).map(|line| row(line).expect("the table is well formed")).collect()
});

pub(crate) fn calibrate(tool: &str, observation: &mut Observation) {
    let Some(row) = MEASURED.iter().find(|row| row.tool == tool && row.check == observation.check) else { return };
    observation.confidence = row.all.rate(observation.confidence);
    observation.needs_seconding = row.added.rate(WORTH_A_WARNING) < WORTH_A_WARNING;
    if observation.needs_seconding {
        tracing::debug!("{tool}'s `{}` needs seconding: by itself it was mostly wrong on the labelled sets", row.check);
    }
}

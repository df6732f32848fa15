//! The order in which analyzers run. It follows what each needs, while reports keep the order of the layers.

use std::collections::BTreeMap;

use crate::{Layer, Needs, Selected};

/// Analyzers that run side by side, each with its position in the plan.
pub(crate) type Stage<'p> = Vec<(usize, &'p Selected)>;

/// First all that need only the source, and then the others, layer by layer.
pub(crate) fn stages(analyzers: &[Selected]) -> Vec<Stage<'_>> {
    let mut stages: BTreeMap<Option<Layer>, Stage> = BTreeMap::new();
    for (position, selected) in analyzers.iter().enumerate() {
        let info = selected.analyzer.info();
        let waits_until = (info.needs == Needs::EarlierFindings).then_some(info.layer);
        stages.entry(waits_until).or_default().push((position, selected));
    }
    stages.into_values().collect()
}

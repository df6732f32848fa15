//! The contracts in scope as compiled code, for the tools that run it.

use std::cmp::Reverse;

use miesc_harness::Target;
use miesc_toolchain::Result;

use crate::session::{Session, since};

/// Calls `work` with each contract that can be deployed, the most flagged first.
pub(crate) fn with(session: &Session, work: impl FnOnce(&[Target]) -> Result<()>) -> Result<()> {
    let (cx, mut units) = (session.cx, Vec::new());
    session.each_unit(
        &since(1, 0),
        |_| true,
        miesc_harness::SELECTION,
        |unit| {
            units.push(unit);
            Ok(())
        },
    )?;
    miesc_harness::with_targets(
        cx.model(),
        &session.sources,
        &units,
        cx.findings(),
        &|| cx.should_stop(),
        |mut targets| {
            targets.sort_by_cached_key(|target| {
                Reverse(target.findings().map(|finding| finding.severity).collect::<Vec<_>>())
            });
            work(&targets)
        },
    )
}

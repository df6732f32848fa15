//! Steps that can destroy an implementation, and with it every proxy.

use super::annotations::function_allows;
use super::initializers::{initializers, is_left_open, needs_proxy};
use crate::prelude::*;

const PROXY_ONLY: Exception = Exception::proved("proxy-only", "the code checks that it runs behind a proxy");
const ANNOTATED: Exception =
    Exception::proved("annotated", "an `@custom:oz-upgrades-unsafe-allow` annotation accepts it");

/// Whether an outsider can initialise the implementation itself, and so hold its roles.
pub(super) fn can_be_taken_over(facts: &Facts) -> bool {
    initializers(facts).iter().any(|initializer| is_left_open(facts, initializer.entry))
}

/// `operation` is also the name by which an annotation allows it.
pub(super) fn report(
    facts: &Facts,
    contract: &Contract,
    event: &Event,
    operation: &str,
    is_open: bool,
    out: &mut Sink,
) {
    let is_annotated = facts.callers(event).any(|id| function_allows(facts.model, id, operation));
    let exception = if needs_proxy(facts, event) { Some(PROXY_ONLY) } else { is_annotated.then_some(ANNOTATED) };
    if facts[event.entry].kind != EntryKind::External || out.lets_pass(facts, event, exception) {
        return;
    }
    let (who, severity) = if is_open { ("an outsider", Medium) } else { ("its callers", Low) };
    let message = format!(
        "`{}` lets {who} run `{operation}` in the implementation of `{}`, on which every proxy depends",
        facts.name(event.entry),
        contract.name()
    );
    out.at(effects::place_in_scope(facts, event).unwrap_or(contract.name_loc()), message).severity(severity);
}

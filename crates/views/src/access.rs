//! Who can call a function, in the words of the threat model.

use miesc_findings::threats;
use miesc_sema::Facts;
use miesc_sema::facts::Access;
use miesc_sema::model::Function;
use miesc_sema::trace::Event;

/// Who can take a step.
pub(crate) fn to_step(facts: &Facts, event: &Event) -> threats::Access {
    match facts.access(event) {
        Access::Role => threats::Access::Role,
        _ if facts.latch(event).is_some() => threats::Access::Once,
        Access::Signed => threats::Access::Signature,
        Access::Holder => threats::Access::Holder,
        _ if facts.unseen_guard(event.entry).is_some() => threats::Access::Unknown,
        Access::Anyone | Access::Claimed => threats::Access::Anyone,
    }
}

/// Who can make a function change something, given its changes. `None` if it changes nothing.
pub(crate) fn to_function(facts: &Facts, function: &Function, changes: &[&Event]) -> Option<threats::Access> {
    use threats::Access::{Anyone, Once};
    let least = changes.iter().map(|event| to_step(facts, event)).min().or(function.is_payable().then_some(Anyone))?;
    // The modifier of an initialiser keeps books of its own, outside the latch.
    Some(if least == Anyone && function.initializer_modifier().is_some() { Once } else { least })
}

//! Tells the report what was examined, and what could not be followed.

use miesc_engine::Context;
use miesc_findings::GapKind;

use crate::prelude::*;

pub(crate) fn record_function(code: &Code, cx: &Context) {
    cx.functions_examined(1);
    for ir::Gap { kind, span } in &code.body.gaps {
        let (kind, reason) = match kind {
            ir::GapKind::UnknownName(name) => {
                (GapKind::UnknownName, format!("`{name}` is not declared in any file that was read"))
            }
            ir::GapKind::StackAssembly => {
                (GapKind::UnmodelledAssembly, "jumps and stack operations are not followed".into())
            }
            // Loading the project has reported it.
            ir::GapKind::SyntaxError => continue,
        };
        cx.gap(kind, code.loc(*span), reason);
    }
}

pub(crate) fn record_trace(facts: &Facts, cx: &Context) {
    let truncated = facts.entries.iter().filter(|entry| entry.truncated).filter_map(|entry| entry.function);
    for header in truncated.map(|function| facts.model[function].header()) {
        cx.gap(GapKind::FunctionNotExamined, header, "it runs so much code that the last of it was not followed");
    }
    for &(loc, unfollowed) in facts.entries.iter().flat_map(|entry| &entry.unfollowed) {
        cx.gap(GapKind::UnfollowedCode, loc, unfollowed.reason());
    }
}

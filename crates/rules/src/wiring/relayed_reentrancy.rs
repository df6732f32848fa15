use miesc_protocol::{Edge, Source};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "relayed-reentrancy",
    weakness: "reentrancy",
    explanation: "Reports a check of another contract's state, which that contract updates only after it has called the user.\n\n\
        One contract reads a count or a balance from another and then has it mint or pay. The second calls the recipient \
        before it writes that variable, so the recipient can enter the first again and pass the check twice.\n\n\
        It lets pass a reentrancy guard in either contract.",
    confidence: 0.55,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    for edge in protocol.edges.iter().filter(|it| it.call.is_reenterable) {
        let Some(reentry) = edge.entry().and_then(|entry| entry.reentry.as_ref()) else { continue };
        if matches!(edge.passed(reentry.account), Source::This | Source::Stored(_) | Source::Created(_)) {
            continue;
        }
        let earlier =
            protocol.edges_from(edge.caller, edge.from).iter().take_while(|it| !std::ptr::eq(it.call, edge.call));
        let is_check =
            |it: &&Edge| it.call.is_read_only && it.call.is_tested && it.callee.contract == edge.callee.contract;
        let stale = earlier.filter(is_check).find_map(|query| {
            Some((query, reentry.late_changes.iter().find(|&&(variable, _)| query.reads(variable))?))
        });
        let Some((query, &(variable, update))) = stale else { continue };
        let (function, callee) = (protocol.entry_name(edge.from), protocol.contract_name(edge.callee));
        let state = protocol.model[variable].name();
        let message = format!(
            "`{callee}` calls the recipient before it updates `{state}`, so they can pass the check in `{function}` again"
        );
        out.at(edge.call.loc, message)
            .severity(Medium)
            .note_at(update, format!("`{state}` is updated only here"))
            .note_at(query.call.loc, "it is checked here")
            .about_variable(state.to_string())
            .caused_by(update);
    }
}

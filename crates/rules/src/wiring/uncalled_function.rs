use miesc_protocol::{ContractSummary, EntrySummary};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "uncalled-function",
    weakness: "unusable-control",
    explanation: "Reports a function that only one of the project's contracts may call, and that this contract never calls.\n\n\
        Nobody can then use it. It is Medium if it moves funds or is the only way to change a variable, and Low \
        otherwise.\n\n\
        It lets pass a contract that forwards any call, or whose code is not all known.",
    confidence: 0.4,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    let model = protocol.model;
    for (position, contract) in protocol.contracts.iter().enumerate() {
        for entry in &contract.entries {
            let Some(role) = entry.sole_caller.as_ref().filter(|role| !role.is_handed_over) else { continue };
            let Some((variable, function)) = role.variable.zip(entry.function.map(|id| &model[id])) else { continue };
            if function.is_read_only() || function.kind != ast::FunctionKind::Function {
                continue;
            }
            let mut holders = protocol.held_in(position, variable).peekable();
            let Some(&holder) = holders.peek() else { continue };
            if holders.any(|it| may_call(it, function.name())) {
                continue;
            }
            let (holder, name) = (protocol.contract_name(holder), function.name());
            out.at(function.header(), format!("only `{holder}` may call `{name}`, and it has no code that does"))
                .severity(if matters(contract, entry) { Medium } else { Low });
        }
    }
}

fn may_call(holder: &ContractSummary, name: &str) -> bool {
    !holder.is_complete || holder.forwards_calls || holder.calls().any(|call| call.name.as_deref() == Some(name))
}

fn matters(contract: &ContractSummary, entry: &EntrySummary) -> bool {
    let others = || contract.entries.iter().filter(|it| it.function != entry.function && !it.is_deployment);
    let is_only_payer = !entry.transfers.is_empty() && others().all(|other| other.transfers.is_empty());
    is_only_payer || entry.changes.iter().any(|change| !others().any(|other| other.changes_variable(change.variable)))
}

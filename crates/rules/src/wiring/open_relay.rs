use miesc_protocol::Power;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "open-relay",
    weakness: "missing-access-control",
    explanation: "Reports a function through which anyone can use a role that the contract holds in another contract.\n\n\
        The callee admits only a role, and trusts it to name the account to debit or the new value of a setting. The \
        function passes on its caller's choice, directly or through further contracts.\n\n\
        It lets pass an argument that is compared with the caller, looked up or signed, and a function whose caller pays.",
    confidence: 0.5,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    let model = protocol.model;
    for edge in &protocol.edges {
        let Some((power, function)) = protocol.opened_by(edge).zip(edge.from.function) else { continue };
        let (action, variable, loc) = match power {
            Power::Debit(variable, loc) => ("take from any account's", variable, loc),
            Power::Configure(variable, loc) => ("set", variable, loc),
        };
        let (function, callee) = (&model[function], protocol.contract_name(edge.callee));
        let message =
            format!("anyone can call `{}` to have `{callee}` {action} `{}`", function.name(), model[variable].name());
        out.at(function.header(), message)
            .severity(if matches!(power, Power::Debit(..)) { High } else { Medium })
            .note_at(edge.call.loc, "the callee trusts this call")
            .note_at(loc, "the change is made here")
            .about_variable(model[variable].name().to_string());
    }
}

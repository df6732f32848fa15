use miesc_sema::facts::GAS_STIPEND;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "hardcoded-gas",
    weakness: "hardcoded-gas",
    explanation: "Reports a payment with a fixed allowance of gas, as `transfer` and `send` give.\n\n\
        A recipient that is a contract, such as a multi-signature wallet, may need more.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.ether().is_some()) {
        let stipend = matches!(call.kind, CallKind::Send | CallKind::Transfer).then_some(U256::from(GAS_STIPEND));
        if let Some(gas) = stipend.or(call.gas.and_then(|gas| facts.terms.constant(gas))) {
            out.step(
                facts,
                event,
                format!("this payment fails if `{}` needs more than {gas} gas", facts.show(call.target)),
            )
            .severity(Informational);
        }
    }
}

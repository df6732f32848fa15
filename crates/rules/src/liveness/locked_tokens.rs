use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "locked-tokens",
    weakness: "stranded-funds",
    explanation: "Reports a token that a contract takes in, and has no way to send out.\n\n\
        No function transfers, approves or burns that token, or a token of anyone's choosing.\n\n\
        It lets pass a contract that delegates or makes calls with data of its caller's, as an upgradeable one does. \
        It is Low if the contract pays out nothing else either.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const WAY_OUT: Exception = Exception::proved("way-out", "some call of the contract's may move this token");
const SINK: Exception =
    Exception::assumed("sink", "a contract that pays out nothing at all is meant to keep what it gets");

fn check(facts: &Facts, out: &mut Sink) {
    if facts.complete_contract().is_none() {
        return;
    }
    for (event, payment) in actions(facts).flat_map(|entry| facts.payments_in(entry.id)) {
        let Asset::Token(token) = payment.asset else { continue };
        if payment.to != TermId::THIS || !facts.is_caller(payment.from) || !facts.is_open(event) {
            continue;
        }
        if !out.lets_pass(facts, event, facts.calls().any(|(_, call)| may_move(facts, call, token)).then_some(WAY_OUT))
        {
            let (function, name) = (facts.name(event.entry), facts.show(token));
            let contract = facts.contract.map_or(event.loc, |id| facts.model[id].name_loc());
            out.call(facts, event, format!("`{function}` takes in `{name}`, and no function can send it out again"))
                .lowered_by((!facts.payments().any(|(_, it)| it.from == TermId::THIS)).then_some(SINK))
                .caused_by(contract);
        }
    }
}

fn may_move(facts: &Facts, call: &Call, token: TermId) -> bool {
    let is_open_ended = call.kind == CallKind::Delegate || call.name.is_none() && call.payment().is_none();
    let is_deposit = call.payment().is_some_and(|it| it.from != TermId::THIS || it.asset == Asset::Ether);
    // A callee that is told of the token may be allowed to take it.
    let is_about_token = may_be_same(facts, call.target, token) || call.args.contains(&token);
    !call.read_only && (is_open_ended || !is_deposit && is_about_token)
}

/// Only two variables of their own, or two constants, are known to be different tokens.
fn may_be_same(facts: &Facts, left: TermId, right: TermId) -> bool {
    let terms = &facts.terms;
    let is_fixed =
        |token| terms.constant(token).is_some() || terms.loaded(token).is_some_and(|it| terms.keys(it).count() == 0);
    terms.earlier(left) == terms.earlier(right) || !is_fixed(left) || !is_fixed(right)
}

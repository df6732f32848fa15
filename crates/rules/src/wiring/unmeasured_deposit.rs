use miesc_protocol::Transfer;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unmeasured-deposit",
    weakness: "fee-on-transfer",
    explanation: "Reports a deposit of a listed token that is credited as asked, in a project that elsewhere measures what arrives.\n\n\
        The other deposit shows that the authors expect tokens which take a fee. With such a token this one credits \
        more than the contract holds.",
    confidence: 0.4,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    let Some((_, example)) = transfers(protocol).find(|(transfer, _)| transfer.is_measured) else { return };
    for (_, loc) in transfers(protocol).filter(|(transfer, _)| transfer.credits_listed_token) {
        out.at(loc, "this deposit is credited in full, although the token may deliver less")
            .note_at(example, "this one is measured")
            .caused_by(example);
    }
}

fn transfers<'s>(protocol: &Protocol<'s>) -> impl Iterator<Item = (&'s Transfer, Loc)> {
    let entries = protocol.contracts.iter().flat_map(|contract| &contract.entries);
    entries.flat_map(|entry| entry.transfers.iter().map(|transfer| (transfer, entry.calls[transfer.call].loc)))
}

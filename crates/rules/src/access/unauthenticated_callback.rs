use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unauthenticated-callback",
    weakness: "unauthenticated-callback",
    explanation: "Reports a standard callback that acts without checking who calls it, or who started the loan.\n\n\
        It knows the callbacks of ERC-3156, Aave, Balancer, dYdX, Uniswap and its forks, Chainlink and LayerZero.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

/// Each with the position of the argument that names who started the operation, if others can start one for it.
const CALLBACKS: [(&str, Option<usize>); 15] = [
    ("algebraSwapCallback", None),
    ("callFunction", Some(0)),
    ("ccipReceive", None),
    ("executeOperation", Some(3)),
    ("lzReceive", None),
    ("onFlashLoan", Some(0)),
    ("pancakeCall", Some(0)),
    ("pancakeV3SwapCallback", None),
    ("rawFulfillRandomWords", None),
    ("receiveFlashLoan", None),
    ("uniswapV2Call", Some(0)),
    ("uniswapV3FlashCallback", None),
    ("uniswapV3MintCallback", None),
    ("uniswapV3SwapCallback", None),
    ("unlockCallback", None),
];

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let name = facts.name(entry.id);
        let Some((&(_, initiator), function)) = CALLBACKS.iter().find(|(known, _)| *known == name).zip(entry.function)
        else {
            continue;
        };
        let mut steps = facts.events_of(entry.id).iter();
        let Some(effect) = steps.find(|event| event.acts()) else {
            continue;
        };
        let is_checked = |term| facts.conditions(effect.arm).any(|condition| facts.terms.mentions(condition, term));
        // An account that the call data names is whatever the caller likes.
        let checks_sender = facts.conditions(effect.arm).any(|condition| {
            facts.terms.mentions(condition, TermId::SENDER) && !Origin::CALLER.contains(facts.origin(condition))
        });
        let expects_call = facts.conditions(effect.arm).any(|condition| {
            facts.sources(condition).any(|place| facts.updaters(place).any(|(event, _)| event.entry != entry.id))
        });
        let initiator = initiator
            .and_then(|index| facts.terms.find(&Term::Param(function, index)))
            .filter(|&it| facts.terms.sort(it) == Sort::Address);
        if facts.access(effect) == Access::Anyone && !checks_sender && !expects_call {
            out.entry(facts, effect, format!("anyone can call `{name}`, which does not check who is calling"))
                .if_open(facts, effect, High)
                .note(facts, effect, "it acts here");
        } else if initiator.is_some_and(|initiator| !is_checked(initiator)) && !expects_call {
            out.entry(
                facts,
                effect,
                format!("anyone can start a loan that runs `{name}`, which does not check who started it"),
            )
            .severity(Medium)
            .note(facts, effect, "it acts here");
        }
    }
}

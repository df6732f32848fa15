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

const CHECKS_SENDER: Exception =
    Exception::proved("checks-sender", "it checks who calls it, and who started the operation");
const EXPECTED: Exception =
    Exception::proved("expected", "it needs state that another function sets just before it calls out");

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, function) in facts.entry_points() {
        let name = function.name();
        let Some(&(_, initiator)) = CALLBACKS.iter().find(|(known, _)| *known == name) else { continue };
        let acts = |event: &&Event| event.call().is_none_or(|call| !facts.is_inert(call));
        let Some(effect) = effects::changes(facts, entry.id).find(acts) else { continue };
        let initiator = initiator.and_then(|index| facts.terms.find(&Term::Param(function.id, index)));
        if is_expected(facts, effect) {
            out.let_pass(facts, effect, EXPECTED);
        } else if !checks_sender(facts, effect) {
            out.entry(facts, effect, format!("anyone can call `{name}`, which does not check who is calling"))
                .if_unguarded(facts, effect, High)
                .note(facts, effect, "it acts here");
        } else if initiator.is_some_and(|initiator| is_unchecked_account(facts, effect, initiator)) {
            out.entry(
                facts,
                effect,
                format!("anyone can start a loan that runs `{name}`, which does not check who started it"),
            )
            .severity(Medium)
            .note(facts, effect, "it acts here");
        } else {
            out.let_pass(facts, effect, CHECKS_SENDER);
        }
    }
}

/// `require(msg.sender == pool)`. An account that the call data names is whatever the caller likes.
fn checks_sender(facts: &Facts, effect: &Event) -> bool {
    let ties_sender = |condition| {
        facts.terms.mentions(condition, TermId::SENDER) && !Origin::CALLER.contains(facts.origin(condition))
    };
    facts.guard(effect.arm).proved > Access::Anyone || facts.conditions(effect.arm).any(ties_sender)
}

/// `require(isBorrowing)`, where `borrow` sets that flag around its call to the lender.
fn is_expected(facts: &Facts, effect: &Event) -> bool {
    let precedes_call = |(step, _): (&Event, &Write)| {
        step.entry != effect.entry && facts.after(step).filter_map(Event::call).any(|call| !facts.is_inert(call))
    };
    facts
        .conditions(effect.arm)
        .any(|condition| facts.sources(condition).any(|place| facts.updaters(place).any(precedes_call)))
}

fn is_unchecked_account(facts: &Facts, effect: &Event, account: TermId) -> bool {
    facts.terms.sort(account) == Sort::Address
        && !facts.conditions(effect.arm).any(|it| facts.terms.mentions(it, account))
}

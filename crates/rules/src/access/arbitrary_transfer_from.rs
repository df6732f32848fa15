use super::exceptions::privileged;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-transfer-from",
    weakness: "arbitrary-transfer-from",
    explanation: "Reports a `transferFrom` out of an account that the caller names.\n\n\
        Anyone can then spend what others have approved for the contract. It is Low when the account itself is \
        credited and nobody else gains.\n\n\
        It lets pass an account that is the caller, has signed, or has authorised the caller. Anybody else's signature \
        does not help, unless it is a trusted signer's.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

const OWN_ACCOUNT: Exception = Exception::proved("own-account", "the account must be the caller's");
const OWN_TOKEN: Exception =
    Exception::proved("own-token", "the token is this contract, which checks its own allowances");
const AUTHORISED: Exception = Exception::proved("authorised", "the account must have authorised the caller");
const SIGNED_BY_PAYER: Exception = Exception::proved("signed-by-payer", "the account must have signed");
const AGREED: Exception = Exception::proved("agreed", "the account is asked first, as the borrower of a flash loan is");
const SIGNED_EARLIER: Exception =
    Exception::assumed("signed-earlier", "the paths that check no signature of that account rest on an earlier check");

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, _) in facts.entry_points() {
        let mut suspects = Vec::new();
        for (event, payment) in spendings(facts, entry.id) {
            let exception = exception(facts, event, payment);
            if !out.lets_pass(facts, event, exception) {
                suspects.push((event, payment, exception));
            }
        }
        let Some(&(event, payment, exception)) = suspects.iter().min_by_key(|(.., exception)| exception.is_some())
        else {
            continue;
        };
        let (function, account) = (facts.name(entry.id), facts.show(payment.from));
        let message =
            format!("anyone can call `{function}` to spend the tokens that `{account}` has approved for this contract");
        out.call(facts, event, message)
            .if_unguarded(facts, event, if only_credits_payer(facts, event, payment) { Low } else { High })
            .lowered_by(exception);
    }
}

/// The entry point's payments from an account that the caller chooses, and those that it has another contract make.
fn spendings<'f>(facts: &'f Facts, entry: EntryId) -> Vec<(&'f Event, Payment)> {
    let is_named =
        |account| facts.is_chosen(account) && !facts.terms.origin(account).intersects(Origin::HASHED | Origin::STATE);
    let is_named_account = |&arg: &TermId| facts.terms.sort(arg) == Sort::Address && is_named(arg);
    let mut spendings = Vec::new();
    for (event, call) in facts.calls_in(entry).filter(|(_, call)| !call.read_only) {
        // A summary costs a trace of the callee, so it is asked for last.
        let payment =
            call.payment().or_else(|| call.args.iter().any(is_named_account).then(|| relayed(facts, call))?);
        spendings.extend(payment.filter(|payment| is_named(payment.from)).map(|payment| (event, payment)));
    }
    spendings
}

/// `vault.pull(account, amount)`, where the vault spends what `account` has approved for it.
fn relayed(facts: &Facts, call: &Call) -> Option<Payment> {
    let from = facts.arguments_in(call, |summary| &summary.spends).pop()?;
    Some(Payment { asset: Asset::Token(call.target), from, to: call.target, amount: TermId::ZERO })
}

fn exception(facts: &Facts, event: &Event, payment: Payment) -> Option<Exception> {
    let payer = payment.from;
    if let Some(guard) = privileged(facts, event) {
        Some(guard)
    } else if payment.asset == Asset::Token(TermId::THIS) {
        Some(OWN_TOKEN)
    } else if facts.is_caller_at(payer, event.arm) {
        Some(OWN_ACCOUNT)
    } else if facts.is_signed_by(payer, event.arm) {
        Some(SIGNED_BY_PAYER)
    } else if facts.conditions(event.arm).any(|condition| authorises(facts, condition, payer)) {
        Some(AUTHORISED)
    } else if facts.before(event).filter_map(Event::call).any(|call| asks_payer(facts, call, payment)) {
        Some(AGREED)
    } else {
        facts.may_be_signed_by(payer, event.entry).then_some(SIGNED_EARLIER)
    }
}

/// `require(from == msg.sender || isOperator[from][msg.sender])`
fn authorises(facts: &Facts, condition: TermId, payer: TermId) -> bool {
    let ties_caller = |(atom, _)| {
        facts.origin(atom).intersects(Origin::BY_SENDER | Origin::SENDER)
            && !facts.origin(atom).contains(Origin::SIGNER)
            && facts.terms.mentions(atom, payer)
    };
    facts.guard_of(condition, true).access > Access::Anyone
        && facts.terms.atoms(facts.terms.unfolded(condition), true).any(ties_caller)
}

/// A permit is an agreement only if the tokens go where the caller cannot choose.
fn asks_payer(facts: &Facts, call: &Call, payment: Payment) -> bool {
    call.target == payment.from && !call.read_only
        || call.name.as_deref() == Some("permit") && facts.origin(payment.to).is_empty()
}

/// `depositFor(account, amount)` takes the account's tokens, but gives it the shares.
fn only_credits_payer(facts: &Facts, event: &Event, payment: Payment) -> bool {
    let is_other = |account| {
        account != payment.from
            && facts.terms.sort(account) == Sort::Address
            && facts.terms.origin(account).intersects(Origin::CALLER)
            && payment.asset != Asset::Token(account)
    };
    let mints = facts.calls_in(event.entry).filter(|(_, call)| call.invokes(erc20::MINT)).map(|(_, call)| call.args[0]);
    let credited: Vec<_> =
        facts.writes_in(event.entry).flat_map(|(_, write)| facts.terms.keys(write.place)).chain(mints).collect();
    credited.contains(&payment.from)
        && !credited.into_iter().any(is_other)
        && !facts.payments_in(event.entry).any(|(_, other)| is_other(other.to))
}
